"""`Guide.with_advice` in each family's own messages, against the mocks that assert its rules."""

import json
from itertools import count

import pytest

import pgraph
from tests.api.test_guiding import GRAPH
from tests.support import families
from tests.support.scripted import Scripted, say

SCHEMA = {"type": "object", "properties": {}}
TOOL = {"name": "look_up", "strict": False, "parameters": SCHEMA}
TOOLS = [{**TOOL, "input_schema": SCHEMA, "function": TOOL}]


def script(told, called):
    return [("look_up", {})] if len(called) < 3 else "Done."


def claude_turn(messages):
    turns = []
    for message in messages:  # the API joins messages of one role
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        if turns and turns[-1]["role"] == message["role"]:
            blocks = [*turns.pop()["content"], *blocks]
        turns.append({"role": message["role"], "content": blocks})
    content = families.claude(script, {"model": "m", "tools": TOOLS, "messages": turns}).body["content"]
    if len(turns) == 1:
        content = content[1:]  # it need not think at every turn
    result = {"type": "tool_result", "tool_use_id": content[-1].get("id"), "content": "no total"}
    return [{"role": "assistant", "content": content}, {"role": "user", "content": [result]}]


def responses_turn(messages):
    output = families.responses(script, {"model": "m", "tools": TOOLS, "input": messages}).body["output"]
    return [*output, {"type": "function_call_output", "call_id": output[-1].get("call_id"), "output": "no total"}]


def mistral_turn(messages):
    reply = families.mistral(script, {"model": "m", "tools": TOOLS, "messages": messages}).body["choices"][0]["message"]
    return [reply, {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "no total"}]


@pytest.mark.parametrize("turn", [claude_turn, responses_turn, mistral_turn])
@pytest.mark.parametrize("keeps_the_copy", [False, True])
def test_each_family_takes_the_advised_chat_though_the_guide_never_says_the_same(turn, keeps_the_copy):
    numbers = count(1)
    model = Scripted(lambda body: say(f"Ask for the total, try {next(numbers)}."))
    guide, history = pgraph.load_guide(GRAPH, model), [{"role": "user", "content": "Help me."}]
    for _ in range(3):
        before = json.dumps(history)
        advised = guide.with_advice(history)
        assert json.dumps(history) == before
        history = [*(advised if keeps_the_copy else history), *turn(advised)]
    assert "try 2." in json.dumps(advised[-1]) and len(model.requests) == 2


@pytest.mark.parametrize("turn", [claude_turn, responses_turn])
def test_with_no_guide_model_another_process_can_take_the_chat_over(turn):
    history = [{"role": "user", "content": "Help me."}]
    for _ in range(3):
        history += turn(advised := pgraph.load_guide(GRAPH).with_advice(history))
    assert json.dumps(advised).count("<advice>") > 1
