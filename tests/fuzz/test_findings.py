"""What fuzzing found, and a short run of the fuzzer."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import pgraph
from pgraph.agents.forms import JsonForm, NativeForm
from pgraph.evolution.parts import UnreadableReply
from pgraph.evolution.refiners.llm.replies import read_edits
from tests.formats.samples import exported, imported
from tests.support.chats import openai
from tests.support.scripted import calls, say

HALF_AN_EMOJI = "\ud83d"


def test_half_an_emoji_in_a_key_is_an_unknown_key():
    with pytest.raises(pgraph.InputError, match="unknown key"):
        imported("g.json", json.dumps({"nodes": [{HALF_AN_EMOJI: 1}]}))
    with pytest.raises(UnreadableReply, match="unknown key"):
        read_edits(pgraph.Reply(say(json.dumps({"add_nodes": [{HALF_AN_EMOJI: 1}]}))))


def test_half_an_emoji_in_a_logged_description_is_replaced():
    tools = [{"name": "pay", "description": f"Pay the bill {HALF_AN_EMOJI}"}]
    Path("logs.json").write_text(json.dumps({"score": 1, "tools": tools, "messages": openai([("pay", 1)])}))
    assert pgraph.learn("logs.json").graph.by_id["pay"].description == "Pay the bill ?"


@pytest.mark.parametrize("amount", ["NaN", "-Infinity", "1e999", "[" * 500 + "]" * 500], ids=lambda text: text[:9])
def test_arguments_that_are_not_plain_json_are_a_mistake(amount):
    arguments = f'{{"amount": {amount}}}'
    assert NativeForm().read(pgraph.Reply(calls(("pay", arguments))), 0).error == "reply"
    assert JsonForm(False).read(pgraph.Reply(say(f'{{"tool": "pay", "arguments": {arguments}}}')), 0).error == "reply"


def test_the_arguments_of_a_broken_call_are_not_taken_for_a_call():
    broken = '{"tool": "describe", "arguments": {"tool": "delete_all"},}'
    assert JsonForm(False).read(pgraph.Reply(say(broken)), 0).error == "reply"
    assert JsonForm(False).read(pgraph.Reply(say(f'{broken} I mean {{"tool": "pay"}}')), 0).tool == "pay"


def test_a_call_of_no_tool_is_a_mistake():
    assert JsonForm(False).read(pgraph.Reply(say('{"tool": ""}')), 0).error == "reply"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{" * 100 + "a" + "}" * 100, "nested more than 100 levels"),
        ("node [" + " ".join(f"a{n}=1" for n in range(201)) + "] a", "more than 200 default attributes"),
    ],
    ids=["subgraphs", "defaults"],
)
def test_dot_past_a_limit_is_refused(body, cause):
    with pytest.raises(pgraph.InputError, match=cause):
        imported("g.dot", f"digraph {{{body}}}")
    assert imported("g.dot", "digraph " + "{" * 100 + "a" + "}" * 100).graph.start == "a"


@pytest.mark.slow
def test_long_repetitive_input_is_read_in_one_pass():
    """Each of these would take many minutes in quadratic time."""
    step = "## Steps\n### 1. A\n- "
    assert len(imported("g.sop.md", step + "If a" + ", you MUST go to step 1 (x" * 70_000).graph.edges) == 2
    assert not imported("g.sop.md", step + "You MUST call " + ("`" * 500_000 + "x") * 2).graph.by_id["a"].tool
    assert imported("g.mmd", 'graph TD\na["<b ' + "= " * 500_000 + '"]').graph.start == "a"
    hub = imported("g.mmd", "graph TD\n" + "".join(f"a --> b{n}\n" for n in range(20_000))).graph
    assert "\n20001. " in exported(hub, "hub.md")


@pytest.mark.slow
def test_a_short_run_finds_nothing():
    done = subprocess.run([sys.executable, "-m", "tests.fuzz", "--seconds", "0.3"], capture_output=True, text=True)
    assert done.returncode == 0 and " 0 findings" in done.stdout, done.stdout + done.stderr
