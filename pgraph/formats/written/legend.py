"""What a reader who has only the exported text must be told of the names in it."""

import ast
from collections.abc import Iterator

from pgraph.core.tools.tool import FINISH
from pgraph.formats.written.plain_words import plain_words
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import Expression, expression
from pgraph.graph.schema import Graph

BUILT_IN = {
    "task": "`task` is the text of the request.",
    "result": "`result` is the latest call's result, as text.",
    "calls": "`calls` lists the calls so far, each with its `tool`, `arguments`, `result` and `failed`.",
}
_FUNCTIONS = {
    "find": '`find(pattern, text)` gives the first group of the first match, or else the match, or else "".',
    "find_all": "`find_all(pattern, text)` is Python's `re.findall`.",
    "sub": "`sub(pattern, replacement, text)` is Python's `re.sub`.",
    "unique": "`unique(items)` drops repeats.",
    "from_json": "`from_json(text)` reads JSON.",
    "to_json": "`to_json(value)` writes JSON.",
    "days_between": "`days_between(start, end)` counts calendar days.",
}


def legend(graph: Graph) -> Iterator[str]:
    """One sentence for each thing that the graph uses."""
    used = list(expressions_of(graph))
    computed = {name for node in graph.nodes for name in node.set}
    facts = {name.partition(".")[0] for each in used for name in each.facts} - computed
    calls = [node.func for each in used for node in ast.walk(each.tree) if isinstance(node, ast.Call)]
    functions = {function.id for function in calls if isinstance(function, ast.Name)}
    if computed or functions or not all(plain_words(each.text) for each in used):
        yield "Code is Python, in which `a.b` is the field `b` of `a`."
    if computed:
        yield "A fact that a step sets keeps its value until it is set again."
    if built_in := [text for name, text in BUILT_IN.items() if name in facts]:
        yield from built_in
        yield "A fact of the same name hides it." if len(built_in) == 1 else "A fact of the same name hides each."
    if "arguments" in facts and graph.preconditions:
        yield "In a precondition, `arguments` holds those of the call."
    yield from (text for name, text in _FUNCTIONS.items() if name in functions)
    if any(node.auto and node.tool for node in graph.nodes):
        yield "To call automatically is to make the call as it is written, with no judgement."
    if graph.nodes_for(FINISH):
        yield f"If you have no tool `{FINISH}`, give its answer as your final reply."


def expressions_of(graph: Graph) -> Iterator[Expression]:
    for node in graph.nodes:
        yield from map(expression, filter(None, [node.postcondition, *node.set.values()]))
        if node.action:
            action = parse_action(node.action)
            yield from (*action.positional, *dict(action.named).values())
    yield from (expression(edge.when) for edge in graph.edges if edge.when)
    yield from (expression(rule.when) for rule in graph.preconditions)
