"""A mined graph for people to read: its thresholds and loops have names, its choices are edges, and its steps words."""

import ast
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from pgraph.evolution.refiners.mining.arguments import call_text, written
from pgraph.graph.checks import unused_names
from pgraph.graph.expressions import ALWAYS, expression, syntax
from pgraph.graph.places import expressions
from pgraph.graph.probes import spelt_out
from pgraph.graph.readability.meanings import says_nothing
from pgraph.graph.readability.mechanics import is_setting
from pgraph.graph.readability.phrases import Phrases, listed, literal, spaced
from pgraph.graph.schema import Edge, Graph, Node, Parameter, Precondition, Term, braces_as_text

_NEEDS = "It needs "


def readable(mined: Graph, before: Graph) -> Graph:
    """What was there before is its author's, and stays as it is."""
    graph = mined
    for node in mined.nodes:
        if node not in before.parts and node.id != mined.start and node.tool:
            for name in written(node):
                graph = _with_fork(graph, graph.by_id[node.id], name)
    names = _Names(graph)
    edges = [e if e in before.parts else e.model_copy(update={"when": names.named(e.when)}) for e in graph.edges]
    nodes = [node if node in before.parts else _described(graph, names.in_action(node)) for node in graph.nodes]
    rules = [rule if rule in before.parts else names.in_precondition(rule) for rule in graph.preconditions]
    graph = graph.replace(nodes=nodes, edges=edges, preconditions=rules, parameters=names.parameters, terms=names.terms)
    dropped = set(unused_names(graph)) - set(unused_names(before))
    graph = graph.replace(
        parameters={name: each for name, each in graph.parameters.items() if ("parameter", name) not in dropped},
        terms={name: each for name, each in graph.terms.items() if ("term", name) not in dropped},
    )
    return _with_braces_as_text(graph, before) if graph.has_names else graph


def with_choices_in_arguments(graph: Graph) -> Graph:
    """Takes back the forks of `readable`, since mining goes from tool to tool."""
    for node_id, name in [(node.id, name) for node in graph.nodes if node.tool for name in written(node)]:
        node, fork = graph.by_id[node_id], _fork_id(node_id, name)
        options = [(edge, graph.by_id[edge.target]) for edge in graph.edges_from(fork)]
        onward = {edge.target for _, option in options for edge in graph.edges_from(option.id)}
        if len(onward) != 1 or any(list(option.set) != [f"chosen_{name}"] for _, option in options):
            continue
        *ruled, default = [(spelt_out(graph, e.when or ALWAYS).text, each.set[f"chosen_{name}"]) for e, each in options]
        chain = "".join(f"{value} if {when} else " for when, value in ruled) + default[1]
        joined, gone = _with_arguments(node, {name: chain}), {fork, *(option.id for _, option in options)}
        graph = graph.replace(
            nodes=[joined if each.id == node_id else each for each in graph.nodes if each.id not in gone],
            edges=[_led(edge, fork, min(onward)) for edge in graph.edges if edge.source not in gone],
        )
    return graph


def _with_fork(graph: Graph, node: Node, name: str) -> Graph:
    """An argument that is picked among fixed values becomes a fork before the call."""
    rules, rest = list[tuple[str, str]](), expression(written(node)[name]).tree
    while isinstance(rest, ast.IfExp) and isinstance(rest.body, ast.Constant):
        either = rest.test
        tests = either.values if isinstance(either, ast.BoolOp) and isinstance(either.op, ast.Or) else [either]
        rules += [(ast.unparse(test), ast.unparse(rest.body)) for test in tests]
        rest = rest.orelse
    fork, fact = _fork_id(node.id, name), f"chosen_{name}"
    if not rules or not isinstance(rest, ast.Constant) or fork in graph.by_id:
        return graph
    rules.append((ALWAYS, ast.unparse(rest)))
    ids = {value: f"{fork}_{n}" for n, value in enumerate(dict.fromkeys(value for _, value in rules), 1)}
    added = [Node(id=fork, type="STATE", description=f"Choose the {spaced(name)} for {spaced(node.id)}.")]
    added += [Node(id=option, type="STATE", set={fact: value}) for value, option in ids.items()]
    edges = [_led(edge, node.id, fork) for edge in graph.edges]
    edges += [Edge(source=fork, target=ids[value], when=when) for when, value in rules]
    edges += [Edge(source=option, target=node.id) for option in ids.values()]
    nodes = [_with_arguments(node, {name: fact}) if each.id == node.id else each for each in graph.nodes]
    return graph.replace(nodes=[*nodes, *added], edges=edges)


def _fork_id(node_id: str, argument: str) -> str:
    return f"choose_{argument}_for_{node_id}"[:190]


def _led(edge: Edge, old: str, new: str) -> Edge:
    return edge.model_copy(update={"target": new}) if edge.target == old else edge


