"""A pydantic-ai agent. The two marked lines are all that differs from the plain agent."""

import desk
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider


async def solve(request, functions, **address):  # pgraph
    model = OpenAIResponsesModel(desk.MODEL, provider=OpenAIProvider(**address))  # pgraph
    return (await Agent(model, tools=functions).run(request)).output
