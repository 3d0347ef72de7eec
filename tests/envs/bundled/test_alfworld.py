import json
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from pgraph.envs.bundled import alfworld
from pgraph.envs.downloads import cache_folder
from pgraph.errors import InputError
from tests.support.archives import serving_zip
from tests.support.gold import load, play, play_expert, play_guided
from tests.support.scripted import call

needs_engine = pytest.mark.skipif(not find_spec("alfworld"), reason="the alfworld extra is absent")
GAME = {"grammar": '"rhs": "Your task is to: put a pen in desk."', "solvable": True}
PLAIN = """
import json, sys, textworld
from alfworld.agents.environment.alfred_tw_env import AlfredDemangler
path, *commands = sys.argv[1:]
game = textworld.start(path, wrappers=[AlfredDemangler])
print(json.dumps([game.reset().feedback, *(game.step(command)[0].feedback for command in commands)]))
"""


def move(command):
    verb, rest = re.fullmatch(r"(go to|\w+) (.*)", command).groups()
    names = {"use": ["object"], "go to": ["receptacle"], "open": ["receptacle"]}.get(verb, ["object", "receptacle"])
    return call(verb.replace(" ", "_"), **dict(zip(names, re.split(" from | in/on | with ", rest), strict=True)))


@pytest.fixture(scope="module")
def solved(real_data):
    """The environment, and each task that has a walkthrough with its commands."""
    env, splits = load("alfworld", real_data / "alfworld")
    assert list(map(len, splits)) == [24, 12, 51]
    tasks = {f"json_2.1.1/{task.id}/game.tw-pddl": task for task in splits.test}
    walkthroughs = json.loads((real_data / "alfworld" / "walkthroughs.json").read_text())
    return env, [(tasks[name], commands) for name, commands in walkthroughs.items()]


@pytest.mark.slow
@needs_engine
class TestRealGames:
    def test_the_12_walkthroughs_win_and_follow_the_expert_graph(self, solved):
        env, games = solved
        argv = list(sys.argv)
        episodes = [play_expert(env, task, map(move, commands)).episode for task, commands in games]
        assert [episode.score for episode in episodes] == [1] * 12
        assert [len(episode.steps) for episode in episodes] == [len(commands) for _, commands in games]
        assert not any(step.missed for episode in episodes for step in episode.steps)
        heating = next(episode for episode in episodes if "heat" in episode.tools and "open" in episode.tools)
        assert [step.node for step in heating.steps][1:] == ["Search", "take", "Carry", "heat", "Carry", "Open to put"]
        assert sys.argv == argv
        assert len(alfworld.engine._idle) <= 2

    def test_the_games_read_word_for_word_as_in_the_unchanged_engine(self, solved):
        env, games = solved
        for task, commands in games[::4]:
            path, commands = env.world.args[0] / task.id / "game.tw-pddl", ["look", "inventory", *commands]
            plain = subprocess.run([sys.executable, "-c", PLAIN, path, *commands], capture_output=True, check=True)
            ours, first = alfworld.engine.load(path)
            said = [first.feedback, *(ours.step(command)[0].feedback for command in commands)]
            alfworld.engine.release(ours)
            assert said == json.loads(plain.stdout)

    def test_doing_nothing_or_stopping_a_step_short_scores_0(self, solved):
        env, [(task, commands), *_] = solved
        assert play(env, task).episode.score == 0
        assert play(env, task, map(move, commands[:-1])).episode.score == 0

    def test_a_game_plays_the_same_twice_and_a_failed_action_moves_nowhere(self, solved):
        env, [(task, commands), *_] = solved
        moves = [move(commands[0].title().replace("Go To", "go to")), move("take moon 1 from sky 1")]
        first, second = (play_expert(env, task, [*moves, *map(move, commands[1:])]).episode for _ in range(2))
        assert first == second
        assert first.score == 1
        assert first.steps[1].observation.endswith("Nothing happens.")
        assert first.steps[2].node == "Search"

    def test_games_at_once_do_not_disturb_each_other(self, solved):
        env, games = solved
        pairs = [(alfworld.HouseholdGame(), *games[index]) for index in (0, 1)]
        for game, task, _ in pairs:
            game.begin(env.world.args[0] / task.id / "game.tw-pddl")
        for step in range(4):
            for game, _, commands in pairs:
                game._play(commands[step])
        for game, _, _ in pairs:
            game.end()
            assert game.won

    def test_current_wording_is_played_and_nothing_hidden_is_shown(self, solved, real_data, tmp_path):
        task, commands = solved[1][2]
        game = json.loads((real_data / "alfworld" / "json_2.1.1" / task.id / "game.tw-pddl").read_text())
        game |= {"grammar": game["grammar"].replace("put {o} in/on {r}", "move {o} to {r}"), "walkthrough": commands}
        (tmp_path / task.id).mkdir(parents=True)
        (tmp_path / task.id / "game.tw-pddl").write_text(json.dumps(game))
        env, splits = load("alfworld", tmp_path)
        assert play(env, splits.test[0], map(move, commands)).episode.score == 1
        played = play_guided(env, splits.test[0], [call("look"), call("inventory")])
        assert played.saw(task.input)
        assert "; ".join(commands) in played.episode.feedback
        assert not any(map(played.saw, [*commands, "mug 1", "pick_and_place", "(:goal"]))


