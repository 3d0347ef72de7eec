"""Advice with no guide model: a fork is stated as plain options."""

from dataclasses import dataclass, replace

from pgraph.agents.advice import Adviser
from pgraph.agents.detour import DetourAdviser
from pgraph.agents.guidance import ResolvedAdviser
from pgraph.agents.tracker import Tracker
from pgraph.agents.wording import options
from pgraph.core.episode import Situation
from pgraph.graph.neighbourhood import Route


@dataclass(frozen=True)
class OptionsAdviser(ResolvedAdviser):
    @property
    def key(self) -> str:
        return f"options:{self.graph.digest}"

    async def _at_fork(self, situation: Situation, tracker: Tracker, routes: list[Route]) -> str:
        return options(routes, situation, self.profile)


def without_guide(adviser: Adviser) -> Adviser:
    if isinstance(adviser, DetourAdviser):
        return replace(adviser, afterwards=without_guide(adviser.afterwards))
    return OptionsAdviser(adviser.graph) if isinstance(adviser, ResolvedAdviser) else adviser
