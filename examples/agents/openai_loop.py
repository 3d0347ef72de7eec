"""A loop on OpenAI's own client. The two marked lines are all that differs from the plain agent."""

import json

import desk
from openai import OpenAI

PARAMETERS = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


def solve(request, functions, **address):  # pgraph
    client = OpenAI(**address)  # pgraph
    by_name = {function.__name__: function for function in functions}
    tools = [
        {"type": "function", "name": name, "description": function.__doc__, "parameters": PARAMETERS, "strict": False}
        for name, function in by_name.items()
    ]
    items = [{"role": "user", "content": request}]
    for _ in range(8):
        reply = client.responses.create(model=desk.MODEL, input=items, tools=tools)
        items += reply.output
        if not (calls := [item for item in reply.output if item.type == "function_call"]):
            break
        for call in calls:
            result = by_name[call.name](**json.loads(call.arguments))
            items.append({"type": "function_call_output", "call_id": call.call_id, "output": json.dumps(result)})
    return reply.output_text
