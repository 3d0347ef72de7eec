"""A model revises its proposal on the training batch before validation is paid for."""

import json

import pytest

from tests.support.parcels import HARMFUL, HELPFUL, all_roles, edges, environment, evolve, prompts, role_of
from tests.support.scripted import say, text_of

HALF = {**HELPFUL, "add_edges": HELPFUL["add_edges"][:3] + edges(("apologise", "End"), ("resend", "apologise"))}
REST = {"add_edges": edges(("resend", "End")), "delete_edges": edges(("resend", "apologise"))}


def graded(task, episode):
    return 0.5 * (episode.tools[:2] == ["track", task.answer]) + 0.5 * (episode.tools == ["track", task.answer])


def run(revision, score=graded, **settings):
    """The refiner proposes HALF, and answers a graph that has it with `revision`."""

    def script(body):
        if role_of(body) == "refiner" and '{"source":"resend","target":"apologise"}' in text_of(body).split("# Tr")[0]:
            return say(json.dumps(revision))
        return all_roles(HALF)(body)

    result, model = evolve(env=environment(score=score), script=script, test=False, **settings)
    return result.rounds, prompts(model, "refiner")


def test_a_revision_joins_the_proposal_and_is_validated_with_it():
    (only,), asked = run(REST)
    assert (only.decision, only.validation_before, only.validation, len(asked)) == ("accepted", 0.5, 1, 2)
    assert "+ resend -> End" in only.edits.lines() and "resend -> apologise" not in str(only.edits.lines())
    assert "Score 0.50" in asked[1] and "VALIDATION" not in asked[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "revision",
    [HARMFUL, {"add_edges": []}, {"delete_nodes": ["End"]}, {"add_edges": edges(("track", "nowhere"))}, "No idea."],
    ids=["harmful", "empty", "no end", "unknown node", "unreadable"],
)
def test_a_bad_revision_does_not_cost_the_proposal(revision):
    (only,), asked = run(revision)
    assert (only.decision, only.validation) == ("accepted", 0.75) and len(asked) > 1


@pytest.mark.slow
@pytest.mark.parametrize("most", [70, 80, 90, 100])
def test_a_limit_on_steps_does_not_cost_the_proposal(most):
    (only,), _ = run(REST, training_steps=most)
    assert only.decision == "accepted"


@pytest.mark.slow
def test_a_proposal_whose_revision_failed_validation_can_still_be_judged_alone():
    def score(task, episode):
        misled = "validation" in task.id and episode.tools == ["track", "resend"]
        return 0 if misled else max(0.25, graded(task, episode))

    rounds, _ = run(REST, score, rounds=2)
    assert [(each.decision, each.validation) for each in rounds] == [("rejected", 0.5), ("accepted", 0.75)]


@pytest.mark.parametrize("settings", [{"protocol": "paper"}, {"once": True}])
def test_the_published_ways_ask_the_refiner_once(settings):
    assert len(run(REST, **settings)[1]) == 1
