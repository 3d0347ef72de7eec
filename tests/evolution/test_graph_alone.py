"""`--model none`: drafts cost no tokens, so they are tried widely, and the test scores the graph alone."""

import json
from collections import Counter
from pathlib import Path

import pytest

import pgraph
from tests.support.scripted import Scripted, say, text_of

RARE = (30, 41)
"""The numbers that need the other tool. Neither is in the first batch."""


def sorting(opened=None):
    def tools(task):
        def weigh() -> dict:
            """Weigh the parcel."""
            if opened is not None:
                opened[task.id] += 1
            return {"kilos": 90 if task.data["n"] in RARE else 1}

        def post() -> None:
            """Send it by post."""

        def freight() -> None:
            """Send it by freight."""

        return [weigh, post, freight]

    def score(task, episode):
        right = "freight" if task.data["n"] in RARE else "post"
        return (1, "") if episode.tools == ["weigh", right] else (0, f"It needed {right}.")

    def tasks(split, numbers):
        return [{"id": f"{split}{n}", "input": f"Send {split} parcel {n}.", "data": {"n": n}} for n in numbers]

    splits = {"train": range(100), "validation": range(25, 45), "test": range(28, 32)}
    named = {split: tasks(split, numbers) for split, numbers in splits.items()}
    return pgraph.Environment(tasks=named, tools=tools, score=score, simulated=True, batch=10, rounds=5)


def edge(source, target, **fields):
    return {"source": source, "target": target, **fields}


LOOK = {
    "add_nodes": [{"id": "weigh"}],
    "delete_edges": [edge("Start", "End")],
    "add_edges": [edge("Start", "weigh"), edge("weigh", "End")],
}
POST = {
    "add_nodes": [{"id": "post"}],
    "delete_edges": [edge("weigh", "End")],
    "add_edges": [edge("weigh", "post", when="ALWAYS"), edge("post", "End")],
}
FREIGHT = {
    "add_nodes": [{"id": "freight"}],
    "add_edges": [edge("weigh", "freight", when="kilos > 50"), edge("freight", "End")],
}
BREAK = {"add_edges": [edge("weigh", "End", when="kilos < 50")]}
MEND = {**FREIGHT, "delete_edges": [edge("weigh", "End")]}


def evolve(*replies, env=None, **settings):
    left = iter(replies)
    refiner = Scripted(lambda body: say(json.dumps(next(left, {"add_edges": []}))))
    settings = {"model": "none", "refiner_model": refiner, "out": "run", "progress": False} | settings
    return pgraph.evolve(env or sorting(), workbench=False, **settings), [text_of(body) for body in refiner.requests]


def runs_by_task(opened):
    """How many training tasks were run how often."""
    return Counter(times for task, times in opened.items() if task.startswith("train"))


@pytest.mark.slow
def test_a_graph_is_learned_in_one_round_from_drafts_that_score_nothing_and_from_rare_failures():
    opened = Counter()
    result, asked = evolve(LOOK, POST, FREIGHT, env=sorting(opened))
    assert [(each.decision, each.validation) for each in result.rounds] == [("accepted", 1)]
    assert len(asked) == 3 and "kilos" in asked[1] and "It needed freight." in asked[2]
    assert "validation parcel" not in "".join(asked) and "test parcel" not in "".join(asked)
    assert runs_by_task(opened) == {3: 10, 2: 90}  # three drafts on the batch, and two on the rest
    assert (result.status, result.test.graph, result.test.react, list(result.test.arms)) == (
        "finished",
        1,
        None,
        ["graph"],
    )
    assert "Nothing is left to learn" in result.message and result.calls["solver"] == 0


@pytest.mark.slow
def test_further_tasks_are_tried_only_until_enough_have_failed(monkeypatch):
    monkeypatch.setitem(globals(), "RARE", range(0, 100, 4))
    opened = Counter()
    evolve(LOOK, POST, env=sorting(opened), rounds=1, test=False)
    assert runs_by_task(opened) == {2: 10, 1: 20}


@pytest.mark.slow
def test_a_draft_that_scored_lower_gets_one_chance_to_be_mended():
    assert evolve(LOOK, POST, BREAK, MEND, rounds=1)[0].validation == 1
    worse = {"add_edges": [edge("Start", "End", when="len(task) > 0")]}
    result, asked = evolve(LOOK, POST, BREAK, worse, FREIGHT, rounds=1, out="other")
    assert (result.validation, len(asked)) == (0.9, 4)


@pytest.mark.slow
def test_a_rejection_is_remembered_with_what_went_wrong_in_training():
    result, asked = evolve(LOOK, rounds=2)
    assert result.rounds[0].decision == "rejected"
    assert "after weigh. It needed post." in asked[-1]


@pytest.mark.slow
def test_the_test_follows_once_the_refiner_has_given_its_replies():
    result, asked = evolve(LOOK, POST, FREIGHT, max_refiner_calls=2)
    assert (result.status, len(asked), len(result.rounds), result.test.graph) == ("finished", 2, 1, 0.75)
    assert (result.retained.origin["refiner_model"], result.retained.origin["refiner_replies"]) == ("scripted", 2)
    assert "max_refiner_calls" in result.message


@pytest.mark.slow
def test_a_run_stops_at_each_request_to_an_external_refiner_and_repeats_nothing():
    opened = Counter()
    settings = {"env": sorting(opened), "refiner_model": "external"}
    for reply in (LOOK, POST, FREIGHT):
        with pytest.raises(pgraph.Stopped, match="waits for a reply") as stop:
            evolve(**settings)
        assert stop.value.exit_code == 3 and stop.value.result.rounds == []
        Path("reply.json").write_text(json.dumps(reply))
        pgraph.reply("run", "reply.json")
    result, _ = evolve(**settings)
    assert (result.test.graph, result.calls["refiner"], runs_by_task(opened)) == (1, 3, {3: 10, 2: 90})


@pytest.mark.slow
def test_with_no_refiner_model_the_graph_is_mined():
    result = pgraph.evolve("order-desk", model="none", out="run", progress=False)
    assert result.test.graph > 0.9 and not any(result.calls.values())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mode": "advised"}, "needs a solver"),
        ({"advice_only": True}, "needs a solver"),
        ({"refiner": "model", "refiner_model": None}, "--refiner-model"),
    ],
)
def test_what_needs_a_model_is_refused(settings, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        evolve(**settings)
