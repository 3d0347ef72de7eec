"""Decisions that are hidden in expressions, where a reader finds no rule for them and no evidence is counted."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pgraph.graph.checks import reachable
from pgraph.graph.expressions import expression
from pgraph.graph.expressions.functions import TAKE_PATTERN
from pgraph.graph.places import Site, expressions, reads
from pgraph.graph.readability.mechanics import excerpt, subject
from pgraph.graph.readability.phrases import Phrases, literal
from pgraph.graph.references import Problem
from pgraph.graph.schema import Graph

_MOST_SUBJECTS = 5
"""The different things that one condition may test."""
_FEWEST_INSTRUCTIONS = 4
_DEEPEST = 10
"""Of facts that are computed from facts."""


@dataclass(frozen=True)
class _Choice:
    """How a value is picked."""

    tests: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()
    """The fixed texts that it may be."""
    is_amount: bool = False

    def __or__(self, other: "_Choice") -> "_Choice":
        return _Choice(self.tests | other.tests, self.labels | other.labels, self.is_amount or other.is_amount)

    @property
    def is_chain(self) -> bool:
        """An amount in tiers is mechanics."""
        return len(self.tests) > 1 if len(self.labels) > 1 else len(self.tests) > 2 and not self.is_amount


def hidden_decisions(phrases: Phrases) -> Iterator[Problem]:
    through_facts, through_terms, widths = _Choices(phrases, True), _Choices(phrases, False), _Widths(phrases)
    for site in expressions(phrases.graph):
        tree, where = site.expression.tree, subject(site)
        choice = through_facts.of(tree)
        if not choice.is_chain:
            choice = through_terms.of(tree) if site.role == "argument" else _Choice()
        if choice.is_chain or len(choice.labels) > 1:
            mend = "Make it the `when` of an edge, to a step that makes that call or notes that value."
            for test in sorted(choice.tests):
                yield f"In {where}, {excerpt(test)} is a rule that is hidden in a value. {mend}", site.place
        for test in widths.excess(site):
            mend = "Give each rule an edge of its own, in order, even if several lead to one step."
            yield f"In {where}, the test of {excerpt(test)} is one of over {_MOST_SUBJECTS}. {mend}", site.place
    yield from _interpreters(phrases.graph)


class _Choices:
    """Follows a value through the terms, and optionally the facts, that it is made of."""

    def __init__(self, phrases: Phrases, through_facts: bool) -> None:
        self._phrases, self._graph = phrases, phrases.graph
        self._formulas = defaultdict(list, {name: [term.formula] for name, term in self._graph.terms.items()})
        for node in self._graph.all_nodes if through_facts else ():
            for name, text in node.set.items():
                self._formulas[name].append(text)
        self._named: dict[str, _Choice] = {}
        self._depth = 0

    def of(self, node: ast.AST, items: frozenset[str] = frozenset()) -> _Choice:
        """`items` are the variables of loops over data. What is picked anew for each item cannot be an edge."""
        is_test = self._phrases.is_test
        match node:
            case ast.Constant(value):
                return self._constant(value)
            case ast.Name(name):
                return self._of_name(name)
            case ast.Call(ast.Name(name), given) if name in self._graph.terms:
                return self._joined(given, items) | self._of_name(name)
            case ast.IfExp(test, body, otherwise):
                return self._tested([test], items) | self._joined([body, otherwise], items)
            case ast.BoolOp(ast.And(), [*tests, value]) if not is_test(node):
                return self._tested(tests, items) | self.of(value, items)
            case ast.BoolOp(ast.Or(), values) if not is_test(node):
                return self._joined(values, items)
            case ast.BinOp(left, ast.Mult(), right) if any(isinstance(literal(e), str | list) for e in (left, right)):
                return self._tested(filter(is_test, (left, right)), items) | self._joined([left, right], items)
            case ast.BinOp(left, ast.Add(), right) if any(
                isinstance(getattr(e, "op", 0), ast.Mult) for e in (left, right)
            ):
                total = self._joined([left, right], items)
                return total if total.labels else replace(total, is_amount=True)
            case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get" | "index"), [key, *_]):
                keys = [each for each in table.keys if each] if isinstance(table, ast.Dict) else []
                picked = self._tested(self._tests_in([key, *keys, table]), items) | self._as_code(key, items)
                return picked | self._contents(table) if picked.tests else self.of(table, items)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn()], _):
                return code if (code := self._as_code(left, items)).is_chain else _Choice()
            case ast.ListComp(value, loops) | ast.GeneratorExp(value, loops) | ast.DictComp(_, value, loops):
                sources = [loop.iter for loop in loops]
                over_data = (loop.target for loop in loops if not isinstance(loop.iter, ast.List | ast.Tuple))
                items |= {name for target in over_data for name in _names(target)}
                picked = self._tested(self._tests_in(sources), items) if any(loop.ifs for loop in loops) else _Choice()
                return self.of(value, items) | (picked | self._contents(*sources) if picked.tests else picked)
        parts = [self.of(child, items) for child in ast.iter_child_nodes(node)]
        widest = max(parts, key=lambda each: (each.is_chain, len(each.tests), len(each.labels)), default=_Choice())
        is_chosen = widest.tests or isinstance(node, ast.JoinedStr)
        return widest if is_chosen else _Choice(is_amount=widest.is_amount)

    def _constant(self, value: object) -> _Choice:
        labels = frozenset([value] if isinstance(value, str) and value.strip() else [])
        return _Choice(labels=labels, is_amount=type(value) in (int, float))

    def _of_name(self, name: str) -> _Choice:
        """Nothing, if it is a chain by itself: that is reported where it is written."""
        if name in self._graph.parameters:
            return self._constant(self._graph.parameters[name].value)
        if name not in self._named and self._depth < _DEEPEST:
            self._named[name], self._depth = _Choice(), self._depth + 1
            choices = [self.of(expression(text).tree) for text in self._formulas.get(name, ())]
            widest = max(choices, key=lambda each: len(each.tests), default=_Choice())
            is_fixed_or_picked = widest.tests or name in self._graph.terms
            self._named[name] = widest if is_fixed_or_picked and not widest.is_chain else _Choice()
            self._depth -= 1
        return self._named.get(name, _Choice())

    def _as_code(self, node: ast.expr, items: frozenset[str]) -> _Choice:
        """A number that is looked up or matched is no amount, but stands for a choice."""
        return replace(self.of(node, items), is_amount=False, labels=frozenset())

    def _joined(self, nodes: Iterable[ast.expr], items: frozenset[str]) -> _Choice:
        total = _Choice()
        for node in nodes:
            total |= self.of(node, items)
        return total

    def _tested(self, tests: Iterable[ast.expr], items: frozenset[str]) -> _Choice:
        return _Choice(frozenset(ast.unparse(test) for test in tests if items.isdisjoint(_names(test))))

    def _contents(self, *nodes: ast.expr) -> _Choice:
        """The fixed texts in a table."""
        named = [self._graph.parameters[n].value for e in nodes for n in _names(e) if n in self._graph.parameters]
        trees = [*nodes, *(expression(repr(value)).tree for value in named if len(repr(value)) < 5000)]
        constants = [each for tree in trees for each in ast.walk(tree) if isinstance(each, ast.Constant)]
        return self._joined(constants, frozenset())

    def _tests_in(self, nodes: Iterable[ast.expr], depth: int = 0) -> Iterator[ast.expr]:
        """Those that are used as data, as in `[(too_old, "refuse"), ...]`."""
        for node in nodes:
            if self._phrases.is_test(node) and not isinstance(node, ast.Constant):
                yield node
            elif isinstance(node, ast.Name) and node.id in self._graph.terms and depth < 2:
                yield from self._tests_in([expression(self._graph.terms[node.id].formula).tree], depth + 1)
            elif isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.BinOp | ast.Call):
                yield from self._tests_in((e for e in ast.iter_child_nodes(node) if isinstance(e, ast.expr)), depth)


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


class _Widths:
    """What a condition tests, with its terms spelt out."""

    def __init__(self, phrases: Phrases) -> None:
        self._phrases, self._terms = phrases, phrases.graph.terms
        self._of_term: dict[str, list[str]] = {}

    def excess(self, site: Site) -> list[str]:
        tree = site.expression.tree
        conditions = [tree, *(node.test for node in ast.walk(tree) if isinstance(node, ast.IfExp))]
        return [each for condition in conditions for each in self._subjects(condition)[_MOST_SUBJECTS:]]

    def _subjects(self, node: ast.expr) -> list[str]:
        match node:
            case ast.BoolOp(_, parts) | ast.Call(ast.Name("any" | "all"), [ast.List(parts) | ast.Tuple(parts)]):
                return list(dict.fromkeys(each for part in parts for each in self._subjects(part)))
            case ast.UnaryOp(ast.Not(), operand):
                return self._subjects(operand)
            case ast.Name(name) | ast.Call(ast.Name(name)) if name in self._terms and self._phrases.is_test(node):
                if name not in self._of_term:  # one that is too wide by itself is reported where it is written
                    inner = self._subjects(expression(self._terms[name].formula).tree)
                    self._of_term[name] = inner if len(inner) <= _MOST_SUBJECTS else [name]
                return self._of_term[name]
        functions = {ast.unparse(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
        return [", ".join(sorted(_names(node) - functions - self._phrases.graph.parameters.keys()))]


def _interpreters(graph: Graph) -> Iterator[Problem]:
    """A loop that branches on words which the graph itself wrote down runs a program that no edge shows."""
    written = [str(parameter) for parameter in graph.parameters.values()]
    for site in expressions(graph):
        if site.role != "condition":
            written += _texts_made(site.expression.tree)
    words = {word for text in written for word in re.findall(r"\w+", text)}
    for node in graph.all_nodes:
        dispatch = defaultdict(list)
        for number, edge in graph.exits(node.id):
            match expression(edge.when).tree if edge.when else None:
                case ast.Compare(instruction, [ast.Eq()], [ast.Constant(str(word))]) if word in words:
                    dispatch[ast.unparse(instruction)].append(number)
        for name, numbers in dispatch.items():
            if len(numbers) < _FEWEST_INSTRUCTIONS or not _is_kept(graph, name):
                continue
            looping = [each for each in numbers if node.id in reachable(graph, [graph.all_edges[each].target])]
            for number in looping[_FEWEST_INSTRUCTIONS - 1 :]:
                mend = "Write the steps in their order, as nodes that run procedures."
                cause = f"{node.id!r} reads instructions that the graph keeps in {excerpt(name)}"
                yield f"The edge {graph.all_edges[number]} shows that {cause}. {mend}", graph.edge_place(number)


def _texts_made(node: ast.AST) -> Iterator[str]:
    """The texts that may be part of a value, and are not merely compared or looked for."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    is_search = isinstance(node, ast.Call) and ast.unparse(node.func) in TAKE_PATTERN
    for child in () if is_search or isinstance(node, ast.Compare) else ast.iter_child_nodes(node):
        yield from _texts_made(child)


def _is_kept(graph: Graph, text: str) -> bool:
    kept = {name for node in graph.all_nodes for name in node.set}
    return any(name.partition(".")[0] in kept for name in reads(graph, expression(text)).facts)
