"""A domain's tools: declared in JSON Schema, and carried out by the methods of one class."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from pgraph.core.tools.declaration import Declaration
from pgraph.core.tools.schemas import arguments_check, read_declaration, usable_parameters
from pgraph.core.tools.tool import Tool, ToolSpec
from pgraph.documents.parser import read_document
from pgraph.envs.bundled.sop_bench.cells import plain
from pgraph.envs.loader import import_file
from pgraph.errors import InputError, blame

Manager = Callable[[], Any]
"""The class."""

_FIRST_ROWS = 5
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def read_manager(path: Path) -> Manager:
    """As for the benchmark's loader, it is the first class whose name ends in Manager."""
    with redirect_stdout(io.StringIO()):
        members = vars(import_file(path))
    members["print"] = lambda *words, **options: None  # some report their paths, which would spoil --json
    names = sorted(name for name in members if name.endswith("Manager") and not name.startswith("_"))
    if not names:
        raise InputError(f"{path}: there is no class whose name ends in Manager.")
    manager: Manager = members[names[0]]
    try:
        manager()
    except Exception as error:
        raise InputError(f"{path}: {names[0]}() failed: {blame(error)}") from error
    return manager


def read_specs(path: Path) -> list[ToolSpec]:
    document = read_document(path)
    if not isinstance(document.data, list):
        raise InputError(f"{path}:1: give a list of tool declarations.")
    specs = {}
    for index, declaration in enumerate(document.data):
        try:
            name, description, parameters, returns = read_declaration(declaration)
            parameters = usable_parameters(parameters)
        except (InputError, ValueError) as error:
            raise InputError(f"{document.where((index,))}: this tool's declaration cannot be used: {error}") from None
        specs[name] = ToolSpec(name, description, parameters, arguments_check(_types_only(parameters)), returns)
    return list(specs.values())


def _types_only(parameters: dict[str, Any]) -> dict[str, Any]:
    """The benchmark enforces no schema, and its own rows break their lengths and patterns, or have empty cells."""
    properties = {
        name: {"type": [part["type"], "null"]} if isinstance(part.get("type"), str) else {}
        for name, part in parameters["properties"].items()
    }
    return {"properties": properties, "required": parameters.get("required", [])}


def text_parameters(specs: Sequence[ToolSpec]) -> list[str]:
    parameters = (each for spec in specs for each in spec.parameters["properties"].items())
    return [name for name, part in parameters if part.get("type") == "string"]


def fresh_tools(manager: Manager, specs: Sequence[ToolSpec]) -> list[Tool]:
    """They share one instance of the class, which is made at the first call. They are mocks that look things up."""
    instance = cache(manager)
    return [Tool(spec, partial(_call, instance, spec.name), Declaration(effect="read")) for spec in specs]


def _call(instance: Manager, name: str, /, **arguments: Any) -> Any:
    arguments = deepcopy(arguments)  # they may be the episode's own facts
    if hasattr(instance(), "process_tool_call"):
        return plain(instance().process_tool_call(name, arguments))
    return plain(getattr(instance(), name)(**arguments))


def with_results(specs: Sequence[ToolSpec], manager: Manager, rows: Sequence[dict[str, Any]]) -> list[ToolSpec]:
    """Only the tools' code names their results' fields, so each is tried on a few rows. No value is kept."""
    results: dict[str, list[Any]] = {spec.name: [] for spec in specs}
    for row in _varied(rows):
        for tool in fresh_tools(manager, specs):
            arguments = {name: row[name] for name in tool.spec.parameters["properties"] if name in row}
            with suppress(Exception):  # the row lacks an argument, or the tool does not apply to it
                results[tool.spec.name].append(tool.function(**tool.spec.check(arguments)))
    return [replace(spec, returns=spec.returns or _schema_of(results[spec.name])) for spec in specs]


def _varied(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The first few, and enough others to show each type that a column has, such as null."""
    first: dict[tuple[str, type], int] = {}
    for index, row in enumerate(rows):
        for name, value in row.items():
            first.setdefault((name, type(value)), index)
    return [row for index, row in enumerate(rows) if index < _FIRST_ROWS or index in first.values()]


def _schema_of(values: Sequence[Any]) -> dict[str, Any]:
    """Names that differ from one object to the next may be a row's data, and are left out."""
    kinds = sorted({_TYPES.get(type(value), "null") for value in values})
    if len(kinds) != 1:
        return {"type": kinds} if kinds else {}
    if kinds == ["array"]:
        return {"type": "array", "items": _schema_of([item for value in values for item in value])}
    if kinds == ["object"] and all(value.keys() == values[0].keys() for value in values):
        properties = {name: _schema_of([value[name] for value in values]) for name in values[0]}
        return {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": kinds[0]}
