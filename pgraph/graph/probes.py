"""Values of facts that tell expressions apart: each literal, and what lies between and beyond."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from pgraph.graph.expressions import Expression, expression
from pgraph.graph.expressions.methods import LIST_METHODS, TEXT_METHODS
from pgraph.graph.expressions.parser import PLAIN
from pgraph.graph.schema import Graph

OTHER = "(other)"
"""Stands for any text that no expression names."""


_TEXTS = ("task", "result", "error")
"""Built-in names, in which `in` looks for a part of a text."""
_DATES = ("2025-01-01", "2025-01-02", "2025-01-31", "2025-04-01", "2026-01-31")
_LONGEST_LIST = 100
_LONGEST_SIMPLE = 2000
_MOST_PARTS = 20_000

Kind = Literal["number", "list", "text", "date"]


class Probes(NamedTuple):
    values: dict[str, list[Any]]
    """A fact is left out if nothing shows what it may hold, as in `rows[0].id == 1`."""
    complete: bool
    """Whether their combinations show all that the expressions can do, as when facts meet only literals."""
    guessed: bool
    """Whether a fact is used in several ways, which its values may not all suit."""


def spelt_out(graph: Graph, text: str) -> Expression:
    """With each parameter as its value and each term as its formula, or as it is if that would be very long."""
    source = expression(text)
    if source.names.isdisjoint(graph.parameters) and source.names.isdisjoint(graph.terms):
        return source
    try:
        return expression(ast.unparse(_Speller(graph).spelt(source.tree, {})))
    except (ValueError, RecursionError):
        return source


class _Speller:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._room = graph, _MOST_PARTS

    def spelt(self, node: Any, given: dict[str, ast.expr]) -> Any:
        """`given` holds the arguments of the term that the node is in."""
        self._spend(1)
        match node:
            case ast.Call(ast.Name(name), positional, named) if name in self._graph.terms:
                term = self._graph.terms[name]
                values = dict(zip(term.of, positional, strict=False)) | {str(k.arg): k.value for k in named}
                return self.spelt(expression(term.formula).tree, {k: self.spelt(v, given) for k, v in values.items()})
            case ast.Name(dotted) if value := self._value(dotted.partition(".")[0], given):
                self._spend(sum(1 for _ in ast.walk(value)))
                for field in dotted.split(".")[1:]:
                    value = ast.Attribute(value, field)
                return value
            case ast.AST():
                return type(node)(**{field: self.spelt(child, given) for field, child in ast.iter_fields(node)})
            case list():
                return [self.spelt(each, given) for each in node]
        return node

    def _value(self, name: str, given: dict[str, ast.expr]) -> ast.expr | None:
        if name in given:
            return given[name]
        if name in self._graph.parameters:
            return expression(repr(self._graph.parameters[name].value)).tree
        term = self._graph.terms.get(name)
        return self.spelt(expression(term.formula).tree, {}) if term and not term.of else None

    def _spend(self, parts: int) -> None:
        self._room -= parts
        if self._room < 0:
            raise ValueError("too long")


def probes(expressions: Iterable[Expression]) -> Probes:
    literals: defaultdict[str, list[Any]] = defaultdict(list)
    members: defaultdict[str, list[Any]] = defaultdict(list)
    computed: defaultdict[str, list[Any]] = defaultdict(list)
    kinds: defaultdict[str, set[Kind]] = defaultdict(set)
    peers: list[list[str]] = []
    complete = True
    for facts, left, operator, right in ((each.facts, *test) for each in expressions for test in _tests(each.tree)):
        nodes = [node for side in (left, right) for node in ast.walk(side)]
        names = [node.id for node in nodes if isinstance(node, ast.Name) and node.id in facts]
        is_membership = isinstance(operator, ast.In | ast.NotIn)
        subject, other = (right, left) if isinstance(right, ast.Name) else (left, right)
        if not all(isinstance(node, PLAIN) for node in nodes):
            complete = False
            constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
            uses = [*(use for node in nodes for use in _uses(node)), *_compared(left, right)]
            for name, kind in {(n.id, kind) for n, kind in uses if isinstance(n, ast.Name) and n.id in facts}:
                kinds[name].add(kind)
                computed[name] += constants
        elif len(names) != 1 or not isinstance(subject, ast.Name) or (value := _literal(other)) is ...:
            peers.append(names)
            complete = complete and not names
        elif is_membership and subject is right:
            members[subject.id].append(value)
            complete = False
        elif is_membership and isinstance(value, list | tuple):
            literals[subject.id] += value
        else:
            literals[subject.id].append(value)
            is_equality = isinstance(operator, ast.Eq | ast.NotEq) or (
                value is None and isinstance(operator, ast.Is | ast.IsNot)
            )
            complete = complete and (is_equality or (operator is None and value is True) or _is_number(value))
    for names in peers:
        shared = _distinct([value for name in dict.fromkeys(names) for value in literals[name]])
        literals |= dict.fromkeys(names, shared)
    values = {name: _around(_distinct(found)) for name, found in literals.items()}
    for name, found in members.items():
        is_text = name in _TEXTS and all(isinstance(value, str) for value in found)
        values[name] = _texts(found + literals[name]) if is_text else [[], *([v] for v in _distinct(found)), found]
    guessed = False
    for name, used_as in kinds.items():
        kind = "text" if name in _TEXTS and used_as == {"list"} else max(used_as)
        is_plain_number = kind == "number" and all(_is_number(v) or v is None for v in literals[name])
        guessed = guessed or len(used_as) > 1 or (name in values and (name in members or not is_plain_number))
        values[name] = _of_kind(kind, computed[name] + literals[name], members[name])
    return Probes(dict(sorted(values.items())), complete, guessed)


def is_simple(expression: Expression) -> bool:
    """Whether it is cheap, and only compares facts, their lengths and numbers made of those, so that probes suit it."""

    def is_number(node: ast.expr) -> bool:
        match node:
            case ast.BinOp(left, operator, right):
                return not isinstance(operator, ast.BitOr) and is_number(left) and is_number(right)
            case ast.UnaryOp(ast.USub(), inner) | ast.Call(ast.Name("abs"), [inner]):
                return is_number(inner)
            case ast.Name() | ast.Call(ast.Name("len"), [ast.Name()]):
                return True
        return _is_number(_literal(node))

    return len(expression.text) <= _LONGEST_SIMPLE and all(
        all(isinstance(node, PLAIN) for side in (left, right) for node in ast.walk(side))
        or (not isinstance(operator, ast.In | ast.NotIn) and is_number(left) and (not operator or is_number(right)))
        for left, operator, right in _tests(expression.tree)
    )


def _uses(node: ast.AST) -> list[tuple[ast.expr, Kind]]:
    """What an operation shows of the kinds of its operands."""
    match node:
        case ast.BinOp(left, ast.Add(), right) if isinstance(_literal(left), str) or isinstance(_literal(right), str):
            return [(left, "text"), (right, "text")]
        case ast.BinOp(left, _, right) if not isinstance(left, ast.List) and not isinstance(right, ast.List):
            return [(left, "number"), (right, "number")]
        case ast.UnaryOp(ast.USub(), first):
            return [(first, "number")]
        case ast.Call(ast.Name("abs" | "round" | "floor" | "ceil" | "int" | "float"), [first, *_]):
            return [(first, "number")]
        case ast.Call(ast.Name("min" | "max"), [_, _, *_] as numbers):
            return [(number, "number") for number in numbers]
        case ast.Call(ast.Name("len"), [first]):
            return [(first, "list")]
        case ast.Call(ast.Name("find" | "find_all" | "sub"), [*_, text]):
            return [(text, "text")]
        case ast.Call(ast.Attribute(owner, method)) if method in TEXT_METHODS and method not in LIST_METHODS:
            return [(owner, "text")]
        case ast.Call(ast.Name("days_between"), dates):
            return [(date, "date") for date in dates]
    return []


def _compared(left: ast.expr, right: ast.expr) -> list[tuple[ast.expr, Kind]]:
    """What is compared with a computed number is a number."""
    if any(kind in ("number", "list", "date") for side in (left, right) for _, kind in _uses(side)):
        return [(left, "number"), (right, "number")]
    return []


def _of_kind(kind: Kind, literals: list[Any], members: list[Any]) -> list[Any]:
    numbers = [0, *filter(_is_number, literals)]
    if kind == "date":
        return list(_DATES)
    if kind == "number":
        near = _around([*numbers, 100 * max(numbers)])  # a factor may move a threshold far from its literal
        are_whole = all(isinstance(number, int) for number in numbers)
        return [number for number in near if isinstance(number, int) or not are_whole]
    lengths = sorted({int(number) for number in _around(numbers) if 0 <= number <= _LONGEST_LIST})
    if kind == "text":
        return _distinct([*_texts(literals + members), *("x" * length for length in lengths)])
    return [*([OTHER] * length for length in lengths), *([member] for member in _distinct(members))]


def _texts(literals: list[Any]) -> list[str]:
    texts = _distinct([value for value in literals if isinstance(value, str)])
    return _distinct(["", *texts, " ".join(texts), OTHER])


def _tests(node: ast.expr) -> Iterator[tuple[ast.expr, ast.cmpop | None, ast.expr]]:
    """Each comparison of two things. A fact on its own counts as compared with True."""
    if isinstance(node, ast.BoolOp):
        for value in node.values:
            yield from _tests(value)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield from _tests(node.operand)
    elif isinstance(node, ast.Compare):
        for (left, right), operator in zip(pairwise([node.left, *node.comparators]), node.ops, strict=True):
            yield left, operator, right
    else:
        yield node, None, ast.Constant(True)


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return ...


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e15


def _distinct(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _around(literals: list[Any]) -> list[Any]:
    numbers = {value for value in literals if _is_number(value)}
    rest = [value for value in literals if not _is_number(value) and not isinstance(value, bool)]
    is_tested_for_truth = any(isinstance(value, bool) for value in literals)
    if numbers or not literals:
        marks = sorted({*numbers, 0} if is_tested_for_truth or not numbers else numbers)
        between = [low + 1 if low + 1 < high else (low + high) / 2 for low, high in pairwise(marks)]
        return [*sorted([*marks, *between, marks[-1] + 1]), marks[0] - 1, *rest]
    return [*rest, *[OTHER] * bool(rest), *[True, False] * is_tested_for_truth]
