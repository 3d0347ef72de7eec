"""A call's arguments, as far as the facts supply them."""

from contextlib import suppress
from typing import Any, NamedTuple

from pgraph.core.tools.tool import ToolSpec
from pgraph.core.values import as_data
from pgraph.graph.walker import Position


class Binding(NamedTuple):
    tool: ToolSpec
    arguments: dict[str, Any]
    missing: dict[str, str]
    """The parameters that still need a value, each with the fact that would have given it."""


def bind(position: Position, tool: ToolSpec) -> Binding:
    """Raises ValueError with the cause."""
    return Binding(tool, *position.arguments(tool.parameters))


def as_received(tool: ToolSpec, arguments: dict[str, Any]) -> dict[str, Any]:
    """With types converted and defaults filled in, or "500" and a missing amount would slip past `amount < 100`."""
    properties = tool.parameters.get("properties", {})
    defaults = {name: part["default"] for name, part in properties.items() if part and "default" in part}
    # A schema writes a decimal default as text, so defaults are converted too, unless one does not fit its own type.
    for given in (defaults | arguments, arguments):
        with suppress(ValueError):
            return defaults | dict(as_data(tool.check(given)))
    return defaults | arguments  # the call will not be made
