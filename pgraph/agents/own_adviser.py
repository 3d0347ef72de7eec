"""A user's adviser, bound to one graph."""

from copy import copy
from typing import Any, cast

from pgraph.agents.advice import Advice, Adviser, advice_from
from pgraph.core.episode import Situation, Step
from pgraph.core.loops import finished
from pgraph.core.plugins import blamed
from pgraph.graph.schema import Graph


class OwnAdviser(Adviser):
    """Its `advise` may be plain or async, and may return text. Its code is part of the run's identity."""

    def __init__(self, adviser: Adviser, graph: Graph) -> None:
        self._adviser, self._name = copy(adviser), type(adviser).__name__
        vars(self._adviser)["graph"] = self.graph = graph

    @property
    def key(self) -> str:
        return f"own:{self._name}:{self.graph.digest}"

    @property
    def briefing(self) -> str:
        with blamed(f"{self._name}.briefing"):
            return self._adviser.briefing

    async def advise(self, situation: Situation) -> Advice:
        return await advice_from(self._adviser, situation)

    def automatic(self, situation: Situation) -> Step | None:
        with blamed(f"{self._name}.automatic"):
            return finished(self._adviser.automatic(situation))

    def vet(self, situation: Situation, step: Step) -> None:
        with blamed(f"{self._name}.vet"):
            finished(cast(Any, self._adviser).vet(situation, step))
