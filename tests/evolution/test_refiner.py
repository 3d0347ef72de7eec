"""What the model refiner is taught and shown, and what becomes of its replies."""

import asyncio
import json

import pytest

import pgraph
from pgraph import Edits, Graph
from pgraph.core.episode import Episode, Step
from pgraph.evolution.parts import Evidence
from pgraph.evolution.refiners.llm.prompt import Assignment
from pgraph.evolution.refiners.llm.refiner import ModelRefiner
from tests.support.parcels import HELPFUL, all_roles, decisions, edges, evolve
from tests.support.scripted import Scripted, call, say, text_of

TRACKING = Edits.model_validate(HELPFUL).apply(Graph.smallest())
NOTHING = {"add_edges": []}
PROGRAM = {
    "nodes": [
        {"id": "Start", "type": "STATE", "set": {"number": r"find('[A-Z]+\d+', task)"}},
        {"id": "look", "action": "track(parcel=number)", "auto": True},
        {"id": "resend", "auto": True},
        {"id": "apologise", "auto": True},
        {"id": "End", "type": "STATE"},
    ],
    "edges": edges(
        ("Start", "look"),
        ("look", "resend", {"when": "state == 'lost'"}),
        ("look", "apologise", {"when": "ALWAYS"}),
        ("resend", "End"),
        ("apologise", "End"),
    ),
}


def in_turn(*replies, **settings):
    """The refiner gives these replies, and then proposes nothing. Returns the result and its requests."""
    left = list(replies)

    def script(body):
        reply = left.pop(0) if left else NOTHING
        return say(reply if isinstance(reply, str) else json.dumps(reply))

    refiner = Scripted(script)
    result, _ = evolve(refiner_model=refiner, test=False, **settings)
    return result, [text_of(body) for body in refiner.requests]


def proposed(episodes, script=lambda prompt: NOTHING, tokens=60_000, **assignment):
    """A proposal for episodes that are made by hand, and the prompts."""
    asked = []

    async def ask(request):
        asked.append(request.messages[0]["content"])
        return pgraph.Reply(say(json.dumps(script(asked[-1]))))

    evidence = Evidence(1, TRACKING, (), episodes, ask=ask)
    return asyncio.run(ModelRefiner(tokens, Assignment(**assignment)).propose(evidence)), asked


def episode(name, steps, score=0.0, **more):
    return Episode(name, f"Task {name}.", steps=steps, score=score, status="done", **more)


class TestLesson:
    @pytest.mark.parametrize(
        ("settings", "words"),
        [
            ({}, "A solver model (scripted)"),
            ({"mode": "strict", "script": lambda body: call("finish", answer="")}, "A model (scripted) is asked only"),
            ({"model": "none"}, "with no model at all"),
        ],
    )
    def test_it_says_how_the_graph_is_run(self, settings, words):
        prompt = in_turn(**settings)[1][0]
        assert words in prompt and "after 5 steps" in prompt and "find_all(pattern, text)" in prompt
        assert "track(parcel: string)" in prompt

    def test_advice_alone_is_taught_no_automatic_step_and_may_write_none(self):
        guarded = {**HELPFUL, "add_preconditions": [{"tool": "resend", "when": "state == 'lost'"}]}
        result, asked = in_turn(PROGRAM, guarded, HELPFUL, advice_only=True)
        assert "auto" not in asked[0] and "precondition" not in asked[0].lower()
        assert "no node may have `auto`" in asked[1] and "may have no preconditions" in asked[2]
        assert decisions(result) == ["accepted"]

    def test_a_small_model_gets_a_plain_prompt(self):
        small = Scripted(all_roles(HELPFUL), terse=True)
        assert decisions(evolve(refiner_model=small, test=False)[0]) == ["accepted"]
        assert "find_all" not in text_of(small.requests[0])


