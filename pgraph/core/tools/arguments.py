"""Whether a graph's actions fit the parameters of their tools."""

from collections.abc import Iterator, Mapping

from pgraph.core.tools.tool import ToolSpec
from pgraph.errors import suggestion
from pgraph.graph.actions import by_parameter
from pgraph.graph.checks import Finding
from pgraph.graph.schema import Graph


def argument_errors(graph: Graph, tools: Mapping[str, ToolSpec]) -> Iterator[Finding]:
    placed = ((node, (*r.place, "nodes", i)) for r in graph.routines.values() for i, node in enumerate(r.nodes))
    for node, place in placed:
        if node.action and node.tool and node.tool in tools:
            spec = tools[node.tool]
            parameters = spec.parameters.get("properties", {})
            try:
                if unknown := [name for name in by_parameter(node.action, list(parameters)) if name not in parameters]:
                    raise ValueError(f"{spec.signature} has no {unknown[0]!r}.{suggestion(unknown[0], parameters)}")
            except ValueError as error:
                yield Finding("error", f"At the node {node.id!r}, {error}", (*place, "action"))
