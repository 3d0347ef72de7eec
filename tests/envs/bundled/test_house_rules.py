from collections import Counter

import pytest

from pgraph.api.environments import true_rules
from pgraph.envs.bundled.house_rules.policy import draw_policy
from pgraph.errors import InputError
from tests.support.gold import load, play, play_guided
from tests.support.scripted import call

SMALL = (4, 2, 12)


def look_ups(task):
    return [call("get_claim", claim_id=task.id), call("get_customer", customer_id=task.data["customer_id"])]


def gold(task):
    tool, _, fee = task.answer.removesuffix(")").partition("(")
    return [*look_ups(task), call(tool, **({"fee": int(fee.removeprefix("fee="))} if fee else {}))]


def test_the_gold_solution_scores_1_from_what_the_tools_show():
    env, splits = load("house-rules", split=SMALL)
    for task in splits.test:
        episode = play(env, task, gold(task)).episode
        assert episode.score == 1 and draw_policy(0).decision(episode.facts) == task.answer


def test_doing_nothing_or_charging_another_fee_scores_0():
    env, splits = load("house-rules", split=SMALL)
    task = next(task for task in splits.test if "fee" in task.answer)
    for moves in ([], [call("refund", fee=999), *gold(task)]):
        episode = play(env, task, moves).episode
        assert episode.score == 0 and task.answer in episode.feedback


def test_the_same_task_scores_the_same_twice_and_its_answer_reaches_no_model():
    env, splits = load("house-rules", split=SMALL)
    first, second = (play_guided(env, splits.test[0], look_ups(splits.test[0]), max_steps=3) for _ in range(2))
    assert first.episode == second.episode and not first.saw(splits.test[0].answer)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_each_seed_has_nine_rules_of_which_two_are_rare(seed):
    rules = draw_policy(seed).rules
    cases = [task.data for task in load("house-rules", split=(1, 1, 3000), seed=seed)[1].test]
    decided = Counter(next((rule for rule in rules if rule.applies(case)), None) for case in cases)
    assert len(decided) == 10 and sum(10 < count < 65 for count in decided.values()) == 2
    assert rules != draw_policy((seed + 1) % 10).rules


def test_wrong_labels_are_in_training_and_validation_only():
    _, splits = load("house-rules-noisy", split=(200, 100, 100))
    assert [sum(task.answer != draw_policy(0).decision(task.data) for task in split) for split in splits] == [10, 5, 0]


def test_with_only_a_score_there_is_no_feedback():
    env, splits = load("house-rules-score-only", split=SMALL)
    assert play(env, splits.train[0], [call("reject")]).episode.feedback == ""


def test_in_free_text_no_fact_gives_the_reason_and_no_test_sentence_is_in_training():
    env, splits = load("house-rules-free-text", split=(100, 2, 40))
    episode = play(env, splits.test[0], gold(splits.test[0])).episode
    assert episode.score == 1 and "reason" not in episode.facts
    trained, tested = ({task.input.partition(":")[2] for task in split} for split in (splits.train, splits.test))
    assert len(tested) > 4 and not trained & tested


def test_the_rules_can_be_printed_and_are_not_in_the_description():
    lines = true_rules("house-rules-noisy", seed=0).text.splitlines()
    assert len(lines) == 11 and not any(line in load("house-rules", split=SMALL)[0].description for line in lines)


def test_an_unknown_variant_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match="house-rules-score-only"):
        load("house-rules-score")
