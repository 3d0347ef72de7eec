"""An agent of OpenAI's Agents SDK. The two marked lines are all that differs from the plain agent."""

import desk
from agents import Agent, OpenAIProvider, RunConfig, Runner, function_tool


async def solve(request, functions, **address):  # pgraph
    config = RunConfig(model_provider=OpenAIProvider(**address), tracing_disabled=True)  # pgraph
    agent = Agent("Desk", model=desk.MODEL, tools=[function_tool(each) for each in functions])
    return (await Runner.run(agent, request, run_config=config)).final_output
