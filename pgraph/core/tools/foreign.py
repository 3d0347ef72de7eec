"""The tools of an agent that is not ours. pgraph describes them to the refiner, and never calls them."""

from collections.abc import Mapping
from typing import Any, NoReturn

from pgraph.core.tools.schemas import read_declaration
from pgraph.core.tools.tool import Tool, ToolSpec, as_tool
from pgraph.errors import PgraphError


def described(tool: Any) -> Tool:
    """From a function, a name, a LangChain tool, or a declaration in some provider's shape."""
    if isinstance(tool, str):
        tool = {"name": tool}
    elif hasattr(tool, "tool_call_schema"):
        tool = {"name": tool.name, "description": tool.description, "parameters": {"properties": tool.args}}
    elif not isinstance(tool, Mapping):
        return as_tool(tool)
    return Tool(declared_spec(tool), _never_called)


def declared_spec(declaration: Any) -> ToolSpec:
    name, description, parameters, _ = read_declaration(declaration)
    return ToolSpec(name, description, parameters, dict)


def _never_called(**arguments: Any) -> NoReturn:
    raise PgraphError("Only your own agent can call this tool.")
