"""What becomes of each kind of proposal."""

import json
import random

import pytest

import pgraph
from tests.support import parcels
from tests.support.parcels import HARMFUL, HELPFUL, all_roles, decisions, edges, environment, evolve, prompts, role_of
from tests.support.scripted import call, say, text_of

NOTHING = {"add_edges": []}


def rollouts_after_the_last_proposal(model):
    roles = [role_of(body) for body in model.requests]
    return roles[::-1].index("refiner")


def with_text(text):
    return {**HELPFUL, "add_edges": [*edges(("Start", "track", {"guidance": text})), *HELPFUL["add_edges"][1:]]}


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```",
        "Here {is} my plan:\n%s\nI hope it helps :}",
        '<think>First {"add_nodes": [{"id": "musing"}]}</think>%s',
        'An unopened thought {"delete_nodes": ["End"]}</think>%s',
    ],
)
def test_reasoning_fences_and_prose_around_the_edits_are_left_out(wrapping):
    result, _ = evolve(wrapping % json.dumps({**HELPFUL, "reasoning": "musing"}))
    assert decisions(result) == ["accepted"]
    assert "musing" not in result.graph.read_text()


@pytest.mark.parametrize("bad", ["", "No.", json.dumps(HELPFUL)[:-30], '{"add_edges": [{"source": "Start"}]}'])
def test_an_unreadable_reply_gets_one_corrective_retry_and_is_then_invalid(bad):
    result, model = evolve(bad, HELPFUL)
    assert decisions(result) == ["invalid", "accepted"]
    assert ["cannot be used" in prompt for prompt in prompts(model, "refiner")] == [False, True, False]


def test_the_corrective_retry_can_save_the_round():
    def script(body):
        first_try = role_of(body) == "refiner" and len(body["messages"]) == 1
        return pgraph.Reply(say(json.dumps(HARMFUL)), "cut_off") if first_try else all_roles(HELPFUL)(body)

    assert decisions(evolve(script=script)[0]) == ["accepted"]


def test_a_refiner_that_fails_in_every_round_fails_the_run():
    with pytest.raises(
        pgraph.PgraphError, match=r"(?s)failed in every round.*--refiner-model.*--refiner mine"
    ) as failure:
        evolve("No.", "Still no.")
    assert failure.value.exit_code == 1
    assert failure.value.result.test is None and failure.value.result.test_looks == 0


def test_a_repeated_edit_in_any_order_is_a_duplicate_and_costs_no_rollout():
    bundle = [*HARMFUL["add_edges"], *edges(("Start", "End", {"pitfalls": "Do not track."}))]
    result, model = evolve({"add_edges": bundle}, {"add_edges": bundle[::-1]}, NOTHING, test=False, batch=8)
    assert decisions(result) == ["rejected", "duplicate", "duplicate"]
    assert [role_of(body) for body in model.requests[-2:]] == ["refiner", "refiner"]
    assert "Round 2, duplicate" in prompts(model, "refiner")[-1]


def test_deleting_an_edge_and_adding_it_back_is_a_duplicate():
    same = edges(("Start", "End"))
    result, model = evolve({"delete_edges": same, "add_edges": same}, test=False)
    assert decisions(result) == ["duplicate"] and rollouts_after_the_last_proposal(model) == 0


@pytest.mark.parametrize(
    ("proposal", "reason"),
    [
        ({"add_nodes": [{"id": "trak"}], "add_edges": edges(("Start", "trak"))}, "Did you mean 'track'"),
        ({"delete_edges": edges(("Start", "End"))}, "No path leads from 'Start'"),
        ({"delete_nodes": ["End"]}, "No path leads from 'Start'"),
        ({"delete_nodes": ["Start"]}, "which is no node"),
        ({"add_edges": edges(("Start", "nowhere"))}, "'nowhere', which is no node"),
        ({"add_nodes": [{"id": f"think{n}", "type": "REASONING"} for n in range(41)]}, "41 edits are over the limit"),
    ],
)
def test_an_invalid_edit_costs_no_rollout_and_the_refiner_is_told_why(proposal, reason):
    result, model = evolve(proposal, proposal, test=False, max_edits=40)
    assert decisions(result) == ["invalid", "invalid"]
    assert reason in prompts(model, "refiner")[1]
    assert rollouts_after_the_last_proposal(model) == 0


def test_the_size_of_the_graph_is_capped():
    result, _ = evolve(HELPFUL, max_nodes=4)
    assert decisions(result) == ["invalid"] and "5 nodes are over the limit of 4" in result.rounds[0].reason


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ("For TRAIN-CASE-3, hurry.", "invalid"),
        ("The answer may be port louis.", "invalid"),
        ("Say yes if it is lost, then resend.", "accepted"),
    ],
)
def test_an_answer_or_id_copied_from_training_is_invalid(text, decision):
    answers = ["Port Louis", "yes", "lost", "resend"]
    env = environment(distinctive=lambda task: [task.id, *answers[int(task.id[-1]) :][:1]])
    assert decisions(evolve(with_text(text), env=env, batch=8)[0]) == [decision]


@pytest.mark.parametrize("refiner", ["model", "mine"])
@pytest.mark.parametrize("constant", [0, 1])
def test_a_batch_of_only_successes_or_only_failures_is_no_crash(refiner, constant):
    result, _ = evolve(HELPFUL, env=environment(score=lambda task, episode: constant), refiner=refiner)
    assert (result.status, result.test.graph, result.test.verdict) == ("finished", constant, "no clear gain")


@pytest.mark.slow
def test_long_trajectories_are_fitted_keeping_contrast_and_endings():
    def apologise() -> str:
        return "sorry " * 5000

    def score(task, episode):
        return parcels.score(task, episode)[0], "THE ENDING"

    env = environment(tools=[parcels.track, parcels.resend, apologise], score=score)
    _, model = evolve(
        with_text("long " * 3000) | {"delete_nodes": ["Start"]}, HELPFUL, env=env, batch=8, refiner_tokens=1800
    )
    for prompt in prompts(model, "refiner"):
        assert len(prompt) <= 1800 * 3 or "cannot be used" in prompt
        assert "Score 1.00" in prompt and "Score 0.00" in prompt and "THE ENDING" in prompt


def test_a_refiner_whose_window_overflows_gets_a_shorter_prompt():
    def script(body):
        return pgraph.Reply({}, "overflow") if len(text_of(body)) > 6000 else all_roles(HELPFUL)(body)

    def apologise() -> str:
        return "sorry " * 300

    env = environment(tools=[parcels.track, parcels.resend, apologise])
    result, model = evolve(script=script, env=env, batch=8, refiner_tokens=24_000)
    assert decisions(result) == ["accepted"] and len(prompts(model, "refiner")) > 1


def test_a_coin_flip_gets_no_clear_gain():
    draw = random.Random(1)
    env = environment(score=lambda task, episode: draw.random() < 0.5)
    result, _ = evolve(*(with_text(f"Wording {n}.") for n in range(4)), env=env, concurrency=1)
    assert result.test.verdict == "no clear gain"


def test_awkward_text_stays_text_in_prompts_and_files():
    text = '<script>{{ 7*7 }} {x}: "q" =SUM(1) [bold]'
    result, model = evolve(with_text(text))
    assert any(text in prompt for prompt in prompts(model, "solver"))
    assert pgraph.load_graph(result.graph).edges[0].guidance == text


def test_unchanged_steps_are_replayed_across_candidates():
    wrong = {"delete_edges": edges(("resend", "End")), "add_edges": edges(("resend", "apologise"))}
    _, model = evolve(HELPFUL, wrong, test=False, batch=8)
    since = model.requests[-rollouts_after_the_last_proposal(model) :]
    assert since and all(len(body["messages"]) > 2 for body in since)  # no first step was paid again


class TestPaperProtocol:
    def test_the_guide_is_asked_at_every_step_and_nothing_is_replayed(self):
        result, model = evolve(HELPFUL, NOTHING, protocol="paper", test=False)
        assert decisions(result) == ["accepted", "accepted"]  # a tie is accepted
        assert [(each.validation_before, each.validation) for each in result.rounds] == [(0.5, 1), (1, 1)]
        episodes = 3 * 6 + 2 * 4
        assert result.calls == {"solver": 3 * episodes, "guide": 3 * episodes, "refiner": 2}
        assert "`when`" not in prompts(model, "refiner")[0]

    def test_the_guide_sees_two_hops_or_after_a_miss_the_whole_graph(self):
        def script(body):
            second_step = role_of(body) == "solver" and len(body["messages"]) == 5
            return call("wander") if second_step else all_roles()(body)

        graph = pgraph.Edits.model_validate(HELPFUL).apply(pgraph.Graph.smallest())
        _, model = evolve(script=script, graph=graph, protocol="paper", rounds=0, concurrency=1)
        at_start, at_track, after_miss = (prompt.count(" LEADS_TO ") for prompt in prompts(model, "guide")[:3])
        assert (at_start, at_track, after_miss) == (3, 4, 5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expert", "settings", "expected"),
    [
        (True, {"rounds": 0}, []),
        (True, {"once": True}, ["accepted"]),
        (True, {}, ["rejected"]),
        (False, {"once": True}, ["accepted"]),
        (False, {}, ["rejected"]),
    ],
)
def test_of_the_five_ways_to_build_a_graph_only_the_evolved_are_gated(expert, settings, expected):
    graph = pgraph.Edits.model_validate(HELPFUL).apply(pgraph.Graph.smallest()) if expert else None
    harmful = {**HARMFUL, "delete_edges": edges(("Start", "track"))}
    result, model = evolve(harmful, graph=graph, **settings)
    assert decisions(result) == expected
    assert result.test.graph == (0 if expected == ["accepted"] else 1 if expert else 0.5)
    if settings:
        assert "VALIDATION" not in "".join(prompts(model, "solver"))
