import pytest

from pgraph.envs.bundled.order_desk import WRITTEN_POLICY, required_calls
from tests.support.gold import load, play, play_guided
from tests.support.scripted import call


def gold(task):
    return [*map(call, required_calls(task.data)), call("finish")]


@pytest.mark.slow
def test_gold_scores_one():
    env, splits = load("order-desk")
    assert [play(env, task, gold(task)).episode.score for task in splits.test] == [1] * 24


def test_doing_nothing_scores_zero():
    env, splits = load("order-desk")
    assert {play(env, task, [call("finish")]).episode.score for task in splits.validation} == {0}


@pytest.mark.slow
def test_the_same_moves_score_the_same():
    def scores():
        env, splits = load("order-desk")
        return [play(env, task, [call("look_up_order"), call("reship")]).episode.score for task in splits.test]

    first = scores()
    assert first == scores()
    assert len(set(first)) > 1


def test_neither_the_policy_nor_unasked_facts_reach_the_solver_or_guide():
    env, splits = load("order-desk")
    task = splits.test[0]
    played = play_guided(env, task, [call("look_up_order"), call("finish")])
    assert played.saw(task.data["status"])
    assert not any(map(played.saw, [task.data["tier"], task.data["region"], *WRITTEN_POLICY.splitlines()]))
