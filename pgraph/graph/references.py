"""Whether the names in a graph fit together: its parameters, terms and procedures, and all that refers to them."""

import ast
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from pgraph.documents.schema import Place
from pgraph.errors import suggestion
from pgraph.graph.actions import inputs_given
from pgraph.graph.expressions import expression
from pgraph.graph.expressions.functions import FUNCTIONS
from pgraph.graph.expressions.grammar import no_such
from pgraph.graph.places import Site, expressions, reads, texts
from pgraph.graph.schema import QUOTED, Graph, Handler, Node, Routine, Term
from pgraph.graph.walker import BUILT_IN, MAX_NESTING

_RESERVED = (*BUILT_IN, "error", "arguments")

Problem = tuple[str, Place]


def reference_errors(graph: Graph) -> Iterator[Problem]:
    for site in expressions(graph):
        yield from ((message, site.place) for message in _misused_terms(graph, site))
    if graph.has_names:
        yield from _clashes(graph)
        yield from _unknown_quotes(graph)
        used = {name: reads(graph, expression(t.formula), False, t.of).terms for name, t in graph.terms.items()}
        yield from _circles("term", used)
        yield from _circles("procedure", {name: _run_by(graph.routines[name]) for name in graph.procedures})
    for routine in graph.routines.values():
        yield from _misrun_procedures(graph, routine)


def _misused_terms(graph: Graph, site: Site) -> Iterator[str]:
    for call in site.expression.term_calls:
        name, named = ast.unparse(call.func), [keyword.arg or "" for keyword in call.keywords]
        if name not in graph.terms:
            known = [*FUNCTIONS, *(each for each, term in graph.terms.items() if term.of)]
            yield f"{site.expression.text[:80]!r} is not a valid expression: {no_such('function', name, known)}"
        elif len(call.args) > len(of := graph.terms[name].of) or sorted(named) != sorted(of[len(call.args) :]):
            yield f"The term {name!r} is written {_usage(name, of)}, and not {ast.unparse(call)[:80]}."
    own = site.owner.of if isinstance(site.owner, Term) else ()
    for name in sorted({each.partition(".")[0] for each in site.expression.facts}.difference(own)):
        if name in graph.terms and graph.terms[name].of:
            yield f"The term {name!r} takes arguments: write {_usage(name, graph.terms[name].of)}."


def _usage(name: str, arguments: tuple[str, ...]) -> str:
    return f"{name}({', '.join(arguments)})" if arguments else name


def _clashes(graph: Graph) -> Iterator[Problem]:
    kinds = dict.fromkeys(graph.parameters, "parameter")
    for name, term in graph.terms.items():
        if name in kinds:
            yield f"The term {name!r} has the name of a parameter.", ("terms", name)
        if term.of and name in FUNCTIONS:
            yield f"The term {name!r} has the name of a function.", ("terms", name)
        if len(set(term.of)) < len(term.of):
            yield f"The term {name!r} has two arguments of one name.", ("terms", name, "of")
        kinds[name] = "term"
    for name in _RESERVED:
        if name in kinds:
            yield f"The name {name!r} is built in, and cannot be a {kinds[name]}'s.", (f"{kinds[name]}s", name)
    for routine in graph.routines.values():
        for name, place in _own_facts(routine):
            if name in kinds:
                yield f"{name!r} is a {kinds[name]}, and so cannot be the name of a fact.", place


def _own_facts(routine: Routine) -> Iterator[tuple[str, Place]]:
    yield from ((name, (*routine.place, "inputs")) for name in routine.inputs)
    yield from ((name, (*routine.place, "outputs")) for name in routine.outputs)
    for index, node in enumerate(routine.nodes):
        yield from ((name, (*routine.place, "nodes", index, "set", name)) for name in node.set)
        yield from ((name, (*routine.place, "nodes", index, "ask", name)) for name in node.ask)


def _unknown_quotes(graph: Graph) -> Iterator[Problem]:
    for text, place in texts(graph):
        own = graph.terms[str(place[1])].of if place[0] == "terms" else ()
        for _, name in QUOTED.findall(text):
            if name and name not in graph.parameters and name not in own:
                hint = suggestion(name, graph.parameters) if graph.parameters else ""
                yield f"{{{name}}} is no parameter.{hint} For the braces themselves, write {{{{{name}}}}}.", place


def _run_by(routine: Routine) -> frozenset[str]:
    runners: list[Node | Handler] = [*routine.nodes, *routine.handlers]
    return frozenset(each.procedure for each in runners if each.procedure)


def _circles(kind: str, uses: Mapping[str, frozenset[str]]) -> Iterator[Problem]:
    depths: dict[str, int] = {}
    try:
        for name in TopologicalSorter({name: sorted(used) for name, used in uses.items()}).static_order():
            depths[name] = 1 + max((depths[each] for each in uses.get(name, ())), default=0)
            if depths[name] > MAX_NESTING:
                yield f"The {kind} {name!r} has {kind}s nested more than {MAX_NESTING} deep.", (f"{kind}s", name)
                return
    except CycleError as error:
        circle = error.args[1][::-1]
        yield f"The {kind} {circle[0]!r} reaches itself: {' -> '.join(circle)[:300]}.", (f"{kind}s", circle[0])


def _misrun_procedures(graph: Graph, routine: Routine) -> Iterator[Problem]:
    for section in ("nodes", "handlers"):
        for index, part in enumerate(getattr(routine, section)):
            place = (*routine.place, section, index, "run")
            if part.run and part.procedure not in graph.procedures:
                yield f"There is no procedure {part.procedure!r}.{suggestion(part.procedure, graph.procedures)}", place
            elif part.run:
                try:
                    inputs_given(part.run, graph.procedures[part.procedure].inputs)
                except ValueError as error:
                    yield f"{error}.", place
    if routine.outputs and not any(node.tool for node in routine.nodes):  # a tool may give any fact
        inner = [graph.procedures[name].outputs for name in _run_by(routine) if name in graph.procedures]
        given = set(routine.inputs).union(
            *inner, *(node.set for node in routine.nodes), *(n.ask for n in routine.nodes)
        )
        for name in routine.outputs:
            if name not in given:
                yield f"Nothing in {routine.name!r} sets its output {name!r}.", (*routine.place, "outputs")
