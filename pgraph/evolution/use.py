"""How a graph will be used, and so what it may hold and what its refiner is told."""

from collections.abc import Iterator
from dataclasses import dataclass

from pgraph.core.language import language
from pgraph.core.prompts import Prompts
from pgraph.graph.schema import Graph, Node
from pgraph.runtime.mode import mode_named

PROMPTS = Prompts("pgraph.evolution")


@dataclass(frozen=True)
class GraphUse:
    mode: str = "advised"
    solver: str | None = "a language model"
    """Its name, or None if the graph runs with no model."""
    automates: bool = True
    """Whether an automatic step takes the solver's place. If not, it is only advice."""
    advice_only: bool = False
    """Whether the graph may have no automatic step and no precondition."""
    max_steps: int | None = None

    @property
    def language(self) -> str:
        return language(self.advice_only)

    def wording(self, plain: bool = False) -> str:
        """How the graph is run. The `plain` one is for a model that is not taught the whole language."""
        return PROMPTS.render("use", run=self, own_wording=mode_named(self.mode).wording, plain=plain)

    def allowed_part(self, graph: Graph) -> Graph:
        if not self.advice_only:
            return graph
        procedures = {n: p.model_copy(update={"nodes": _advised(p.nodes)}) for n, p in graph.procedures.items()}
        return graph.replace(nodes=_advised(graph.nodes), procedures=procedures, preconditions=())

    def faults(self, graph: Graph) -> Iterator[str]:
        if not self.advice_only:
            return
        if automatic := [node.id for node in graph.all_nodes if node.auto]:
            yield f"This run is for advice alone, so no node may have `auto`, as {automatic[0]!r} has."
        if graph.preconditions:
            yield "This run is for advice alone, so it may have no preconditions."


def _advised(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
    return tuple(node.model_copy(update={"auto": False}) for node in nodes)
