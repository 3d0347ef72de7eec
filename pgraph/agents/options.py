"""Advice with no guide model: a fork is stated as plain options."""

from dataclasses import dataclass, replace

from pgraph.agents import PROMPTS
from pgraph.agents.advice import Adviser
from pgraph.agents.detour import DetourGuidance
from pgraph.agents.guidance import ResolvedGuidance, tool_of
from pgraph.core.episode import Situation
from pgraph.graph.neighbourhood import Route


@dataclass(frozen=True)
class OptionsGuidance(ResolvedGuidance):
    @property
    def key(self) -> str:
        return f"options:{self.graph.digest}"

    async def _at_fork(self, situation: Situation, node: str, routes: list[Route]) -> str:
        by_tool: dict[str, list[Route]] = {}
        for route in routes:
            by_tool.setdefault(tool_of(route), []).append(route)
        return PROMPTS.render(
            "options", steps=[self._state(ways, situation.episode.facts) for ways in by_tool.values()]
        )


def without_guide(adviser: Adviser) -> Adviser:
    if isinstance(adviser, DetourGuidance):
        return replace(adviser, afterwards=without_guide(adviser.afterwards))
    return OptionsGuidance(adviser.graph) if isinstance(adviser, ResolvedGuidance) else adviser
