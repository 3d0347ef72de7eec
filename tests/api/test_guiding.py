import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pgraph
from pgraph.api.guide import load_guide
from pgraph.core.chat.transcript import Transcript
from tests.support.chats import SHAPES, anthropic, openai
from tests.support.scripted import Scripted, calls, say, text_of

GRAPH = pgraph.Graph(
    nodes=[{"id": name} for name in ("Start", "look_up", "refund", "reship", "End")],
    edges=[
        {"source": "Start", "target": "look_up"},
        {"source": "look_up", "target": "refund", "when": "total < 50", "pitfalls": "Never twice."},
        {"source": "look_up", "target": "reship", "when": "total >= 50"},
        {"source": "refund", "target": "End"},
        {"source": "reship", "target": "End"},
    ],
)
CHEAP = [("look_up", {"total": 20})]
FORK = openai([("look_up", "no total here")])


def first_line(messages, graph=GRAPH, **options):
    return load_guide(graph).advise(messages, **options).split("\n")[0]


@pytest.mark.parametrize("shape", SHAPES)
def test_advice_follows_the_messages(shape):
    assert first_line(shape([])) == "Next step: call look_up."
    assert first_line(shape(CHEAP)) == "Next step: call refund."
    assert first_line(shape([("look_up", {"total": 90}), ("weather", "dry")])) == "Next step: call reship."
    assert first_line(shape([*CHEAP, ("refund", None)])) == "Next step: give your final answer."


def test_a_fork_with_no_model_is_stated_as_options():
    advice = load_guide(GRAPH).advise(FORK)
    assert "- call refund.\n  Only if: total < 50\n  Avoid: Never twice." in advice
    assert "- call reship.\n  Only if: total >= 50" in advice
    assert first_line(FORK, facts={"total": 70}) == "Next step: call reship."


def test_a_guide_model_is_asked_only_at_a_fork_by_any_kind_of_caller():
    model = Scripted(lambda body: say("Ask for the total."))
    guide = load_guide(GRAPH, model)
    assert guide.advise(openai(CHEAP)).startswith("Next step: call refund.")
    assert not model.requests

    async def in_a_loop():
        return [await guide.advise_async(FORK), guide.advise(FORK)]

    with ThreadPoolExecutor(3) as pool:
        assert [*asyncio.run(in_a_loop()), *pool.map(guide.advise, [FORK] * 3)] == ["Ask for the total."] * 5
    assert "no total here" in text_of(model.requests[0])


def test_a_failed_call_leaves_the_agent_where_it_was():
    flagged, worded = anthropic(CHEAP), openai(CHEAP)
    flagged[-1]["content"][0]["is_error"] = True
    worded[-1]["content"] = "Error: no such order"
    assert first_line(flagged) == first_line(worded) == "Next step: call look_up."


def test_results_of_parallel_calls_are_matched_by_id_and_may_be_printed_dicts():
    results = [{"role": "tool", "tool_call_id": i, "content": c} for i, c in (("b", "{'total': 90}"), ("a", "dry"))]
    chat = [*openai([]), calls(("weather", "{"), ("look_up", "{}"), ids="ab"), *results]
    assert first_line(chat) == "Next step: call reship."


def test_advice_goes_last_in_a_copy_and_is_not_read_as_the_user():
    messages = openai([])
    advised = load_guide(GRAPH).with_advice(messages)
    assert advised[:-1] == messages == openai([])
    assert "call look_up" in advised[-1]["content"]
    assert Transcript(advised).input == "Help me."
    assert load_guide(pgraph.Graph.smallest()).with_advice(messages) == messages


def test_speech_is_a_step_where_the_graph_has_respond():
    path = ["Start", "respond", "refund", "End"]
    edges = [{"source": a, "target": b} for a, b in pairwise(path)]
    graph = pgraph.Graph(nodes=[{"id": name} for name in path], edges=edges)
    chat = [*openai([], answer="Shall I?"), {"role": "user", "content": "Yes."}]
    assert first_line(chat, graph) == "Next step: call refund."


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("hello", "must be a list"),
        (7, "must be a list"),
        ([say("Hi."), {"content": "x"}], "message 2: it has no `role`"),
    ],
)
def test_what_is_no_chat_is_refused(messages, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        load_guide(GRAPH).with_advice(messages)


KEYS = st.sampled_from(["type", "content", "function", "name", "arguments", "id", "tool_use_id", "error", "text"])
WORDS = st.sampled_from(["assistant", "tool", "user", "tool_use", "tool_result", "function_call", "{'", "{}", ""])
JSON = st.recursive(WORDS | st.none() | st.integers(), lambda x: st.lists(x) | st.dictionaries(KEYS, x), max_leaves=8)


@given(st.lists(st.fixed_dictionaries({"role": WORDS}, optional={"content": JSON, "tool_calls": JSON}), max_size=3))
@pytest.mark.filterwarnings("ignore:pgraph left a message out")
def test_any_json_gives_advice_or_an_input_error(messages):
    with suppress(pgraph.InputError):
        assert load_guide(GRAPH).advise(messages).startswith("Next step")


@pytest.mark.slow
def test_the_libraries_own_objects_are_read():
    lc, blocks = pytest.importorskip("langchain_core.messages"), pytest.importorskip("anthropic.types")
    from langchain_core.load import dumpd

    chat = [
        lc.HumanMessage("Help me."),
        lc.AIMessage("", tool_calls=[{"name": "look_up", "args": {}, "id": "1"}]),
        lc.ToolMessage(json.dumps({"total": 20}), tool_call_id="1"),
    ]
    claude = anthropic(CHEAP)
    claude[1]["content"] = [blocks.ToolUseBlock(type="tool_use", id="t0", name="look_up", input={})]
    for messages in (chat, lc.messages_to_dict(chat), dumpd(chat), [each.model_dump() for each in chat], claude):
        assert first_line(messages) == "Next step: call refund."
    chat[-1].status = "error"
    assert first_line(chat) == "Next step: call look_up."
