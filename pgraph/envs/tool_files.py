"""A tools file: plain typed Python functions, or functions with a JSON Schema."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pgraph.core.tools.tool import Tool, as_tool
from pgraph.core.workflow import Workflow
from pgraph.envs.loader import import_file
from pgraph.errors import InputError

ToolSource = str | Path | Sequence[Callable[..., Any] | Tool | Workflow]


class Toolkit(NamedTuple):
    functions: dict[str, Callable[..., Any] | Tool]
    workflows: list[Workflow]


def load_tools(source: ToolSource) -> dict[str, Callable[..., Any] | Tool]:
    """By name: the functions given, or a file's `TOOLS` list, or else its public functions."""
    return load_toolkit(source).functions


def load_toolkit(source: ToolSource) -> Toolkit:
    """The tools, and the workflows that stand among them or in a file's `WORKFLOWS` list."""
    if isinstance(source, str | Path):
        members = vars(import_file(Path(source)))
        functions, workflows = _tools_in(members), members.get("WORKFLOWS", [])
        if not isinstance(workflows, list | tuple) or not all(isinstance(each, Workflow) for each in workflows):
            raise InputError(f"{source}: WORKFLOWS is a list of pgraph.Workflow.")
    else:
        functions = _by_name(each for each in source if not isinstance(each, Workflow))
        workflows = [each for each in source if isinstance(each, Workflow)]
    for workflow in workflows:
        functions |= _by_name(workflow.tools)
    return Toolkit(functions, list(workflows))


def _tools_in(members: dict[str, Any]) -> dict[str, Callable[..., Any] | Tool]:
    """A function that the file only imports counts if it is declared with `@pgraph.tool`."""
    if isinstance(members.get("TOOLS"), list | tuple):
        return _by_name(members["TOOLS"])
    public = {name: value for name, value in members.items() if not name.startswith("_")}
    with_schema = [each for each in public.values() if isinstance(each, partial) and hasattr(each, "pgraph_spec")]
    # Offered beside its tool, the bare function would be a way around the schema and the risk.
    served = [_innermost(each) for each in with_schema]
    plain = [
        value
        for name, value in public.items()
        if inspect.isroutine(value) and getattr(value, "__name__", "") == name and value not in served
        if value.__module__ == members["__name__"] or hasattr(value, "pgraph_declaration")
    ]
    return _by_name([*plain, *with_schema])


def _innermost(function: Callable[..., Any]) -> Callable[..., Any]:
    return _innermost(function.func) if isinstance(function, partial) else function


def _by_name(functions: Iterable[Callable[..., Any] | Tool]) -> dict[str, Callable[..., Any] | Tool]:
    named: dict[str, Callable[..., Any] | Tool] = {}
    for each in functions:
        name = getattr(each, "__name__", None) or as_tool(each).spec.name
        if named.setdefault(name, each) != each:
            raise InputError(f"Two tools are named {name!r}.")
    return named
