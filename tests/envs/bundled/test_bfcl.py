import json
import random
from collections import Counter
from importlib.util import find_spec

import pytest

from pgraph.envs.bundled import bfcl
from pgraph.envs.bundled.bfcl import wheel as wheels
from pgraph.envs.bundled.bfcl.simulators import CHECKERS, parse_call, specs
from pgraph.errors import InputError
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call, say


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The real wheel, brought by the set-up command."""
    if not find_spec("mpmath"):
        pytest.skip("the bfcl extra is absent")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        assert "pgraph envs --setup bfcl" in bfcl.missing()
        bfcl.set_up()
        assert bfcl.missing() is None
        return wheels.find_wheel(None)


@pytest.fixture(scope="module")
def whole(wheel):
    env, splits = load("bfcl", wheel, (272, 128, 400))
    return env, {task.id: task for split in splits for task in split}


def moves(wheel, turns):
    names = {spec.name: spec.parameters["properties"] for service in specs(wheel).values() for spec in service}
    for turn in turns:
        for name, positional, named in map(parse_call, turn):
            yield call(name, **dict(zip(names[name], positional, strict=False)), **named)
        yield say("There you are.")


def offered(body):
    return {tool["function"]["name"] for tool in body["tools"]}


@pytest.mark.slow
class TestRealWheel:
    def test_gold_scores_800_of_800(self, wheel, whole):
        env, tasks = whole
        scores = {name: play(env, task, moves(wheel, task.answer)).episode.score for name, task in tasks.items()}
        assert len(scores) == 800
        assert [name for name, score in scores.items() if score != 1] == []

    def test_doing_nothing_scores_0(self, whole):
        env, tasks = whole
        assert {play(env, task).episode.score for task in list(tasks.values())[::8]} == {0}

    def test_the_same_twice(self, wheel, whole):
        env, tasks = whole
        for task in list(tasks.values())[::40]:
            first, second = (play(env, task, moves(wheel, task.answer)).episode for _ in range(2))
            assert first == second
            assert second.score == 1

    def test_spoilt_solutions_get_the_official_checkers_verdict(self, wheel, whole):
        env, tasks = whole
        files = (f"BFCL_v3_multi_turn_{category}.json" for category in bfcl.CATEGORIES)
        draw, verdicts = random.Random(0), Counter()
        for entry in draw.sample([entry for file in files for entry in wheels.records(wheel, file)], 150):
            task = tasks[entry["id"]]
            turns = [list(turn) for turn in task.answer]
            source = draw.choice([turn for turn in turns if turn])
            moved = source.pop(draw.randrange(len(source)))
            for _ in range(draw.randrange(3)):
                draw.choice([source, *turns]).append(moved)
            steps = [[[text] for text in turn] for turn in turns]
            official = wheels.module(wheel, CHECKERS).multi_turn_checker(steps, task.answer, entry, "", "spoilt")
            assert play(env, task, moves(wheel, turns)).episode.score == official["valid"], task.id
            verdicts[official["valid"]] += 1
        assert min(verdicts[True], verdicts[False]) >= 15

    def test_nothing_hidden_reaches_solver_or_guide(self, whole):
        env, tasks = whole
        task = tasks["multi_turn_base_0"]
        played = play_guided(env, task, [call("pwd")], max_steps=2)
        assert played.saw(task.input)
        hidden = [*task.answer[0], *task.data["turns"][1:], "GorillaFileSystem.mv", "Year2024", "analyst_pro"]
        assert not any(map(played.saw, hidden))

    def test_only_a_tasks_tools_are_offered_and_a_withheld_one_comes_in_its_turn(self, wheel, whole):
        env, tasks = whole
        task = tasks["multi_turn_miss_func_0"]
        requests = play(env, task, moves(wheel, task.answer)).requests["solver"]
        assert not any("startEngine" in offered(body) for body in requests)
        announced = ["more functions" in json.dumps(body["messages"]) for body in requests]
        assert ["sort" in offered(body) for body in requests] == announced
        assert set(announced) == {False, True}

    def test_arguments_stay_text_and_errors_are_shown(self, whole):
        env, tasks = whole
        code = "' + str(1 + 1) + '"
        attempts = [call("echo", content=code), call("cd", wrong=1), call("startEngine", ignitionMode="START")]
        steps = play(env, tasks["multi_turn_base_0"], attempts).episode.steps
        assert steps[0].facts == {"terminal_output": code}
        assert steps[1].observation.startswith("Error during execution")
        assert "no tool 'startEngine'" in steps[2].observation

    def test_splits_are_balanced_and_share_no_scenario(self, wheel, whole):
        splits = load("bfcl", wheel, seed=3)[1]
        assert list(map(len, splits)) == [68, 32, 100]
        assert len({task.id.split("_")[-1] for split in splits for task in split}) == 200
        for split in splits:
            domains = Counter(name for task in split for name in task.data["states"] if name in bfcl.DOMAINS)
            categories = Counter(task.id.rpartition("_")[0] for task in split)
            assert [*domains.values(), *categories.values()] == [len(split) // 4] * 8
        largest = load("bfcl", wheel, (272, 128, 400))[1]
        assert sum(len({task.id.split("_")[-1] for task in split}) for split in largest) == 200
        with pytest.raises(InputError, match="401 test tasks, and there are 400"):
            load("bfcl", wheel, (4, 4, 401))

    def test_calls_and_turns_are_located_in_the_expert_graph(self, wheel, whole):
        env, tasks = whole
        script = [call("cd", folder="document"), call("pwd"), say("Done."), call("ls"), say("Done.")]
        steps = play_expert(env, tasks["multi_turn_base_0"], script).episode.steps
        assert [step.node for step in steps[:5]] == [None, "cd", "cd", "respond", "ls"]
        assert [step.missed for step in steps[:5]] == [False, False, True, False, False]


def test_what_is_missing_names_the_fix(monkeypatch, tmp_path):
    monkeypatch.setattr(wheels, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'pip install "\.\[bfcl\]"'):
        load("bfcl")
    monkeypatch.setattr(wheels, "find_spec", lambda _: True)
    with pytest.raises(InputError, match="pgraph envs --setup bfcl"):
        load("bfcl")
    (tmp_path / wheels.FILE_NAME).write_text("another release")
    with pytest.raises(InputError, match=r"not the wheel of bfcl-eval==2025\.8\.6\.2"):
        load("bfcl", tmp_path)


@pytest.mark.slow
def test_a_failed_download_says_why(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", ".")
    with pytest.raises(InputError, match=r"(?s)pip could not download.*No matching distribution"):
        bfcl.set_up()
