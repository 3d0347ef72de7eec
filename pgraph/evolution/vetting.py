"""What refuses a candidate before it costs a rollout."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from pgraph.core.text import clip
from pgraph.core.tools.arguments import argument_errors
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution import repairs
from pgraph.evolution.history import Decision
from pgraph.evolution.leaks import LeakDetector
from pgraph.evolution.parts import Evidence
from pgraph.graph import checks
from pgraph.graph.edits import Edits
from pgraph.graph.schema import END, Graph

_MOST_FAULTS = 8
"""A refiner is told of several at once, since each correction costs a reply."""


class Objection(NamedTuple):
    decision: Decision
    reason: str


@dataclass
class StructuralVetting:
    """Refuses a graph that could not be run."""

    tools: Mapping[str, ToolSpec]
    advice_only: bool = field(default=False, kw_only=True)

    def repaired(self, candidate: Graph) -> Graph:
        """The graph that is checked and run in the place of the one that the edits made."""
        return candidate

    def object_to(self, edits: Edits, candidate: Graph, evidence: Evidence, is_draft: bool = False) -> Objection | None:
        if faults := list(islice(self._faults(edits, candidate, evidence), _MOST_FAULTS)):
            return Objection("invalid", " ".join(faults))
        return None

    def _faults(self, edits: Edits, candidate: Graph, evidence: Evidence) -> Iterator[str]:
        yield from self._graph_faults(candidate, evidence.graph)
        if self.advice_only:
            new = candidate.parts - evidence.graph.parts
            if automatic := [node.id for node in candidate.nodes if node.auto and node in new]:
                yield f"This run is for advice alone, so no node may have `auto`, as {automatic[0]!r} has."
            if new.intersection(candidate.preconditions):
                yield "This run is for advice alone, so it may have no preconditions."

    def _graph_faults(self, candidate: Graph, parent: Graph) -> Iterator[str]:
        errors = checks.errors(candidate, self.tools)
        yield from (error.message for error in errors)
        # With its ends deleted, a graph would pass for one whose dead ends are meant as ends.
        if not errors and _has_marked_end(parent) and not _has_marked_end(candidate):
            yield f"No path leads from {candidate.start!r} to an end: every end was deleted."


@dataclass
class PaperVetting(StructuralVetting):
    """The published checks: every edge joins two nodes, and every node leads to one that no edge leaves."""

    cycles: bool = True

    def repaired(self, candidate: Graph) -> Graph:
        graph = candidate if self.cycles else repairs.without_cycles(candidate)
        return repairs.with_ends_marked(repairs.with_toolless_actions_as_reasoning(graph, self.tools))

    def _graph_faults(self, candidate: Graph, parent: Graph) -> Iterator[str]:
        yield from (error.message for error in checks.errors(candidate, self.tools))
        if trapped := repairs.trapped(candidate):
            yield f"No path leads to a terminal node from {clip(', '.join(trapped), 300)}."


@dataclass
class FullVetting(StructuralVetting):
    """Also refuses calls that do not fit their tool, repeats, unbounded growth and what is copied from tasks."""

    max_edits: int | None
    max_nodes: int
    max_edges: int
    leaks: LeakDetector
    _tried: dict[Hashable, int] = field(default_factory=dict)

    def object_to(self, edits: Edits, candidate: Graph, evidence: Evidence, is_draft: bool = False) -> Objection | None:
        self.leaks.learn(evidence.tasks, evidence.episodes)
        if objection := super().object_to(edits, candidate, evidence):
            return objection
        change = _essence(evidence.graph), _essence(candidate)
        if change[0] == change[1]:
            return Objection("duplicate", "The edits change nothing." if edits.count else "No edit was proposed.")
        # The same change may be worth another try once the graph around it has changed.
        # A draft is not remembered: it may yet be revised, and so never judged.
        look_up = self._tried.get if is_draft else self._tried.setdefault
        first = look_up(change, evidence.number)
        if first != evidence.number:
            return Objection("duplicate", f"The same edits were tried in round {first}. Propose something else.")
        return None

    def _faults(self, edits: Edits, candidate: Graph, evidence: Evidence) -> Iterator[str]:
        parent = evidence.graph
        yield from super()._faults(edits, candidate, evidence)
        inherited = {error.message for error in argument_errors(parent, self.tools)}
        yield from (error.message for error in argument_errors(candidate, self.tools) if error.message not in inherited)
        for what, count, most in [
            ("edits", edits.count, self.max_edits or edits.count),
            ("nodes", len(candidate.nodes), max(self.max_nodes, len(parent.nodes))),
            ("edges", len(candidate.edges), max(self.max_edges, len(parent.edges))),
        ]:
            if count > most:
                yield f"{count} {what} are over the limit of {most}."
        if copied := [repr(clip(text, 120)) for text in self.leaks.find(candidate, parent)[:_MOST_FAULTS]]:
            yield f"{', and '.join(copied)} is copied from a training task. Write a procedure for any task."


def _has_marked_end(graph: Graph) -> bool:
    return any(node.terminal or node.id == END for node in graph.nodes)


def _essence(graph: Graph) -> Hashable:
    """Equal for two graphs that differ only in an order that decides nothing."""
    forks = ((name, *((edge.when, edge.target) for edge in graph.edges_from(name))) for name in graph.by_id)
    return graph.start, graph.parts, frozenset(forks)
