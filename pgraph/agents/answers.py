"""A person's answer as a fact, of the kind that the graph will use it as."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pgraph.core.tools.tool import ToolSpec
from pgraph.graph.actions import by_parameter
from pgraph.graph.schema import Graph

_YES_OR_NO = {"yes": True, "true": True, "no": False, "false": False}


class Misfit(Exception):
    """The answer would fail the run or take the wrong edge. The message says what to ask for."""


def read_answer(answer: str, name: str, graph: Graph, tools: Mapping[str, ToolSpec]) -> Any:
    """Raises Misfit."""
    value, types = _as_fact(answer), set(_parameter_types(name, graph, tools))
    if types & {"number", "integer"} and type(value) not in (int, float):
        raise Misfit("Answer with a plain number, with no comma or unit.")
    if types == {"string"} and not isinstance(value, str) and name not in graph.flags:
        return answer
    # Any text counts as true, "no" too.
    if (name in graph.flags or types == {"boolean"}) and value == answer:
        if answer.lower() not in _YES_OR_NO:
            raise Misfit("Answer yes or no, or put other text in double quotes.")
        return _YES_OR_NO[answer.lower()]
    return value


def _parameter_types(name: str, graph: Graph, tools: Mapping[str, ToolSpec]) -> Iterator[str]:
    """Of the parameters that the fact fills just as it is."""
    for node in graph.nodes:
        if node.tool and node.tool in tools:
            parameters = tools[node.tool].parameters.get("properties", {})
            filled = [name]
            if "(" in node.action:
                sources = by_parameter(node.action, list(parameters))
                filled = [parameter for parameter, source in sources.items() if source.text == name]
            yield from (str(kind) for each in filled if (kind := (parameters.get(each) or {}).get("type")))


def _as_fact(answer: str) -> Any:
    """A number, `true` or `false` is that value. All else is text, and so is a number in double quotes."""
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d{1,15})?|true|false", answer, re.ASCII):
        return json.loads(answer)
    return quoted[1] if (quoted := re.fullmatch(r'"([^"]*)"', answer)) else answer