def _with_arguments(node: Node, sources: dict[str, str]) -> Node:
    return Node(**node.model_dump() | {"action": call_text(str(node.tool), written(node) | sources)})


def _described(graph: Graph, node: Node) -> Node:
    """For a tool that does not describe itself, its place in good runs is all that is known."""
    if not node.tool or not says_nothing(node.description, node.id):
        return node
    earlier = [spaced(e.source) for e in graph.edges if e.target == node.id and graph.by_id[e.source].tool]
    place = f"after {listed(list(dict.fromkeys(earlier))[:3], 'or')}" if earlier else "at this point"
    return Node(**node.model_dump() | {"description": f"Good runs {spaced(node.id)} {place}."})


def _with_braces_as_text(graph: Graph, before: Graph) -> Graph:
    """A tool's description may have braces, and so may any text of a graph that had no names."""

    def kept(part: Node | Edge, *fields: str) -> dict[str, Any]:
        has_names = before.has_names and (isinstance(part, Edge) or part.id in before.by_id)
        return part.model_dump() | {name: braces_as_text(getattr(part, name)) for name in fields if not has_names}

    return graph.replace(
        nodes=[kept(node, "description") for node in graph.nodes],
        edges=[kept(edge, "condition", "guidance", "pitfalls") for edge in graph.edges],
    )


class _Quoting(Phrases):
    def name(self, dotted: str) -> str:
        return f"{{{dotted}}}" if dotted in self.graph.parameters else super().name(dotted)


class _Names:
    def __init__(self, graph: Graph) -> None:
        self._graph, self.parameters, self.terms = graph, dict(graph.parameters), dict(graph.terms)
        self._taken = {name for site in expressions(graph) for name in site.expression.names}
        self._taken |= {*graph.parameters, *graph.terms}

    def in_action(self, node: Node) -> Node:
        sources = {name: self.named(text) for name, text in written(node).items()}
        return node if sources == written(node) else _with_arguments(node, sources)

    def in_precondition(self, rule: Precondition) -> Precondition:
        when, reason = self.named(rule.when), rule.reason
        if reason.startswith(_NEEDS):
            test = expression(self.named(reason.removeprefix(_NEEDS).removesuffix(".")))
            words = _Quoting(self._graph.replace(parameters=self.parameters, terms=self.terms)).condition(test)
            reason = f"Call it only if {words}." if words else reason
        return Precondition(tool=rule.tool, when=when, reason=reason)

    def named(self, text: str) -> str:
        if not text:
            return text
        raw = text.encode()
        for node, name in sorted(self._nameable(syntax(text)), key=lambda pair: -pair[0].col_offset):
            raw = raw[: node.col_offset] + name.encode() + raw[node.end_col_offset :]
        return raw.decode()

    def _nameable(self, node: ast.AST) -> Iterator[tuple[ast.expr, str]]:
        match node:
            case ast.Call(ast.Name("any"), [ast.GeneratorExp(ast.BoolOp(_, [ast.Compare(_, _, [tools]), _]))]):
                names = literal(tools) if isinstance(tools, ast.List) else [literal(tools)]
                means = f"the tool {listed(names, 'or')} has been called, and that call has not failed"
                yield node, self._term(f"{'_or_'.join(names)}_was_called", node, means)
                return
            case ast.ListComp(ast.Attribute(_, field), [ast.comprehension(_, rows)]):
                means = f"the {field} of each item in {Phrases(self._graph).value(expression(ast.unparse(rows)))}"
                yield node, self._term(f"each_{field}_in_{ast.unparse(rows)}", node, means)
                return
            case ast.Compare(left, [sign], [right]):
                for subject, side in (left, right), (right, left):
                    if is_setting(value := literal(side), is_limit=isinstance(sign, ast.Gt | ast.LtE)):
                        yield side, self._parameter(self.named(ast.unparse(subject)), value)
                        yield from self._nameable(subject)
                        return
        for child in ast.iter_child_nodes(node):
            yield from self._nameable(child)

    def _term(self, stem: str, formula: ast.expr, means: str) -> str:
        term = Term.model_validate({"means": means, "is": ast.unparse(formula)})
        name = self._free(stem, lambda name: name in self.terms and self.terms[name].formula == term.formula)
        self.terms.setdefault(name, term)
        return name

    def _parameter(self, subject: str, value: Any) -> str:
        stem = f"{subject.removeprefix('arguments.')}_{'threshold' if isinstance(value, int | float) else 'values'}"
        name = self._free(stem, lambda name: name in self.parameters and self.parameters[name].value == value)
        self.parameters.setdefault(name, Parameter(value=value, means=f"the {spaced(name)} that good runs keep to"))
        return name

    def _free(self, stem: str, is_the_same: Callable[[str], bool]) -> str:
        stem = "_".join(re.findall(r"[^\W_]+", stem)).lstrip("0123456789_")
        numbered = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(each for each in numbered if each not in self._taken or is_the_same(each))
        self._taken.add(name)
        return name
