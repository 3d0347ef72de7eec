from collections import Counter

import pytest

import pgraph
from pgraph.display.grid import comparison_grids
from pgraph.envs.splits import split_tasks
from pgraph.errors import InputError
from pgraph.runtime.resume.identity import data_digest

TASKS = [{"id": f"t{n}", "input": f"case {n}", "answer": "rare" if n % 4 == 0 else "usual"} for n in range(80)]


def environment(tasks=TASKS, **fields):
    return pgraph.Environment(tasks=tasks, score=lambda task, episode: task.answer == "rare", **fields)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("tasks", [TASKS, {"train": TASKS[:40], "test": TASKS[40:]}])
def test_each_split_has_the_mix_of_the_whole(tasks, seed):
    splits = split_tasks(environment(tasks, kind=lambda task: task.answer), (16, 8, 12), seed)
    assert [Counter(task.kind for task in split)["rare"] for split in splits] == [4, 2, 3]


def test_naming_kinds_changes_no_digest_of_given_splits():
    given = {"train": TASKS[:40], "validation": TASKS[40:60], "test": TASKS[60:]}
    plain, named = (split_tasks(environment(given, kind=kind), None, 0) for kind in (None, lambda task: task.answer))
    assert named.train[0].kind and data_digest(plain) == data_digest(named)


def test_a_kind_that_cannot_be_named_is_reported_with_its_cause():
    with pytest.raises(InputError, match=r"kind failed.*KeyError"):
        split_tasks(environment(kind=lambda task: task.data["topic"]), None, 0)


def test_the_test_is_given_by_kind_and_with_overall_figures(tmp_path):
    env = environment(kind=lambda task: task.answer, overall=lambda means: {"measures": len(means)})
    test = pgraph.evolve(env, model="none", rounds=0, split=(4, 4, 8), out=tmp_path / "run").test
    arm = test.arms["graph"]
    assert {kind: (each.episodes, each.score) for kind, each in arm.kinds.items()} == {"rare": (2, 1), "usual": (6, 0)}
    assert arm.measures == {"measures": 0}
    assert comparison_grids(test)[1].rows == [["rare", "2", "1.00"], ["usual", "6", "0.00"]]
