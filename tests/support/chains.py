"""Tools that count their calls, and strict runs that call them in a row."""

import asyncio
from dataclasses import replace
from itertools import pairwise

import pgraph
from pgraph.core.tools.tool import finish, toolbox
from pgraph.runtime.bare_episode import walk
from pgraph.runtime.settings import Settings
from pgraph.training.modes import Agents

FAULTS = [
    *(
        (error, when)
        for error in (ValueError, RuntimeError, ConnectionError, TimeoutError)
        for when in ("before", "after")
    ),
    (pgraph.ToolError, "before"),
]
"""What a write may raise, and whether before or after its effect."""


def chain(*tools):
    names = ["Start", *(tool.__name__ for tool in tools), "End"]
    return pgraph.Graph(
        nodes=[{"id": n} for n in names], edges=[{"source": a, "target": b} for a, b in pairwise(names)]
    )


def go(*tools, facts=None, **settings):
    return pgraph.run(chain(*tools), tools, facts, **{"out": "run", **settings})


def score_one(graph, functions, mode, model):
    """An episode as a batch plays it, with nobody there to ask."""
    tools = {
        name: replace(tool, spec=replace(tool.spec, only_reads=tool.declared.effect == "read"))
        for name, tool in toolbox([*functions, finish]).items()
    }
    agent = Agents(Settings(mode=mode, model=model), model).of(graph)
    return asyncio.run(walk(agent, tools, {}, max_steps=16, ask=lambda role, request: model.complete(request)))


def counted(*outcomes, name="act", **declared):
    """A tool that raises or returns each outcome in turn, and the last from then on."""

    def act():
        act.calls += 1
        outcome = outcomes[min(act.calls, len(outcomes)) - 1] if outcomes else None
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    act.calls, act.__name__ = 0, name
    return pgraph.tool(**declared)(act)
