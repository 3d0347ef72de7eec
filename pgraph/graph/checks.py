"""Structural checks. Errors make a graph unusable; warnings never block."""

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from pgraph.documents.schema import Place
from pgraph.errors import suggestion
from pgraph.graph.forks import fork_problems
from pgraph.graph.places import expressions, reads, texts
from pgraph.graph.references import reference_errors
from pgraph.graph.schema import QUOTED, Graph, Routine

MAX_ERRORS = 20


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning"]
    message: str
    place: Place = ()
    """Such as ("edges", 3, "target")."""


def reachable(graph: Graph, origins: Collection[str] | None = None) -> set[str]:
    """From these nodes, or else from the start, by edges and into the procedures that nodes and handlers run."""

    def following(name: str) -> Iterator[str]:
        yield from (edge.target for edge in graph.edges_from(name))
        if node := graph.by_id.get(name):
            handlers = graph.routines[node.routine].handlers if node.tool or node.run else ()
            runs = (node.procedure, *(handler.procedure for handler in handlers))
            yield from (graph.routines[each].start for each in runs if each and each in graph.procedures)

    reached, frontier = set[str](), {graph.start} if origins is None else set(origins)
    while frontier:
        reached |= frontier
        frontier = {target for source in frontier for target in following(source)} - reached
    return reached


def errors(graph: Graph, tools: Collection[str] | None = None) -> list[Finding]:
    """What makes the graph unusable. Tool names are checked when `tools` is given."""
    return list(islice(_part_errors(graph, tools), MAX_ERRORS)) or list(islice(_endless(graph), MAX_ERRORS))


def _endless(graph: Graph) -> Iterator[Finding]:
    for routine in graph.routines.values():
        if not routine.ends & reachable(graph, [routine.start]):
            ends = ", ".join(sorted(routine.ends)) or "there is none: add End, or mark a node `terminal: true`"
            yield Finding("error", f"No path leads from {routine.start!r} to an end ({ends}).", _start_place(routine))


def _start_place(routine: Routine) -> Place:
    return routine.place or ("start",)


def _routine_errors(graph: Graph, routine: Routine, tools: Collection[str] | None) -> Iterator[Finding]:
    def unknown_node(name: str, place: Place, subject: str) -> Finding:
        return Finding("error", f"{subject} {name!r}, which is no node.{suggestion(name, routine.by_id)}", place)

    if routine.start not in routine.by_id:
        subject = f"The procedure {routine.name!r} starts at" if routine.name else "The graph's `start` is"
        yield unknown_node(routine.start, _start_place(routine), subject)
    seen = set()
    for index, node in enumerate(routine.nodes):
        place = (*routine.place, "nodes", index)
        if node.id in seen:
            yield Finding("error", f"The node {node.id!r} exists already.", place)
        seen.add(node.id)
        if not routine.name and "/" in node.id and node.id.partition("/")[0] in graph.procedures:
            yield Finding("error", f"{node.id!r} is the full name of a procedure's node. Give it another id.", place)
        if tools is not None and node.tool and node.tool not in tools:
            message = f"The node {node.id!r} calls {node.tool!r}, which is no tool."
            hint = " To run that procedure, write `run`." if node.tool in graph.procedures else ""
            yield Finding("error", message + (hint or suggestion(node.tool, tools)), (*place, "action"))
    for index, edge in enumerate(routine.edges):
        for end, name in (("source", edge.source), ("target", edge.target)):
            if name not in routine.by_id:
                subject = f"The edge {edge.source} -> {edge.target} names"
                yield unknown_node(name, (*routine.place, "edges", index, end), subject)


def _part_errors(graph: Graph, tools: Collection[str] | None) -> Iterator[Finding]:
    for routine in graph.routines.values():
        yield from _routine_errors(graph, routine, tools)
    yield from (Finding("error", message, place) for message, place in reference_errors(graph))
    for site in expressions(graph):
        if site.role == "condition" and isinstance(site.expression.tree, ast.Tuple):
            advice = "Write a number with no comma, and join tests with `and`."
            yield Finding("error", f"`{site.expression.text}` is a pair, and so always true. {advice}", site.place)
    for index, rule in enumerate(graph.preconditions):
        if tools is not None and rule.tool not in tools:
            message = f"A precondition is for {rule.tool!r}, which is no tool.{suggestion(rule.tool, tools)}"
            yield Finding("error", message, ("preconditions", index, "tool"))


def warnings(graph: Graph) -> Iterator[Finding]:
    """Likely mistakes in a graph that has no errors."""
    for routine in graph.routines.values():
        yield from _node_warnings(graph, routine)
    yield from (Finding("warning", message, place) for message, place in fork_problems(graph))
    for kind, name in unused_names(graph):
        yield Finding("warning", f"Nothing uses the {kind} {name!r}. Use it, or delete it.", (f"{kind}s", name))


def _node_warnings(graph: Graph, routine: Routine) -> Iterator[Finding]:
    import networkx as nx  # slow to load, and most commands only look for errors

    network: nx.DiGraph[str] = nx.DiGraph()
    network.add_nodes_from(routine.by_id)
    network.add_edges_from((edge.source, edge.target) for edge in routine.edges if edge.source not in routine.ends)
    reached = nx.descendants(network, routine.start) | {routine.start}
    traps = {name: group for group in nx.attracting_components(network) for name in group}
    for index, node in enumerate(routine.nodes):
        leads_on, place, problem = graph.edges_from(node.id), (*routine.place, "nodes", index), ""
        if node.id not in reached:
            problem = f"cannot be reached from {routine.start!r}"
        elif node.id in routine.ends:
            problem = "is an end, so its edges are never followed" if leads_on else ""
        elif trap := traps.get(node.id):
            members = ", ".join(sorted(trap)[:8]) + ", ..." * (len(trap) > 8)
            problem = f"is in a loop with no exit ({members})" if leads_on else "is a dead end"
            trap.clear()  # one warning for each loop
        if problem:
            yield Finding("warning", f"The node {node.id!r} {problem}.", place)
        if node.auto and not (node.tool or node.run) and node.id not in routine.ends:
            yield Finding("warning", f"The node {node.id!r} is `auto`, but calls no tool.", (*place, "auto"))


def unused_names(graph: Graph) -> Iterator[tuple[str, str]]:
    """Each after its kind."""
    if not graph.has_names:
        return
    read = [reads(graph, site.expression) for site in expressions(graph) if site.role != "term"]
    quoted = {name for text, _ in texts(graph) for _, name in QUOTED.findall(text)}
    routines = graph.routines.values()
    used = {
        "parameter": quoted.union(*(each.parameters for each in read)),
        "term": set[str]().union(*(each.terms for each in read)),
        "procedure": {node.procedure for node in graph.all_nodes} | {h.procedure for r in routines for h in r.handlers},
    }
    for kind, names in used.items():
        yield from ((kind, name) for name in getattr(graph, f"{kind}s") if name not in names)
