"""What refuses a candidate before it costs a validation."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pgraph.core.episode import Episode
from pgraph.core.task import Task
from pgraph.core.text import clip
from pgraph.core.tools.arguments import argument_errors
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution import repairs
from pgraph.evolution.history import Decision, Round
from pgraph.evolution.leaks import LeakDetector
from pgraph.evolution.use import GraphUse
from pgraph.graph import checks
from pgraph.graph.edits import Edits
from pgraph.graph.schema import END, Graph

_MOST_FAULTS = 8
"""A refiner is told of several at once, since each correction costs a reply."""


class Objection(NamedTuple):
    decision: Decision
    reason: str


@dataclass
class Vetting:
    """Refuses a graph that could not be run."""

    tools: Mapping[str, ToolSpec]
    use: GraphUse

    def learn(self, tasks: Sequence[Task], episodes: Sequence[Episode]) -> None:
        """These were shown to the refiner."""

    def repaired(self, candidate: Graph) -> Graph:
        """The graph that is checked and run in the place of the one that the edits made."""
        return candidate

    def objection(self, graph: Graph, parent: Graph, edits: Edits, rounds: Sequence[Round] = ()) -> Objection | None:
        faults = " ".join(islice(self._refusals(graph, parent, edits), _MOST_FAULTS))
        return Objection("invalid", faults) if faults else None

    def faults(self, graph: Graph, parent: Graph) -> Iterator[str]:
        """Those that keep it from being tried at all."""
        errors = checks.errors(graph, self.tools)
        yield from (error.message for error in errors)
        if not errors:
            yield from self._lost_ends(graph, parent)
        yield from self.use.faults(graph)

    def _refusals(self, graph: Graph, parent: Graph, edits: Edits) -> Iterator[str]:
        return self.faults(graph, parent)

    def _lost_ends(self, graph: Graph, parent: Graph) -> Iterator[str]:
        """With its ends deleted, a graph would pass for one whose dead ends are meant as ends."""
        if _has_marked_end(parent) and not _has_marked_end(graph):
            yield f"No path leads from {graph.start!r} to an end: every end was deleted."


@dataclass
class PaperVetting(Vetting):
    """The published checks: every edge joins two nodes, and every node leads to one that no edge leaves."""

    cycles: bool = True

    def repaired(self, candidate: Graph) -> Graph:
        graph = candidate if self.cycles else repairs.without_cycles(candidate)
        return repairs.with_ends_marked(repairs.with_toolless_actions_as_reasoning(graph, self.tools))

    def _lost_ends(self, graph: Graph, parent: Graph) -> Iterator[str]:
        if trapped := repairs.trapped(graph):
            yield f"No path leads to a terminal node from {clip(', '.join(trapped), 300)}."


@dataclass
class FullVetting(Vetting):
    """Also refuses calls that do not fit their tool, repeats, unbounded growth and what is copied from tasks."""

    max_edits: int | None
    max_nodes: int
    max_edges: int
    leaks: LeakDetector

    def learn(self, tasks: Sequence[Task], episodes: Sequence[Episode]) -> None:
        self.leaks.learn(tasks, episodes)

    def objection(self, graph: Graph, parent: Graph, edits: Edits, rounds: Sequence[Round] = ()) -> Objection | None:
        if objection := super().objection(graph, parent, edits):
            return objection
        if (essence := _essence(graph)) == _essence(parent):
            return Objection("duplicate", "The edits change nothing." if edits.count else "No edit was proposed.")
        # The same change may be worth another try once the graph around it has changed.
        for past in rounds:
            is_judged = past.parent == parent.digest and past.decision in ("accepted", "rejected")
            if is_judged and past.edits and _essence(past.edits.apply(parent)) == essence:
                return Objection("duplicate", f"The same edits were tried in round {past.number}. Propose others.")
        return None

    def faults(self, graph: Graph, parent: Graph) -> Iterator[str]:
        yield from super().faults(graph, parent)
        inherited = {error.message for error in argument_errors(parent, self.tools)}
        yield from (error.message for error in argument_errors(graph, self.tools) if error.message not in inherited)
        for what, count, most in [
            ("nodes", len(graph.all_nodes), max(self.max_nodes, len(parent.all_nodes))),
            ("edges", len(graph.all_edges), max(self.max_edges, len(parent.all_edges))),
        ]:
            if count > most:
                yield f"{count} {what} are over the limit of {most}."

    def _refusals(self, graph: Graph, parent: Graph, edits: Edits) -> Iterator[str]:
        yield from self.faults(graph, parent)
        if self.max_edits and edits.count > self.max_edits:
            yield f"{edits.count} edits are over the limit of {self.max_edits}."
        if copied := [repr(clip(text, 120)) for text in self.leaks.find(graph, parent)[:_MOST_FAULTS]]:
            yield f"{', and '.join(copied)} is copied from a training task. Write a procedure for any task."


def _has_marked_end(graph: Graph) -> bool:
    return any(node.terminal or node.id == END for node in graph.nodes)


def _essence(graph: Graph) -> Hashable:
    """Equal for two graphs that differ only in an order that decides nothing."""
    forks = ((name, *((edge.when, edge.target) for edge in graph.edges_from(name))) for name in graph.by_id)
    return graph.start, graph.parts, frozenset(forks), tuple(each.handlers for each in graph.routines.values())
