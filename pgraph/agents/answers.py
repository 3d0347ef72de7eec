"""A person's answer as a fact, of the question's type or else of the type that the graph will use it as."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.tools.tool import ToolSpec
from pgraph.graph.actions import by_parameter, inputs_given
from pgraph.graph.expressions import Expression
from pgraph.graph.places import expressions
from pgraph.graph.schema import Graph, NodeQuestion

YES_OR_NO = NodeQuestion(question="Yes or no?", type="boolean")
_TRUTHS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
_SCHEMA_TYPES = {"integer": "number", "number": "number", "boolean": "boolean", "string": "text"}


class Misfit(Exception):
    """The answer would fail the run or take the wrong edge. The message says what to ask for."""


class _No(str):
    """A "no" that must stay text, and is false all the same."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False


def read_answer(answer: str, question: NodeQuestion, uses: frozenset[str] = frozenset()) -> Any:
    """`uses` are those of `uses_of`. Raises Misfit."""
    truth = _TRUTHS.get(answer.strip().rstrip(".!").lower())
    kinds = {question.type} if question.type else uses
    if question.choices:
        chosen = [each for each in question.choices if each.casefold() == answer.strip().casefold()]
        if not chosen:
            raise Misfit(f"Answer with one of: {', '.join(question.choices)}.")
        return _No(chosen[0]) if truth is False else chosen[0]
    if "number" in kinds:
        if type(number := _as_fact(answer)) not in (int, float):
            raise Misfit("Answer with a plain number, with no comma or unit.")
        return number
    if truth is not None and "yes or no" in kinds:
        return "yes" if truth else _No("no")
    if truth is not None and kinds & {"text", "word"}:
        return answer if truth else _No(answer)
    if truth is not None and (kinds or len(answer) > 1):
        return truth
    value = _as_fact(answer)
    if question.type == "boolean":
        raise Misfit("Answer yes or no.")
    if kinds & {"boolean", "yes or no"} and value == answer:  # any text would count as true
        raise Misfit("Answer yes or no, or put other text in double quotes.")
    if "text" in kinds and "boolean" not in kinds and not isinstance(value, str):
        return answer
    return _No(value) if isinstance(value, str) and _TRUTHS.get(value.lower()) is False else value


def _as_fact(answer: str) -> Any:
    """A plain number is that value. All else is text, and so is a number in double quotes."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?", answer, re.ASCII):
        return json.loads(answer)
    return quoted[1] if (quoted := re.fullmatch(r'"([^"]*)"', answer)) else answer


def stand_ins(graph: Graph, episode: Episode) -> dict[str, Any]:
    """Where nobody is there to ask, a fact that came with the task is the person's answer, if it fits."""
    observed = {name for names in episode.observed.values() for name in names}
    found = {}
    for node in graph.all_nodes:
        for name, question in node.ask.items():
            if name not in episode.given or name in observed:
                continue
            value, uses = episode.given[name], uses_of(name, graph, {})
            is_word = isinstance(value, str) and (value.lower() in _TRUTHS or uses & {"boolean", "yes or no"})
            text = value if isinstance(value, str) else json.dumps(value, default=str)
            try:
                found[name] = (
                    read_answer(text, question, uses) if is_word or question.type or question.choices else value
                )
            except Misfit:
                continue
    return found


def uses_of(name: str, graph: Graph, tools: Mapping[str, ToolSpec]) -> frozenset[str]:
    """How the graph reads a fact: as a `boolean`, `number` or `text`, or compared with a `word` or `yes or no`."""
    sources = list(_sources(graph))
    names = {name}
    while more := {target for target, source in sources if names & _passed_on(source)} - names:
        names |= more
    uses = {use for site in expressions(graph) for use in _uses_in(site.expression.tree, names, site.role)}
    return frozenset(uses.union(_parameter_types(names, graph, tools)))


def _sources(graph: Graph) -> Iterator[tuple[str, ast.expr]]:
    """Each name that the graph gives a value, with the syntax of that value."""
    for site in expressions(graph):
        if site.role in ("value", "term"):
            yield str(site.place[-1 if site.role == "value" else 1]), site.expression.tree
        for call in site.expression.term_calls:
            of = term.of if (term := graph.terms.get(ast.unparse(call.func))) else ()
            yield from zip(of, call.args, strict=False)
            yield from ((keyword.arg or "", keyword.value) for keyword in call.keywords)
    for node in graph.all_nodes:
        if node.procedure:
            given = inputs_given(node.run, graph.procedures[node.procedure].inputs)
            yield from ((name, source.tree) for name, source in given.items())


def _passed_on(node: ast.AST) -> set[str]:
    """The names whose value may be that of the whole."""
    match node:
        case ast.Name(name):
            return {name}
        case ast.BoolOp(values=parts) | ast.Call(ast.Name("default"), parts):
            return set().union(*map(_passed_on, parts))
        case ast.IfExp(body=body, orelse=orelse):
            return _passed_on(body) | _passed_on(orelse)
        case ast.Call(ast.Name(name)):
            return {name}
    return set()


def _uses_in(tree: ast.expr, names: set[str], role: str) -> Iterator[str]:
    tested = [tree] if role == "condition" else []
    for node in ast.walk(tree):
        match node:
            case ast.UnaryOp(ast.Not(), test) | ast.IfExp(test) | ast.Call(ast.Name("bool"), [test]):
                tested.append(test)
            case ast.Call(ast.Name("any" | "all"), [ast.List(tests) | ast.Tuple(tests)]) | ast.comprehension(ifs=tests):
                tested += tests
            case ast.Call(ast.Attribute(owner)) if names & _passed_on(owner):
                yield "word"
            case ast.Compare(left, _, rest) if any(names & _passed_on(side) for side in (left, *rest)):
                sides = [item for side in (left, *rest) for item in getattr(side, "elts", [side])]
                yield from filter(None, (_use_beside(side.value) for side in sides if isinstance(side, ast.Constant)))
    if any(names & _passed_on(test) for test in tested):
        yield "boolean"


def _use_beside(literal: Any) -> str:
    if isinstance(literal, str):
        return "yes or no" if literal in ("yes", "no") else "word"
    return "boolean" if isinstance(literal, bool) else ""


def _parameter_types(names: set[str], graph: Graph, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
    """Of the parameters that the fact fills just as it is. One that takes a number or text takes a number."""
    for node in graph.all_nodes:
        if node.tool and node.tool in tools:
            parameters = tools[node.tool].parameters.get("properties", {})
            filled = list(names)
            if "(" in node.action:
                sources: dict[str, Expression] = by_parameter(node.action, list(parameters))
                filled = [parameter for parameter, source in sources.items() if source.text in names]
            for each in filled:
                yield from _types(parameters.get(each) or {})


def _types(schema: Mapping[str, Any]) -> set[str]:
    options = schema.get("anyOf") or schema.get("oneOf") or [schema]
    listed = [each.get("type") if isinstance(each.get("type"), list) else [each.get("type")] for each in options]
    found = {_SCHEMA_TYPES[kind] for kinds in listed for kind in kinds if kind in _SCHEMA_TYPES}
    is_decimal = found == {"number", "text"} and any(
        "pattern" in each or each.get("type") == "number" for each in options
    )
    return {"number"} if is_decimal else found if len(found) == 1 else set()
