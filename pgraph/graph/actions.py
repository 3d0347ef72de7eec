"""Action strings: a tool's name, and optionally its arguments as in `open_case(parcel_id, level="high")`."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pgraph.graph.expressions import Expression, expression, syntax


@dataclass(frozen=True)
class Action:
    tool: str
    positional: tuple[Expression, ...] = ()
    named: tuple[tuple[str, Expression], ...] = ()

    @property
    def arguments(self) -> list[tuple[str | None, Expression]]:
        """Each with its name, if it has one."""
        return [*((None, source) for source in self.positional), *self.named]


@lru_cache(maxsize=65536)
def parse_action(text: str) -> Action:
    """Raises ValueError with the cause."""
    match = re.fullmatch(r"([\w.-]+)\s*(\(.*\))?", text.strip(), re.DOTALL)
    if not match:
        raise ValueError(f"{text[:80]!r} is not an action. Write `tool` or `tool(fact, name=fact)`.")
    try:
        source = f"tool{match[2] or '()'}"
        call = syntax(source)
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError("it must be a single call")
        names = [keyword.arg for keyword in call.keywords if keyword.arg]
        if len(set(names)) < len(call.keywords):
            raise ValueError("each argument needs its own name")
        written, nodes = source.encode(), (*call.args, *(keyword.value for keyword in call.keywords))
        values = [expression(written[node.col_offset : node.end_col_offset].decode()) for node in nodes]
    except ValueError as error:
        raise ValueError(f"{text[:80]!r} is not an action: {error}") from None
    count = len(call.args)
    return Action(match[1], tuple(values[:count]), tuple(zip(names, values[count:], strict=True)))


def by_parameter(action: str, parameters: Sequence[str]) -> dict[str, Expression]:
    """An action's expressions, each under the parameter that it fills. Raises ValueError if they do not fit."""
    parsed = parse_action(action)
    named = dict(parsed.named)
    positional = {}
    for index, source in enumerate(parsed.positional):
        name = source.text if source.text in parameters else next(iter(parameters[index:]), None)
        if name is None or name in positional or name in named:
            raise ValueError(f"{action} does not fit {parsed.tool}({', '.join(parameters)})")
        positional[name] = source
    return positional | named


@lru_cache(maxsize=65536)
def inputs_given(run: str, inputs: tuple[str, ...]) -> dict[str, Expression]:
    """What a `run` gives for each input. With no parentheses, it is the fact of that name. Raises ValueError."""
    if "(" not in run:
        return {name: expression(name) for name in inputs}
    given, signature = by_parameter(run, inputs), f"{parse_action(run).tool}({', '.join(inputs)})"
    if unknown := [name for name in given if name not in inputs]:
        raise ValueError(f"{signature} has no input {unknown[0]!r}")
    if missing := [name for name in inputs if name not in given]:
        raise ValueError(f"{signature} needs its input {missing[0]!r}")
    return given