@pytest.fixture
def engine_present(monkeypatch):
    monkeypatch.setattr(alfworld, "find_spec", lambda _: True)


def test_a_missing_extra_names_the_fix(monkeypatch, cli):
    monkeypatch.setattr(alfworld, "find_spec", lambda _: None)
    result = cli("evolve", "alfworld")
    assert result.exit_code == 2
    assert 'pip install ".[alfworld]"' in alfworld.missing()
    assert ".[alfworld]" in result.output


@pytest.mark.usefixtures("engine_present")
def test_set_up_downloads_the_games_and_unplayable_ones_are_left_out(tmp_path, monkeypatch):
    assert "pgraph envs --setup alfworld" in alfworld.missing()
    with pytest.raises(InputError, match="pgraph envs --setup alfworld"):
        load("alfworld")
    games = {
        "train/pick/1": GAME | {"n": 1},
        "valid_train/pick/1": GAME,
        "valid_seen/pick/1": GAME | {"n": 2},
        "valid_unseen/pick/1": GAME,
        "valid_unseen/pick/2": GAME | {"solvable": False},
        "valid_unseen/pick-AppleSliced/1": GAME,
    }
    files = {f"json_2.1.1/{name}/game.tw-pddl": json.dumps(game) for name, game in games.items()}
    with serving_zip(tmp_path, files) as url:
        monkeypatch.setattr(alfworld, "GAMES_URL", url)
        alfworld.set_up()
    alfworld.set_up()
    assert alfworld.missing() is None
    ids = [[task.id for task in split] for split in load("alfworld")[1]]
    assert ids == [["train/pick/1"], ["valid_seen/pick/1"], ["valid_unseen/pick/1"]]


@pytest.mark.usefixtures("engine_present")
def test_a_broken_download_leaves_nothing_behind(tmp_path, monkeypatch):
    with serving_zip(tmp_path, {}) as url:
        (tmp_path / "archive.zip").write_text("<html>Sign in</html>")
        monkeypatch.setattr(alfworld, "GAMES_URL", url)
        with pytest.raises(InputError, match="could not be unpacked"):
            alfworld.set_up()
    assert not list(cache_folder().iterdir())


@pytest.mark.usefixtures("engine_present")
@pytest.mark.parametrize(("text", "cause"), [("{", "not valid JSON"), ("[]", "not an ALFWorld game")])
def test_a_bad_folder_or_game_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match="there is no valid_unseen"):
        load("alfworld", tmp_path)
    (tmp_path / "valid_unseen/pick/1").mkdir(parents=True)
    (tmp_path / "valid_unseen/pick/1/game.tw-pddl").write_text(text)
    with pytest.raises(InputError, match=f"pick/1/game.tw-pddl.*{cause}"):
        load("alfworld", tmp_path)
