"""Exploration as advice: repeat the start of an episode, then suggest other steps."""

from dataclasses import dataclass

from pgraph.agents.advice import Advice, Adviser, advice_from
from pgraph.agents.tracker import Tracker
from pgraph.agents.wording import suggest
from pgraph.core.episode import Situation, Step
from pgraph.core.text import digest
from pgraph.graph.schema import Graph


@dataclass(frozen=True)
class Detour:
    kept: tuple[Step, ...]
    """The steps to repeat."""
    tools: tuple[str, ...]
    """What to suggest after them, in turn."""


@dataclass(frozen=True)
class DetourAdviser(Adviser):
    """The kept steps get the advice that they had, so their replies replay for free."""

    graph: Graph
    detour: Detour
    afterwards: Adviser

    @property
    def _script(self) -> list[str]:
        return [*(step.advice for step in self.detour.kept), *map(suggest, self.detour.tools)]

    @property
    def key(self) -> str:
        return f"{self.afterwards.key}:detour:{digest(self._script)}"

    async def advise(self, situation: Situation) -> Advice:
        script, position = self._script, len(situation.episode.steps)
        if position >= len(script):
            return await advice_from(self.afterwards, situation)
        tracker = Tracker.of(self.graph, situation)
        return Advice(script[position], tracker.node, tracker.missed)

    def automatic(self, situation: Situation) -> Step | None:
        is_suggested = len(self.detour.kept) <= len(situation.episode.steps) < len(self._script)
        return None if is_suggested else self.afterwards.automatic(situation)

    def vet(self, situation: Situation, step: Step) -> None:
        self.afterwards.vet(situation, step)
