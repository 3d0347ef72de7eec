"""The graph advises a planner, whose plan then runs with no model."""

from pgraph.agents.planned.agent import WholeGraphAdviser, planned
from pgraph.core.episode import Agent
from pgraph.runtime.mode import AgentParts, ModeSpec


def _agent(parts: AgentParts) -> Agent:
    return planned(WholeGraphAdviser(parts.graph, parts.detour), parts.staff, parts.workflows, parts.cached_plan)


MODE = ModeSpec(_agent, embedded_reply_tokens=400)
