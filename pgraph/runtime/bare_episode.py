"""One episode with no store, no budget and no score: the cheap way to run many cases."""

from collections.abc import Mapping
from typing import Any

from pgraph.core.episode import Agent, Episode, Situation
from pgraph.core.model import Ask, no_model
from pgraph.core.task import Task
from pgraph.core.tools.tool import Tool
from pgraph.core.world import BareWorld
from pgraph.runtime.episode_loop import run_episode
from pgraph.runtime.tools.gateway import ToolGateway
from pgraph.runtime.tools.guards import DEFAULT_GUARDS, Guards
from pgraph.runtime.tools.simulated import SimulatedCalls

MAX_STEPS = 100
NO_REQUEST = "Follow the procedure."


async def walk(
    agent: Agent,
    tools: Mapping[str, Tool],
    facts: Mapping[str, Any],
    request: str = "",
    *,
    max_steps: int = MAX_STEPS,
    ask: Ask = no_model,
    guards: Guards = DEFAULT_GUARDS,
) -> Episode:
    """`tools` is a `toolbox`. Build it and the agent once, for any number of cases.

    Nobody is there to approve, so a risky call is denied unless the policy allows it.
    """
    task = Task(id="case", input=request or NO_REQUEST, facts=dict(facts))
    situation = Situation("", {name: tool.spec for name, tool in tools.items()}, Episode.of(task), ask)
    gateway = ToolGateway(tools, None, SimulatedCalls(guards))
    await run_episode(agent, situation, BareWorld(task, ask, ()), gateway, max_steps)
    return situation.episode
