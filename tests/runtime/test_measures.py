"""A scorer's further figures: checked, stored, averaged and shown."""

import numpy as np
import pytest

import pgraph
from tests.support.scripted import Scripted, say

TASKS = {"test": [{"id": word, "input": word} for word in ("one", "three", "seven")]}


def evolve(measures):
    env = pgraph.Environment(tasks=TASKS, score=lambda task, episode: pgraph.Score(1, measures=measures(task)))
    return pgraph.evolve(env, model=Scripted(lambda body: say("Done.")), rounds=0, out="run", progress=False)


def letters(task):
    return {"letters": np.int64(len(task.id))} | ({"first": True} if task.id == "one" else {})


def test_a_measure_is_averaged_over_the_episodes_that_have_it_and_survives_a_resume():
    for _ in range(2):
        assert evolve(letters).test.arms["react"].measures == {"first": 1, "letters": pytest.approx(13 / 3)}
    assert {each["task"]: each["measures"]["letters"] for each in pgraph.episodes("run")}["three"] == 5
    assert "letters: 4.33" in pgraph.report("run").page.read_text()


@pytest.mark.parametrize("measures", [None, [1], {"a": "1"}, {"a": float("nan")}, {1: 1}, {"a": np.ones(2)}])
def test_a_measure_that_is_no_number_is_an_error(measures):
    with pytest.raises(pgraph.InputError, match="from names to finite numbers"):
        evolve(lambda task: measures)
