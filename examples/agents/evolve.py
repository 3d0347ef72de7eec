"""Evolves a graph for any of the example agents, which $AGENT names.

AGENT=agents_sdk pgraph evolve examples/agents/evolve.py --model openai/gpt-6.1-terra
"""

import inspect
import os
from importlib import import_module

import desk

import pgraph

solve = import_module(os.environ.get("AGENT", "openai_loop")).solve


def run(task, guide):
    solve(task.input, desk.tools(called := []), base_url=guide.base_url, api_key=guide.api_key)
    return desk.grade(called, task.answer)


async def run_async(task, guide):
    await solve(task.input, desk.tools(called := []), base_url=guide.base_url, api_key=guide.api_key)
    return desk.grade(called, task.answer)


agent = run_async if inspect.iscoroutinefunction(solve) else run
env = pgraph.Environment(tasks=desk.TICKETS, tools=desk.tools([]), agent=agent, simulated=True, rounds=2)
