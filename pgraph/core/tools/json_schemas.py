"""Building the JSON Schemas that a model's reply is held to."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pgraph.core.tools.schemas import references
from pgraph.core.tools.tool import ToolSpec


def closed(properties: dict[str, Any], required: Iterable[str] | None = None) -> dict[str, Any]:
    """An object with no other properties. All are required, unless some are named."""
    names = list(properties if required is None else required)
    return {"type": "object", "properties": properties, "required": names, "additionalProperties": False}


def under_one_root(tools: Iterable[ToolSpec]) -> tuple[list[ToolSpec], dict[str, Any]]:
    """The tools as parts of one schema, and the `$defs` that it needs at its top."""
    parts: list[ToolSpec] = []
    shared: dict[str, Any] = {}
    for number, tool in enumerate(tools):
        own = tool.parameters.get("$defs", {})
        clashes = any(shared.get(name, part) != part for name, part in own.items())
        if clashes or not all(each.startswith("#/$defs/") for each in references(tool.parameters)):
            moved = shared[f"tool-{number}"] = _moved(tool.parameters, f"#/$defs/tool-{number}")
            parts.append(replace(tool, parameters=moved))
        else:
            shared |= own
            parts.append(tool)
    return parts, {"$defs": shared} if shared else {}


def _moved(part: Any, root: str) -> Any:
    if isinstance(part, list):
        return [_moved(each, root) for each in part]
    if not isinstance(part, dict):
        return part
    moved = {key: _moved(each, root) for key, each in part.items()}
    if isinstance(reference := part.get("$ref"), str) and reference.partition("/")[0] == "#":
        moved["$ref"] = root + reference[1:]
    return moved
