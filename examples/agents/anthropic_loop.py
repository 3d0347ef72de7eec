"""A loop on Anthropic's own client. The two marked lines are all that differs from the plain agent."""

import json

from anthropic import Anthropic

SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


def solve(request, functions, **address):  # pgraph
    client = Anthropic(**address)  # pgraph
    by_name = {function.__name__: function for function in functions}
    tools = [{"name": name, "description": each.__doc__, "input_schema": SCHEMA} for name, each in by_name.items()]
    messages = [{"role": "user", "content": request}]
    for _ in range(8):
        reply = client.messages.create(model="claude-sonnet-5", max_tokens=1024, messages=messages, tools=tools)
        if not (calls := [block for block in reply.content if block.type == "tool_use"]):
            break
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": json.dumps(by_name[call.name](**call.input))}
            for call in calls
        ]
        messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    return "".join(block.text for block in reply.content if block.type == "text")
