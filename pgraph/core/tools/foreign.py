"""The tools of an agent that is not ours. pgraph describes them to the refiner, and never calls them."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NoReturn

from pgraph.core.tools.schemas import arguments_check, read_declaration, usable_parameters
from pgraph.core.tools.tool import Tool, ToolSpec, as_tool
from pgraph.errors import PgraphError

_ANSWER_TOOLS = ("final_answer", "submit")
"""What smolagents and Inspect call `finish`."""


def described(tool: Any) -> Tool:
    """From a function, a name, a framework's tool object, or a declaration in some provider's shape."""
    declaration = _declaration(tool)
    return as_tool(tool) if declaration is None else Tool(declared_spec(declaration), _never_called)


def declared_spec(declaration: Any) -> ToolSpec:
    name, description, parameters, _ = read_declaration(declaration)
    return ToolSpec(name, description, parameters, partial(_checked, parameters))


def finishing(tools: Mapping[str, ToolSpec]) -> str | None:
    """The one that is a framework's own `finish`, if any."""
    takes_answer = [name for name, spec in tools.items() if [*spec.parameters.get("properties", ())] == ["answer"]]
    return next((name for name in _ANSWER_TOOLS if name in takes_answer), None)


def _declaration(tool: Any) -> Any:
    """Frameworks are known by their attributes, so that none has to be imported."""
    if isinstance(tool, str | Mapping):
        return {"name": tool} if isinstance(tool, str) else tool
    if hasattr(tool, "__registry_info__"):
        from inspect_ai.tool import ToolDef

        tool = ToolDef(tool)
    tool = getattr(tool, "tool_def", tool)  # pydantic-ai
    parameters = _parameters(tool)
    return (
        None if parameters is None else {"name": tool.name, "description": tool.description, "parameters": parameters}
    )


def _parameters(tool: Any) -> Any:
    if hasattr(tool, "tool_call_schema"):  # LangChain
        return {"properties": tool.args}
    if hasattr(tool, "inputs") and hasattr(tool, "output_type"):
        from smolagents.models import get_tool_json_schema

        return get_tool_json_schema(tool)["function"]["parameters"]
    if hasattr(schema := getattr(tool, "parameters", None), "model_dump"):  # Inspect
        return schema and schema.model_dump(exclude_none=True)
    # The Agents SDK, and pydantic-ai
    return getattr(tool, "params_json_schema", None) or getattr(tool, "parameters_json_schema", None)


def _checked(parameters: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Frameworks take "500" for 500, so a precondition must too."""
    return arguments_check(usable_parameters(parameters))(arguments) if parameters.get("properties") else arguments


def _never_called(**arguments: Any) -> NoReturn:
    raise PgraphError("Only your own agent can call this tool.")
