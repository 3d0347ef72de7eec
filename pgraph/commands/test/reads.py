"""Which expressions a graph evaluates, and which facts they read."""

from collections.abc import Iterable, Iterator

from pgraph.graph.expressions import Expression, expression
from pgraph.graph.schema import Graph, Node, Precondition


def expressions_at(graph: Graph, node_ids: Iterable[str]) -> list[Expression]:
    """Those that decide the way on from these nodes: their tools' preconditions, their `set` and their edges."""
    texts = (text for name in dict.fromkeys(node_ids) for text in _texts(graph, graph.by_id[name]))
    return [expression(text) for text in dict.fromkeys(texts) if text]


def _texts(graph: Graph, node: Node) -> Iterator[str]:
    yield from (rule.when for rule in graph.preconditions if rule.tool == node.tool)
    yield from node.set.values()
    yield from (edge.when for edge in graph.edges_from(node.id))


def computed_names(graph: Graph) -> set[str]:
    return {name for node in graph.nodes for name in node.set}


def root(fact: str) -> str:
    """`order` for `order.total`."""
    return fact.partition(".")[0]


def arguments_read(rule: Precondition) -> list[str]:
    """As `arguments.amount`, or as `arguments` where it reads them whole."""
    return sorted(name for name in expression(rule.when).facts if root(name) == "arguments")
