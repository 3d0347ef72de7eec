"""Building the JSON Schemas that a model's reply is held to."""

from collections.abc import Iterable
from typing import Any

from pgraph.core.tool import ToolSpec


def closed(properties: dict[str, Any], required: Iterable[str] | None = None) -> dict[str, Any]:
    """An object with no other properties. All are required, unless some are named."""
    names = list(properties if required is None else required)
    return {"type": "object", "properties": properties, "required": names, "additionalProperties": False}


def definitions(tools: Iterable[ToolSpec]) -> dict[str, Any]:
    """The `$defs` that a schema needs at its top to hold these tools' parameters."""
    shared = {name: part for tool in tools for name, part in tool.parameters.get("$defs", {}).items()}
    return {"$defs": shared} if shared else {}
