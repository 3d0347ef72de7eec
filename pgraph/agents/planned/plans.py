"""A typed plan: its schema, the checks before it runs, and the graph that is walked for each step."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pgraph.agents.chooser import CONFIDENCE, label
from pgraph.agents.planned.order import Plan, in_order
from pgraph.core.tools.json_schemas import closed, under_one_root
from pgraph.core.tools.tool import ToolSpec, schema_spec
from pgraph.errors import suggestion
from pgraph.graph.expressions import ALWAYS, Facts, expression, has_fact
from pgraph.graph.references import reference_errors
from pgraph.graph.schema import END, Edge, Graph, Node

MAX_PLAN_STEPS = 30

_FACT = r"^[A-Za-z_][A-Za-z0-9_.]*$"
_OPTIONAL = {
    "after": {"type": "array", "items": {"type": "integer"}},
    "when": {"type": "string"},
    "expect": {"type": "string"},
}


def plan_option(tools: Mapping[str, ToolSpec], facts: Facts, conditional: bool) -> ToolSpec:
    """What the planner calls. Its check refuses a plan that could not run."""
    optional = _OPTIONAL if conditional else {}
    parts, definitions = under_one_root(tools.values())
    calls = [
        closed({"tool": {"const": name}, "arguments": _arguments(tool), **optional}, ["tool", "arguments"])
        for name, tool in zip(tools, parts, strict=True)
    ]
    steps = {"type": "array", "maxItems": MAX_PLAN_STEPS if calls else 0}
    outline = label("submit_plan", "Submit the plan.", steps=steps | {"items": _ANY_STEP}, confidence=CONFIDENCE)

    def check(arguments: dict[str, Any]) -> dict[str, Any]:
        # The outline's errors, and then each step's, say more than the whole schema's would.
        _check(outline.check(arguments)["steps"], tools, facts)
        return arguments

    properties = {"steps": steps | {"items": {"anyOf": calls} if calls else {}}, "confidence": CONFIDENCE}
    parameters = closed(properties) | definitions
    return replace(outline, parameters=parameters, check=check)


_ANY_STEP = closed({"tool": {"type": "string"}, "arguments": {"type": "object"}, **_OPTIONAL}, ["tool"])


def _arguments(tool: ToolSpec) -> dict[str, Any]:
    reference = closed({"fact": {"type": "string", "pattern": _FACT}}, ["fact"])
    properties = {name: {"anyOf": [part, reference]} for name, part in tool.parameters.get("properties", {}).items()}
    return closed(properties, tool.parameters.get("required", ()))


def _reference(value: Any) -> str | None:
    is_reference = isinstance(value, dict) and [*value] == ["fact"] and re.fullmatch(_FACT, str(value["fact"]))
    return str(value["fact"]) if is_reference else None


def _check(plan: Plan, tools: Mapping[str, ToolSpec], facts: Facts) -> None:
    for number, rests_on in in_order(plan).items():
        try:
            _check_step(number, plan[number - 1], tools, facts, {n: tools[plan[n - 1]["tool"]] for n in rests_on})
        except ValueError as error:
            raise ValueError(f"step {number}: {error}") from None


def _check_step(
    number: int, step: dict[str, Any], tools: Mapping[str, ToolSpec], facts: Facts, earlier: dict[int, ToolSpec]
) -> None:
    if (name := step["tool"]) not in tools:
        raise ValueError(f"{name!r} is not a tool of this workflow.{suggestion(name, tools)}")
    tool, arguments = tools[name], step.get("arguments", {})
    used = {fact for fact in map(_reference, arguments.values()) if fact}
    if used:
        schema_spec(name, "", _arguments(tool) | {"$defs": tool.parameters.get("$defs", {})}).check(arguments)
    else:
        tool.check(arguments)
    _require_known(used | _read_by(step.get("when")), facts, earlier)
    _require_known(_read_by(step.get("expect")), facts, earlier | {number: tool})
    for message, _ in reference_errors(step_graph(number, step)[0]):
        raise ValueError(message)


def _read_by(condition: str | None) -> set[str]:
    return set(expression(condition).facts) if condition else set()


def _require_known(names: set[str], facts: Facts, earlier: dict[int, ToolSpec]) -> None:
    for fact in sorted(names):
        if not has_fact(facts, fact) and not _will_be_known(fact, earlier):
            raise ValueError(f"{fact!r} is not known, and no step that this one comes after returns it.")


def _will_be_known(fact: str, earlier: dict[int, ToolSpec]) -> bool:
    first, _, rest = fact.partition(".")
    if match := re.fullmatch(r"step([1-9]\d?)", first):
        return bool(rest) and _will_be_known(rest, {n: tool for n, tool in earlier.items() if n == int(match[1])})
    return any((returned := returned_facts(tool)) is None or first in returned for tool in earlier.values())


def returned_facts(tool: ToolSpec) -> list[str] | None:
    """None if its return type does not say. Text may hold a JSON object, so it does not."""
    kind = tool.returns.get("type")
    if kind == "object":
        return list(tool.returns.get("properties", ())) or None
    return None if kind in (None, "string") else [] if kind == "null" else [tool.name]


def step_graph(number: int, step: dict[str, Any]) -> tuple[Graph, dict[str, Any]]:
    """A step as a graph, and the values that its action reads. Those stay data, and are never parsed."""
    named: list[str] = []
    values = {}
    for name, value in step.get("arguments", {}).items():
        if not (source := _reference(value)):
            values[source := f"_{number}_{len(named)}"] = value
        named.append(f"{name}={source}")
    gate = Node(id=f"before step{number}", type="STATE")
    call = Node(id=f"step{number}", action=f"{step['tool']}({', '.join(named)})", postcondition=step.get("expect", ""))
    edges = (
        Edge(source=gate.id, target=call.id, when=step.get("when") or ALWAYS),
        Edge(source=gate.id, target=END, when=ALWAYS),
        Edge(source=call.id, target=END),
    )
    return Graph(start=gate.id, nodes=(gate, call, Node(id=END, type="STATE")), edges=edges), values
