"""The paper's ablations of guidance: the whole graph or the local two hops, shown raw or put into words by a guide."""

from dataclasses import dataclass

from pgraph.agents.guidance import PaperAdviser, nodes_of
from pgraph.commands.bench.baselines import PROMPTS
from pgraph.core.episode import Situation
from pgraph.graph.neighbourhood import two_hops


@dataclass(frozen=True)
class AblatedAdviser(PaperAdviser):
    """No `when` is resolved, and a step that matches no node gets the whole graph, as published."""

    local: bool
    generated: bool

    @property
    def key(self) -> str:
        return f"ablation:{self.local}:{self.generated}:{self.graph.digest}:{PROMPTS.digest()}"

    async def _text(self, situation: Situation, node: str | None) -> str:
        if self.generated:
            return await self._generated(situation, node, self.local)
        edges = two_hops(self.graph, node) if node and self.local else self.graph.edges
        return PROMPTS.render("raw", node=node, nodes=nodes_of(self.graph, edges), edges=edges)
