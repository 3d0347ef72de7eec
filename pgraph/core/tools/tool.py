"""Tools: plain typed functions, with a schema that is derived from their signature, or else given."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, TypedDict, TypeVar, Unpack, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from pgraph.core.text import compact_json
from pgraph.core.tools.declaration import Declaration, Effect, Hook, Risk
from pgraph.core.tools.schemas import (
    arguments_check,
    read_declaration,
    signature_for,
    usable_parameters,
    usable_schema,
    value_check,
)
from pgraph.documents.schema import explain
from pgraph.errors import InputError

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

FINISH = "finish"
"""Calling the tool of this name ends an episode."""
RESPOND = "respond"
"""Where there is no `finish`, what an agent says in plain text is a call of this tool, with `message`."""
_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


@dataclass(frozen=True)
class ToolSpec:
    """What an agent knows of a tool. It holds nothing to call."""

    name: str
    description: str
    parameters: dict[str, Any]
    """JSON Schema."""
    check: Callable[[dict[str, Any]], dict[str, Any]]
    """Arguments as the function wants them. Raises ValueError with the cause."""
    returns: dict[str, Any] = field(default_factory=dict)
    """The result's JSON Schema, as far as it is known."""
    check_result: Callable[[Any], object] = lambda result: result
    """From JSON data to the tool's return type. Raises ValueError with the cause."""
    only_reads: bool = False

    @property
    def declaration(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    @property
    def signature(self) -> str:
        required = self.parameters.get("required", ())
        names = [name if name in required else f"{name}?" for name in self.parameters.get("properties", ())]
        return f"{self.name}({', '.join(names)})"


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    function: Callable[..., Any]
    declared: Declaration = field(default_factory=Declaration)

    @property
    def takes_paths(self) -> bool:
        return bool(
            self.declared.paths or re.search(r'"format":"(file-|directory-)?path"', compact_json(self.spec.parameters))
        )


Functions = Sequence[Callable[..., Any] | Tool]


class Declaring(TypedDict, total=False):
    """docs/strict.md describes each, and docs/your-task.md the first."""

    schema: Mapping[str, Any]
    effect: Effect
    risk: Risk | Hook
    verify: Hook | None
    undo: Hook | None
    timeout: float | None
    rate_limit: tuple[int, float] | None
    paths: Collection[str]
    observer: bool
    parallel: bool
    repeatable: bool


@overload
def tool(function: FunctionT, /, **declared: Unpack[Declaring]) -> FunctionT: ...
@overload
def tool(**declared: Unpack[Declaring]) -> Callable[[FunctionT], FunctionT]: ...
def tool(function: Any = None, /, **declared: Any) -> Any:
    """Say more about a tool. The function stays a plain function. Undeclared, a tool is a write of low risk.

    With a `schema`, the result is a new function that calls this one, so that one can serve many declarations.
    """
    has_schema, schema = "schema" in declared, declared.pop("schema", None)
    declaration = Declaration(**declared)

    def declare(function: Any) -> Any:
        if not callable(function):
            raise InputError(f"Give pgraph.tool a function, and any declaration as schema=. {function!r:.200} is none.")
        if has_schema:
            earlier = getattr(function, "pgraph_declaration", declaration)  # its risk must not get lost
            return _with_schema(function, schema, replace(earlier, **declared))
        declaration.check(function)
        function.pgraph_declaration = declaration
        return function

    return declare if function is None else declare(function)


def as_tool(function: Tool | Callable[..., Any]) -> Tool:
    if isinstance(function, Tool):
        return function
    if isinstance(function, Mapping):
        raise InputError(
            f"The declaration of {read_declaration(function).name!r} needs a function to call: "
            "pgraph.tool(function, schema=declaration)."
        )
    if not callable(function) or not _NAME.fullmatch(getattr(function, "__name__", "")):
        raise InputError(f"{function!r} cannot be a tool: give a function whose name is ASCII letters and _.")
    if not (spec := getattr(function, "pgraph_spec", None)):
        # A simulator's methods are bound anew for every episode, and share one schema.
        spec = _spec(function.__func__, True) if inspect.ismethod(function) else _spec(function, False)
    return Tool(spec, function, getattr(function, "pgraph_declaration", Declaration()))


def _with_schema(function: Callable[..., Any], schema: Any, declaration: Declaration) -> Callable[..., Any]:
    if isinstance(schema, Mapping) and schema.get("type") == "object":  # the parameters alone
        name, about = getattr(function, "__name__", None), inspect.getdoc(function)
        schema = {"name": name, "description": schema.get("description") or about, "parameters": dict(schema)}
    name, description, parameters, returns = read_declaration(schema)
    try:
        if not _NAME.fullmatch(name):
            raise ValueError("a name has up to 64 ASCII letters, digits, _ and -, or providers refuse it")
        parameters, returns = usable_parameters(parameters), usable_schema(returns)
        signature = signature_for(parameters, function)
    except ValueError as error:
        raise InputError(f"The schema of the tool {name!r}: {error}.") from None
    spec = ToolSpec(name, description, parameters, arguments_check(parameters), returns, value_check(returns))
    declared = partial(function)
    vars(declared).update(__name__=name, __signature__=signature, pgraph_spec=spec, pgraph_declaration=declaration)
    declaration.check(declared)
    return declared


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, and every request would pay for them."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@lru_cache(maxsize=1024)
def _spec(function: Callable[..., Any], is_method: bool) -> ToolSpec:
    try:
        model = _arguments_model(function, is_method)
        schema = model.model_json_schema(schema_generator=_Untitled)
    except (NameError, ValueError, PydanticUserError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The tool {function.__name__!r} has a parameter that JSON cannot fill: {cause}") from None
    del schema["title"]
    names = {key: info.alias or key for key, info in model.model_fields.items()}

    def check(arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            checked = model.model_validate(arguments)
        except ValidationError as error:
            raise ValueError(explain(error)) from None
        return {names[key]: getattr(checked, key) for key in names if key in checked.model_fields_set}

    return ToolSpec(function.__name__, inspect.getdoc(function) or "", schema, check, *_result_schema(function))


def _result_schema(function: Callable[..., Any]) -> tuple[dict[str, Any], Callable[[Any], object]]:
    """A return type that JSON Schema cannot describe holds the result to nothing."""
    hint = get_type_hints(function, include_extras=True).get("return", Any)
    try:
        adapter = TypeAdapter[Any](Any if hint is type(None) else hint)
        schema = {"type": "null"} if hint is type(None) else adapter.json_schema(schema_generator=_Untitled)
    except PydanticUserError:
        return {}, lambda result: result

    def check(result: Any) -> object:
        try:
            return adapter.validate_python(result, strict=False)
        except ValidationError as error:
            raise ValueError(explain(error)) from None

    return schema, check


def _arguments_model(function: Callable[..., Any], is_method: bool) -> type[BaseModel]:
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(list(inspect.signature(function).parameters.values())[is_method:]):
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise ValueError(f"{parameter.name!r} is positional only")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = ... if parameter.default is parameter.empty else parameter.default
            # Aliases let a parameter be called `schema`, `json` or `_id`, which a pydantic field cannot.
            fields[f"field{index}"] = (hints.get(parameter.name, Any), Field(default, alias=parameter.name))
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
    return create_model(function.__name__, __config__=config, **fields)


@tool(effect="read")
def finish(answer: str) -> None:
    """End the task and give the final answer."""


def with_finish(functions: Functions) -> Functions:
    tools = list(map(as_tool, functions))
    return tools if any(tool.spec.name == FINISH for tool in tools) else [*tools, finish]


def toolbox(functions: Functions) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for tool in map(as_tool, functions):
        if tools.setdefault(tool.spec.name, tool) is not tool:
            raise InputError(f"Two tools are named {tool.spec.name!r}.")
    return tools


def schema_spec(name: str, description: str, parameters: dict[str, Any]) -> ToolSpec:
    """For a tool that comes with a JSON Schema and no signature."""
    return ToolSpec(name, description, parameters, value_check(parameters))
