"""A graph with parts taken out, and what that does to its paths."""

from collections.abc import Collection

from pgraph.graph.checks import reachable
from pgraph.graph.schema import Graph


def without(graph: Graph, numbers: Collection[int], nodes: Collection[str] = ()) -> Graph:
    """Less the edges with these numbers, from 1, and these nodes. Its ends are still the same nodes."""
    edges = tuple(edge for number, edge in enumerate(graph.edges, 1) if number not in numbers)
    smaller = graph.replace(nodes=tuple(node for node in graph.nodes if node.id not in nodes), edges=edges)
    if smaller.ends <= graph.ends:
        return smaller
    # Where no end is marked, a node that lost its last edge would pass for one.
    marked = (node.model_copy(update={"terminal": node.id in graph.ends}) for node in smaller.nodes)
    return smaller.replace(nodes=tuple(marked))


def cut_off(graph: Graph, smaller: Graph) -> list[str]:
    """The nodes that the start no longer reaches."""
    return sorted(reachable(graph) - reachable(smaller))


def stranded(graph: Graph, smaller: Graph) -> list[str]:
    """The nodes that the start still reaches, but that have lost every way to an end."""
    return sorted((_leading_to_an_end(graph) - _leading_to_an_end(smaller)) & reachable(smaller))


def _leading_to_an_end(graph: Graph) -> set[str]:
    """Error edges do not count, since a call that works cannot take them."""
    onward = (edge for edge in graph.edges if not edge.on_error)
    backwards = tuple(edge.model_copy(update={"source": edge.target, "target": edge.source}) for edge in onward)
    return reachable(graph.replace(edges=backwards), graph.ends)
