import json
import re
from collections import Counter

import psutil
import pytest

import pgraph
from pgraph.core.loops import run_blocking
from pgraph.envs.bundled import scienceworld
from pgraph.envs.bundled.scienceworld.simulators import pool
from tests.support.gold import load, play
from tests.support.scripted import call

pytestmark = [pytest.mark.slow, pytest.mark.skipif(bool(scienceworld.missing()), reason="needs its extra and Java")]

COMMANDS = {
    "look_around": "look around",
    "open": "open (?P<object>.+)",
    "go": "go to (?P<room>.+)",
    "focus_on": "focus on (?P<object>.+)",
    "connect": "connect (?P<terminal>.+) to (?P<other>.+)",
    "pick_up": "pick up (?P<object>.+)",
    "put_down": "drop (?P<object>.+)",
    "move": "move (?P<object>.+) to (?P<container>.+)",
    "pour": "pour (?P<source>.+) in(?:to)? (?P<container>.+)",
    "mix": "mix (?P<container>.+)",
    "use": "use (?P<tool>.+) on (?P<object>.+)",
    "look_at": "(?:look at|examine) (?P<object>.+)",
    "wait": "wait1?",
}


def asking(question):
    simulator = run_blocking(pool().take())
    try:
        return question(simulator.server)
    finally:
        pool().give_back(simulator)


def gold(task):
    def solution(server):
        server.load(task.kind, task.data["variation"], "easy", True)
        return list(server.getGoldActionSequence())

    def as_call(command):
        return next(
            call(name, **m.groupdict()) for name, form in COMMANDS.items() if (m := re.fullmatch(form, command))
        )

    return list(map(as_call, asking(solution)))


def training_task(kind):
    env, splits = load("scienceworld")
    return env, next(task for task in splits.train if task.kind == kind)


@pytest.mark.parametrize("kind", ["power-component", "find-plant", "use-thermometer", "lifespan-longest-lived"])
def test_the_gold_solution_scores_1_both_times(kind):
    env, task = training_task(kind)
    moves = gold(task)
    assert [play(env, task, moves).episode.score for _ in range(2)] == [1, 1]


def test_doing_nothing_scores_0_and_a_wrong_focus_ends_the_episode():
    env, task = training_task("boil")
    idle = play(env, task, max_steps=1).episode
    assert idle.score == 0 and "Your task is to boil" in idle.input
    failed = play(env, task, [call("pick_up", object="unicorn"), call("focus_on", object="air")]).episode
    assert (failed.score, [step.error for step in failed.steps]) == (0, ["tool", None])


def test_the_variations_are_the_official_ones():
    def official(server):
        found = {}
        for kind in list(server.getTaskNames()):
            server.load(kind, 0, "easy", False)
            splits = server.getVariationsTrain(), server.getVariationsDev(), server.getVariationsTest()
            found[kind] = [json.loads(each.toString()) for each in splits]
        return found

    assert asking(official) == {
        kind: [list(scienceworld.official_variations(kind, split)) for split in ("train", "validation", "test")]
        for kind in scienceworld.VARIATIONS
    }


def test_each_split_has_all_30_types_and_the_test_four_of_each():
    train, validation, test = (Counter(task.kind for task in split) for split in load("scienceworld")[1])
    assert len(train) == len(validation) == 30 and set(test.values()) == {4}


def test_many_episodes_share_a_few_simulators_of_bounded_size(tmp_path):
    result = pgraph.evolve("scienceworld", model="none", rounds=0, split=(1, 1, 12), concurrency=12, out=tmp_path / "r")
    simulators = [child for child in psutil.Process().children() if child.name() == "java"]
    assert len(result.test.arms["graph"].kinds) == 12
    assert 1 <= len(simulators) <= 8 and all(each.memory_info().rss < 800 << 20 for each in simulators)
