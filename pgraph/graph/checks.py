"""Structural checks. Errors make a graph unusable; warnings never block."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pgraph.documents.schema import Place
from pgraph.errors import suggestion
from pgraph.graph.expressions import expression
from pgraph.graph.forks import fork_problems
from pgraph.graph.references import reference_errors
from pgraph.graph.schema import Graph

MAX_ERRORS = 20


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning"]
    message: str
    place: Place = ()
    """Such as ("edges", 3, "target")."""


def reachable(graph: Graph, origins: Collection[str] | None = None) -> set[str]:
    """From these nodes, or else from the start."""
    reached, frontier = set[str](), {graph.start} if origins is None else set(origins)
    while frontier:
        reached |= frontier
        frontier = {edge.target for source in frontier for edge in graph.edges_from(source)} - reached
    return reached


def errors(graph: Graph, tools: Collection[str] | None = None) -> list[Finding]:
    """What makes the graph unusable. Tool names are checked when `tools` is given."""
    found = list(islice(_part_errors(graph, tools), MAX_ERRORS))
    if not found and not graph.ends & reachable(graph):
        ends = ", ".join(sorted(graph.ends)) or "there is none: add End, or mark a node `terminal: true`"
        return [Finding("error", f"No path leads from {graph.start!r} to an end ({ends}).", ("start",))]
    return found


def _part_errors(graph: Graph, tools: Collection[str] | None) -> Iterator[Finding]:
    def unknown_node(name: str, place: Place, subject: str) -> Finding:
        return Finding("error", f"{subject} {name!r}, which is no node.{suggestion(name, graph.by_id)}", place)

    if graph.start not in graph.by_id:
        yield unknown_node(graph.start, ("start",), "The graph's `start` is")
    seen = set()
    for index, node in enumerate(graph.nodes):
        if node.id in seen:
            yield Finding("error", f"The node {node.id!r} exists already.", ("nodes", index))
        seen.add(node.id)
        if tools is not None and node.tool and node.tool not in tools:
            message = f"The node {node.id!r} calls {node.tool!r}, which is no tool."
            yield Finding("error", message + suggestion(node.tool, tools), ("nodes", index, "action"))
    for index, edge in enumerate(graph.edges):
        for end, name in (("source", edge.source), ("target", edge.target)):
            if name not in graph.by_id:
                yield unknown_node(name, ("edges", index, end), f"The edge {edge.source} -> {edge.target} names")
    yield from (Finding("error", message, place) for message, place in reference_errors(graph))
    for text, place in graph.conditions():
        if isinstance(expression(text).tree, ast.Tuple):
            message = (
                f"`{text}` is a pair, and so always true. Write a number with no comma, and join tests with `and`."
            )
            yield Finding("error", message, place)
    for index, rule in enumerate(graph.preconditions):
        if tools is not None and rule.tool not in tools:
            message = f"A precondition is for {rule.tool!r}, which is no tool.{suggestion(rule.tool, tools)}"
            yield Finding("error", message, ("preconditions", index, "tool"))


def warnings(graph: Graph) -> Iterator[Finding]:
    """Likely mistakes in a graph that has no errors."""
    yield from _node_warnings(graph)
    for index, node in enumerate(graph.nodes):
        if node.auto and not node.tool and node.id not in graph.ends:
            yield Finding("warning", f"The node {node.id!r} is `auto`, but calls no tool.", ("nodes", index, "auto"))
    yield from (Finding("warning", message, place) for message, place in fork_problems(graph))


def _node_warnings(graph: Graph) -> Iterator[Finding]:
    import networkx as nx  # slow to load, and most commands only look for errors

    network: nx.DiGraph[str] = nx.DiGraph()
    network.add_nodes_from(graph.by_id)
    network.add_edges_from((edge.source, edge.target) for edge in graph.edges if edge.source not in graph.ends)
    reached = nx.descendants(network, graph.start) | {graph.start}
    traps = {name: group for group in nx.attracting_components(network) for name in group}
    for index, node in enumerate(graph.nodes):
        leads_on = graph.edges_from(node.id)
        if node.id not in reached:
            problem = f"cannot be reached from {graph.start!r}"
        elif node.id in graph.ends:
            problem = "is an end, so its edges are never followed" if leads_on else ""
        elif trap := traps.get(node.id):
            members = ", ".join(sorted(trap)[:8]) + ", ..." * (len(trap) > 8)
            problem = f"is in a loop with no exit ({members})" if leads_on else "is a dead end"
            trap.clear()  # one warning for each loop
        else:
            continue
        if problem:
            yield Finding("warning", f"The node {node.id!r} {problem}.", ("nodes", index))
