"""Every expression and text of a graph with its place in the file, and the names that an expression reads."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pgraph.documents.schema import Place
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import Expression, expression
from pgraph.graph.schema import Edge, Graph, Handler, Node, Precondition, Routine, Term

Role = Literal["condition", "value", "argument", "term"]


class Site(NamedTuple):
    """An expression where it stands."""

    expression: Expression
    place: Place
    role: Role
    owner: Node | Edge | Handler | Precondition | Term
    routine: str = ""


class Reads(NamedTuple):
    facts: frozenset[str]
    """With their fields, as in `order.total`, and with the built-in names."""
    parameters: frozenset[str]
    terms: frozenset[str]


def expressions(graph: Graph) -> Iterator[Site]:
    """Each argument of an `action` or a `run` is one of its own."""
    for name, term in graph.terms.items():
        yield Site(expression(term.formula), ("terms", name, "is"), "term", term)
    for routine in graph.routines.values():
        yield from _expressions_of(routine)
    for index, rule in enumerate(graph.preconditions):
        yield Site(expression(rule.when), ("preconditions", index, "when"), "condition", rule)


def _expressions_of(routine: Routine) -> Iterator[Site]:
    for place, part in _parts(routine):
        for field in ("action", "run"):
            for _, source in parse_action(call).arguments if (call := getattr(part, field, "")) else ():
                yield Site(source, (*place, field), "argument", part, routine.name)
        for name, text in part.set.items() if isinstance(part, Node) else ():
            yield Site(expression(text), (*place, "set", name), "value", part, routine.name)
        for field in ("when", "postcondition"):
            if text := getattr(part, field, ""):
                yield Site(expression(text), (*place, field), "condition", part, routine.name)


def texts(graph: Graph) -> Iterator[tuple[str, Place]]:
    """All that is written in words, and may quote a parameter."""
    found: list[tuple[str, Place]] = [
        *((each.means, ("parameters", name, "means")) for name, each in graph.parameters.items()),
        *((each.means, ("terms", name, "means")) for name, each in graph.terms.items()),
        *((rule.reason, ("preconditions", index, "reason")) for index, rule in enumerate(graph.preconditions)),
    ]
    for routine in graph.routines.values():
        found.append((routine.description, (*routine.place, "description")))
        for place, part in _parts(routine):
            fields = ("condition", "guidance", "pitfalls") if isinstance(part, Edge) else ("description",)
            found += [(getattr(part, field), (*place, field)) for field in fields]
            if isinstance(part, Node):
                found += [(each.question, (*place, "ask", name)) for name, each in part.ask.items()]
    return ((text, place) for text, place in found if text)


def _parts(routine: Routine) -> Iterator[tuple[Place, Node | Edge | Handler]]:
    for section in ("handlers", "nodes", "edges"):
        for index, part in enumerate(getattr(routine, section)):
            yield (*routine.place, section, index), part


def reads(graph: Graph, source: Expression, through_terms: bool = True, of: tuple[str, ...] = ()) -> Reads:
    """What an expression reads, and what the terms that it uses read in turn. For a term's own, give its `of`."""
    facts, parameters, terms = set[str](), set[str](), set[str]()
    waiting: list[tuple[Expression, tuple[str, ...]]] = [(source, of)]
    for each, arguments in waiting:
        free = each.names.difference(arguments)
        used = {name for name in free if name in graph.terms}
        quoted = {name for name in free if name in graph.parameters}
        facts |= {name for name in each.facts if name.partition(".")[0] in free - used - quoted}
        if through_terms:
            waiting += [(expression(graph.terms[name].formula), graph.terms[name].of) for name in used - terms]
        parameters |= quoted
        terms |= used
    return Reads(frozenset(facts), frozenset(parameters), frozenset(terms))
