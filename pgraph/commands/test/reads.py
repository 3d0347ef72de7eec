"""Which expressions a graph evaluates, and which facts they read."""

from collections.abc import Iterable, Iterator

from pgraph.graph.actions import inputs_given
from pgraph.graph.expressions import Expression
from pgraph.graph.probes import spelt_out
from pgraph.graph.schema import Graph, Node, Precondition


def expressions_at(graph: Graph, node_ids: Iterable[str]) -> list[Expression]:
    """Those that decide the way on from these nodes, with their terms and parameters spelt out."""
    texts = (text for name in dict.fromkeys(node_ids) for text in _texts(graph, graph.by_id[name]))
    return [spelt_out(graph, text) for text in dict.fromkeys(texts) if text]


def _texts(graph: Graph, node: Node) -> Iterator[str]:
    yield from (rule.when for rule in graph.preconditions if rule.tool == node.tool)
    yield from (source.text for _, source in inputs_at(graph, node))
    yield from (handler.when for handler in graph.routines[node.routine].handlers if node.tool or node.run)
    yield from node.set.values()
    yield from (edge.when for edge in graph.edges_from(node.id))


def inputs_at(graph: Graph, node: Node) -> list[tuple[str, Expression]]:
    """What the node gives to the procedure that it runs."""
    return list(inputs_given(node.run, graph.procedures[node.procedure].inputs).items()) if node.procedure else []


def computed_names(graph: Graph) -> set[str]:
    """An input that is given the fact of its own name is still that fact."""
    inputs = (name for node in graph.all_nodes for name, source in inputs_at(graph, node) if source.text != name)
    return {*inputs, *(name for node in graph.all_nodes for name in node.set)}


def root(fact: str) -> str:
    """`order` for `order.total`."""
    return fact.partition(".")[0]


def arguments_read(graph: Graph, rule: Precondition) -> list[str]:
    """As `arguments.amount`, or as `arguments` where it reads them whole."""
    return sorted(name for name in spelt_out(graph, rule.when).facts if root(name) == "arguments")
