"""The edges that stand between an agent and a write. That one was taken does not show that its danger ever arose."""

from collections.abc import Collection
from itertools import takewhile

from pgraph.commands.ablate.subject import Subject
from pgraph.core.tools.tool import FINISH
from pgraph.envs.toolboxes import all_tools
from pgraph.graph.checks import reachable
from pgraph.graph.edits import reassembled
from pgraph.graph.schema import Edge, Graph


def safeguards(subject: Subject) -> dict[int, str]:
    """What makes each one a safeguard, by its number."""
    graph, experiment = subject.graph, subject.experiment
    tools = all_tools(experiment.env, experiment.splits)
    reads = {None, FINISH, *(name for name, tool in tools.items() if tool.declared.effect == "read")}
    writes = {node.id for node in graph.all_nodes if node.tool not in reads}
    to_next_call = reassembled(graph, edges=(edge for edge in graph.all_edges if not graph.by_id[edge.source].tool))
    found = {}
    for number, edge in enumerate(graph.all_edges, 1):
        if (edge.condition or edge.pitfalls) and writes & reachable(to_next_call, [edge.target]):
            found[number] = "has a condition or a pitfall before a write"
        elif edge.when and writes & reachable(graph, _outranked(graph, edge, number)):
            found[number] = "has a `when` that turns tasks away from a write"
        elif edge.when and writes & _after_its_outputs(graph, edge):
            found[number] = "has a `when` that decides an output which comes before a write"
    return found


def _after_its_outputs(graph: Graph, edge: Edge) -> set[str]:
    """What follows the nodes that run the edge's procedure, and those that run theirs."""
    routines, after = [graph.by_id[edge.source].routine], set[str]()
    for routine in routines:
        if routine and graph.routines[routine].outputs:
            runners = [node for node in graph.all_nodes if node.procedure == routine]
            after |= reachable(graph, [each.target for node in runners for each in graph.edges_from(node.id)])
            routines += {node.routine for node in runners}.difference(routines)
    return after


def _outranked(graph: Graph, edge: Edge, number: int) -> Collection[str]:
    """Where its tasks could go instead: along its source's later edges, unless one with the same `when` comes first."""
    later = (each for each in graph.all_edges[number:] if (each.source, each.on_error) == (edge.source, edge.on_error))
    return {each.target for each in takewhile(lambda each: each.when != edge.when, later)} - {edge.target}
