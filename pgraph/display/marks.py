"""Two graphs laid over each other, with each part marked by what happened to it."""

from collections.abc import Iterator, Sequence
from typing import Generic, Literal, NamedTuple

from pgraph.display.reading import Reading, Way
from pgraph.graph.changes import Part, paired
from pgraph.graph.schema import Edge, Graph, Node, Precondition

Change = Literal["kept", "added", "removed", "reworded"]


class Marked(NamedTuple, Generic[Part]):
    part: Part
    number: int
    """Its index in the new graph or, if it was removed, in the old."""
    change: Change = "kept"
    was: Part | None = None
    """What a reworded part replaces."""


class Overlay(NamedTuple):
    """Of the main graph and every procedure, under full names and with their texts filled."""

    nodes: list[Marked[Node]]
    edges: list[Marked[Edge]]
    """Node by node, in the order in which they are tried."""
    preconditions: list[Marked[Precondition]]
    starts: dict[str, str]
    """By procedure, with the main graph's under ""."""
    reading: Reading
    """Of the new graph."""

    @classmethod
    def of(cls, old: Graph, new: Graph, reading: Reading | None = None) -> "Overlay":
        nodes = list(_marked(*([graph.filled(node) for node in graph.all_nodes] for graph in (old, new))))
        edges = list(_marked(*([graph.filled(edge) for edge in graph.all_edges] for graph in (old, new))))
        sources = {name: at for at, name in enumerate(dict.fromkeys(each.part.source for each in edges))}

        def turn(each: Marked[Edge]) -> tuple[int, bool, bool, bool]:
            edge, is_removed = each.part, each.change == "removed"
            return sources[edge.source], is_removed, edge.on_error, not is_removed and new.is_placeholder(edge)

        starts = {name: routine.start for name, routine in (old.routines | new.routines).items()}
        rules = list(_marked(old.preconditions, new.preconditions))
        return cls(nodes, sorted(edges, key=turn), rules, starts, reading or Reading(new))

    def within(self, routine: str) -> tuple[dict[int, Marked[Node]], dict[int, Marked[Edge]]]:
        """Its nodes and edges, by their index here."""
        nodes = {at: each for at, each in enumerate(self.nodes) if each.part.routine == routine}
        names = {each.part.id for each in nodes.values()}
        return nodes, {at: each for at, each in enumerate(self.edges) if each.part.source in names}

    def way_of(self, edge: Marked[Edge]) -> Way | None:
        return None if edge.change == "removed" else self.reading.ways.get(edge.number)

    def rank_of(self, edge: Marked[Edge]) -> int | None:
        return way.rank if (way := self.way_of(edge)) else None

    def preconditions_of(self, node: Node) -> list[Marked[Precondition]]:
        return [each for each in self.preconditions if each.part.tool == node.tool]


def _marked(old: Sequence[Part], new: Sequence[Part]) -> Iterator[Marked[Part]]:
    for was, now in paired(old, new):
        if was is not None and now is not None:
            yield Marked(new[now], now) if old[was] == new[now] else Marked(new[now], now, "reworded", old[was])
        elif now is not None:
            yield Marked(new[now], now, "added")
        elif was is not None:
            yield Marked(old[was], was, "removed")
