"""What the published method does to a candidate between its edits and its checks."""

from collections.abc import Collection

from pgraph.graph import checks
from pgraph.graph.schema import Graph, Node


def without_cycles(graph: Graph) -> Graph:
    """Less the edges that close a cycle, in a depth-first search that begins at the start."""
    closing: set[tuple[str, str]] = set()
    done: set[str] = set()
    for root in (graph.start, *graph.by_id):
        path = {} if root in done else {root: iter(graph.edges_from(root))}
        while path:
            edge = next(path[next(reversed(path))], None)
            if edge is None:
                done.add(path.popitem()[0])
            elif edge.target in path:
                closing.add((edge.source, edge.target))
            elif edge.target not in done:
                path[edge.target] = iter(graph.edges_from(edge.target))
    return graph.replace(edges=tuple(edge for edge in graph.edges if (edge.source, edge.target) not in closing))


def with_toolless_actions_as_reasoning(graph: Graph, tools: Collection[str]) -> Graph:
    """The published checks let an action that is no tool pass. Like a reasoning step, it never matches a call."""
    toolless = {node.id for node in graph.nodes if node.tool and node.tool not in tools and not node.action}
    return _with(graph, toolless, type="REASONING")


def with_ends_marked(graph: Graph) -> Graph:
    """The published method ends wherever no edge leaves, and a graph file has to say so unless it reaches an end."""
    graph = _with(graph, {edge.source for edge in graph.edges}, terminal=False)
    reached = checks.reachable(graph)
    return graph if graph.ends & reached else _with(graph, _sinks(graph) & reached, terminal=True)


def trapped(graph: Graph) -> list[str]:
    """The nodes from which no path leads to a node that no edge leaves."""
    sinks = _sinks(graph)
    return [name for name in graph.by_id if sinks.isdisjoint(checks.reachable(graph, [name]))]


def _sinks(graph: Graph) -> set[str]:
    return {name for name in graph.by_id if not graph.edges_from(name)}


def _with(graph: Graph, names: Collection[str], **changes: object) -> Graph:
    # Built anew, since a copy would carry over the node's cached tool.
    nodes = (
        Node(**{name: getattr(node, name) for name in Node.model_fields} | changes) if node.id in names else node
        for node in graph.nodes
    )
    return graph.replace(nodes=tuple(nodes))