class TestReplies:
    def test_a_whole_graph_does_the_task_with_no_model(self):
        result, asked = in_turn(PROGRAM, model="none")
        assert (decisions(result), result.rounds[0].validation) == (["accepted"], 1)
        assert "No tool has been called yet" in asked[0] and "Where is TRAIN3" in asked[0]

    def test_a_pattern_with_single_backslashes_costs_no_reply(self):
        result, asked = in_turn(json.dumps(PROGRAM).replace("\\\\", "\\"), model="none")
        assert (result.rounds[0].validation, len(asked)) == (1, 1)

    def test_a_precondition_keeps_its_reason(self):
        rule = {"tool": "resend", "when": "state == 'lost'", "reason": "It may yet come.", "why": "musing"}
        result, _ = in_turn({**PROGRAM, "preconditions": [rule]}, model="none")
        assert result.retained.preconditions[0].reason == "It may yet come."

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("faulty", "cause"),
        [
            ("I cannot.", "no JSON object"),
            ('{"add_nodes": [{"id": "a" "auto": true}]}', "not valid JSON. Expecting ',' delimiter, near"),
            ({"add_nodes": [{"id": "count", "set": {"n": "len(task"}}]}, "in 'count', add_nodes.0.set.n"),
            ({"add_edges": edges(("Start", "End", {"when": "a ==="}))}, "in 'Start -> End', add_edges.0.when"),
            ({"add_nodes": [{"id": "trak"}]}, "Did you mean 'track'"),
            ({"add_nodes": [{"id": "a", "action": "track(parcell=task)"}]}, "Did you mean 'parcel'"),
            ({"add_preconditions": [{"tool": "resnd", "when": "true"}]}, "Did you mean 'resend'"),
            ({"delete_edges": edges(("Start", "End"))}, "No path leads"),
            ({"add_nodes": [{"id": "a", "action": "track(parcel='train-case-1')"}]}, "copied from a training task"),
            ({**PROGRAM, **HELPFUL}, "only one of the two"),
        ],
    )
    def test_a_faulty_reply_goes_back_with_its_cause(self, faulty, cause):
        result, asked = in_turn(faulty, HELPFUL)
        assert cause in asked[1].split("That reply cannot be used.")[1]
        assert decisions(result) == ["accepted"]

    def test_corrections_come_to_an_end(self):
        result, asked = in_turn(*({"add_nodes": [{"id": f"tool{n}"}]} for n in range(9)))
        assert (decisions(result), len(asked)) == (["invalid"], 3) and "'tool2'" in result.rounds[0].reason


class TestEvidence:
    def test_it_shows_nodes_advice_facts_and_who_took_each_step(self):
        nodes = [{**node, "auto": node["id"] == "look"} for node in PROGRAM["nodes"]]
        nodes[2]["set"] = {"again": "[][0]"}
        prompt = in_turn(graph=Graph(nodes=nodes, edges=PROGRAM["edges"]))[1][0]
        assert 'set number="TRAIN1"' in prompt and "by code" in prompt and "(at look; advice A" in prompt
        assert ": Next step: call resend." in prompt and "FAULT: At 'resend', in `set` of 'again'" in prompt
        assert '- state (text, from track): "lost", "late"' in prompt and "- number (text, from `set`)" in prompt
        assert prompt.count("## Score 1.00") >= 4

    def test_a_revision_shows_the_draft_and_why_its_episodes_ended(self):
        stuck = {**PROGRAM, "edges": [each for each in PROGRAM["edges"] if each["target"] != "apologise"]}
        revision = in_turn(stuck, model="none")[1][1]
        assert "your latest draft" in revision and "could not go on" in revision and "no edge is true" in revision

    def test_repeats_are_folded(self):
        steps = [Step(("track", "resend")[n % 2], observation="Nothing.") for n in range(40)]
        (prompt,) = proposed([episode("loop", steps)])[1]
        assert "[steps 4 to 39: the same again as step 2, 1]" in prompt and "40. resend()" in prompt

    def test_the_step_that_went_wrong_is_never_cut(self):
        steps = [Step("track", {"parcel": n}, observation=f"{n} " * 900) for n in range(300)]
        steps[140] = Step("resend", observation="Error: the depot is shut", error="tool")
        (prompt,) = proposed([episode(str(n), steps) for n in range(6)], tokens=10_000)[1]
        assert "141. resend() -> FAILED Error: the depot is shut" in prompt and "left out: track]" in prompt
        assert len(prompt) <= 30_000

    def test_every_class_is_shown_and_the_tasks_without_room_get_a_line(self):
        steps = [Step("track", {"parcel": n}, observation=f"{n} " * 150) for n in range(8)]
        batch = [episode(f"n{n}", steps, 1, answer="rare" if n > 57 else "common") for n in range(60)]
        (prompt,) = proposed(batch, tokens=12_000)[1]
        in_full, in_short = prompt.split("## More episodes, in short")
        assert "Task n58." in in_full and "Task n57." in in_short
        assert all(f"Task n{n}." in prompt for n in range(60))
