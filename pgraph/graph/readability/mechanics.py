"""Mechanics that have no name: code outside a term, numbers and tables outside a parameter, and repeated steps."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from pgraph.graph.places import Site, expressions
from pgraph.graph.readability.phrases import Phrases, literal
from pgraph.graph.references import Problem
from pgraph.graph.schema import Edge, Graph, Handler, Node, Precondition

_LONGEST_TABLE = 8
_MOST_REPEATS = 3
_MOST_ERROR_EDGES = 5
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ORDERINGS = ast.Lt | ast.LtE | ast.Gt | ast.GtE


def subject(site: Site) -> str:
    """Where an expression stands, in words."""
    match site.owner:
        case Node(id=name) if site.role == "value":
            return f"the `set` of {site.place[-1]!r} at {name!r}"
        case Node(id=name):
            return f"{'an argument' if site.role == 'argument' else 'the postcondition'} at {name!r}"
        case Edge(source=source, target=target):
            return f"the `when` of {source} -> {target}"
        case Precondition(tool=tool):
            return f"a precondition of {tool!r}"
        case Handler():
            return "a handler"
    return f"the term {site.place[1]!r}"


def excerpt(code: str) -> str:
    line = " ".join(code.split())
    return f"`{line if len(line) <= 70 else line[:67] + '...'}`"


def bare_mechanics(phrases: Phrases) -> Iterator[Problem]:
    graph = phrases.graph
    times_set = Counter(name for node in graph.all_nodes for name in node.set)
    for site in expressions(graph):
        where, source = subject(site), site.expression
        if site.role != "term" and not phrases.is_plain(source):
            mend = "Move it, or its patterns and loops, into `terms`, each with its `means`."
            yield f"In {where}, {excerpt(source.text)} cannot be said in a short sentence. {mend}", site.place
        is_fixed = site.role == "term" or (site.role == "value" and times_set[str(site.place[-1])] == 1)
        for what in dict.fromkeys(_settings(source.tree, is_fixed, site.role == "term")):
            mend = "Make it a parameter, with its `means`, and quote it in texts as {its_name}."
            yield f"In {where}, {what} has no name. {mend}", site.place
    yield from _repeats(graph)


def _settings(tree: ast.expr, is_fixed: bool, in_term: bool) -> Iterator[str]:
    """What an owner might change. A term's other numbers are mechanics, which its meaning states."""
    waiting: list[ast.AST] = [tree]
    numbers: list[ast.expr] = [tree] if is_fixed else []
    for node in waiting:
        if isinstance(node, ast.List | ast.Tuple | ast.Dict) and _size(literal(node)) > _LONGEST_TABLE:
            yield f"the table {excerpt(ast.unparse(node))}"
            continue
        waiting += ast.iter_child_nodes(node)
        match node:
            case ast.Constant(str(text)):
                yield from (f"the date {date}" for date in _DATE.findall(text))
            case ast.Compare(left, signs, rights) if any(isinstance(sign, _ORDERINGS) for sign in signs):
                is_count = isinstance(left, ast.Call) and ast.unparse(left.func) == "len"
                numbers += [] if in_term and is_count else [left, *rights]
            case ast.BinOp(left, _, right) if not in_term:
                numbers += [side for side in (left, right) if literal(side) not in (2, 100)]
            case ast.Call(ast.Name("min" | "max"), limits):
                numbers += limits
    for value in map(literal, numbers):
        if type(value) in (int, float) and is_setting(value, is_limit=True):
            yield f"the number {value}"


def is_setting(value: Any, is_limit: bool) -> bool:
    """Whether a fixed value belongs in a parameter."""
    if type(value) in (int, float):
        return is_limit and value not in (0, 1, -1)
    return _size(value) > _LONGEST_TABLE or bool(_DATE.search(str(value)))


def _size(value: Any) -> int:
    if isinstance(value, dict | list | tuple):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return 1


def _repeats(graph: Graph) -> Iterator[Problem]:
    steps = defaultdict(list)
    for routine in graph.routines.values():
        for index, node in enumerate(routine.nodes):
            if node.tool and node.name != node.tool:
                steps[node.action, *node.set.items()].append((node, (*routine.place, "nodes", index)))
    for (first, _), *others in steps.values():
        for node, place in others[_MOST_REPEATS - 1 :]:
            mend = (
                "Write it once: as one node that all lead to, as a procedure, or as a handler if a result calls for it."
            )
            yield f"The step {node.id!r} repeats {first.id!r}, which is written {len(others) + 1} times. {mend}", place
    failures = defaultdict(list)
    for number, edge in enumerate(graph.all_edges):
        if edge.on_error:
            goes_on = any(each.target == edge.target and not each.on_error for each in graph.edges_from(edge.source))
            failures[graph.by_id[edge.source].routine, "" if goes_on else edge.target, edge.when].append(number)
    for (_, target, _), numbers in failures.items():
        mend = "Use one handler with `on_error`."
        if target:
            mend = "Put those steps in a procedure, and give the node that runs it one error edge."
        for number in numbers[_MOST_ERROR_EDGES:]:
            message = f"The error edge {graph.all_edges[number]} is one of {len(numbers)} that do the same. {mend}"
            yield message, graph.edge_place(number)
