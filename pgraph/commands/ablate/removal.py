"""A graph with parts taken out, and what that does to its paths."""

from collections import defaultdict
from collections.abc import Collection

from pgraph.graph.checks import reachable
from pgraph.graph.edits import reassembled
from pgraph.graph.schema import Graph


def without(graph: Graph, numbers: Collection[int], nodes: Collection[str] = ()) -> Graph:
    """Less the edges with these numbers, from 1, and these nodes. Its ends are still the same nodes."""
    edges = [edge for number, edge in enumerate(graph.all_edges, 1) if number not in numbers]
    left = [node for node in graph.all_nodes if node.id not in nodes]
    smaller = reassembled(graph, left, edges)
    if not _ends(smaller) <= (ends := _ends(graph)):
        # Where no end is marked, a node that lost its last edge would pass for one.
        smaller = reassembled(graph, (node.model_copy(update={"terminal": node.id in ends}) for node in left), edges)
    handled = {handler.procedure for routine in smaller.routines.values() for handler in routine.handlers}
    procedures = {
        name: each if each.nodes else graph.procedures[name]
        for name, each in smaller.procedures.items()
        if each.nodes or name in handled
    }
    return smaller.replace(procedures=procedures)


def _ends(graph: Graph) -> set[str]:
    return {name for routine in graph.routines.values() for name in routine.ends}


def cut_off(graph: Graph, smaller: Graph) -> list[str]:
    """The nodes that the start no longer reaches."""
    return sorted(reachable(graph) - reachable(smaller))


def stranded(graph: Graph, smaller: Graph) -> list[str]:
    """The nodes that the start still reaches, but that have lost every way to an end."""
    return sorted((_leading_to_an_end(graph) - _leading_to_an_end(smaller)) & reachable(smaller))


def _leading_to_an_end(graph: Graph) -> set[str]:
    """Error edges do not count, since a call that works cannot take them."""
    sources = defaultdict(set)
    for edge in graph.all_edges:
        if not edge.on_error:
            sources[edge.target].add(edge.source)
    found, frontier = set[str](), _ends(graph)
    while frontier:
        found |= frontier
        frontier = {source for target in frontier for source in sources[target]} - found
    return found
