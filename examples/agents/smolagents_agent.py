"""A smolagents agent. The two marked lines are all that differs from the plain agent."""

import desk
from smolagents import LogLevel, OpenAIModel, ToolCallingAgent, tool


def solve(request, functions, base_url=None, api_key=None):  # pgraph
    model = OpenAIModel(desk.MODEL, api_base=base_url, api_key=api_key)  # pgraph
    return ToolCallingAgent([tool(each) for each in functions], model, verbosity_level=LogLevel.OFF).run(request)
