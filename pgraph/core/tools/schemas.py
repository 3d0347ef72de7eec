"""Tools that are declared in JSON Schema: reading a declaration, and holding values to a schema."""

import inspect
import json
import keyword
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import ConfigDict, TypeAdapter, ValidationError

from pgraph.errors import InputError

Check = Callable[[Any], Any]
"""Returns the value as it is to be used. Raises ValueError with the cause."""

_PARAMETERS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_RESULT = ("outputSchema", "output_schema")
_LENIENT = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)
_SCALARS: dict[str, Any] = {"string": str, "integer": int, "number": int | float, "boolean": bool}


class Declared(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]
    returns: dict[str, Any]


def read_declaration(declaration: Any) -> Declared:
    """In OpenAI's, Anthropic's, Bedrock's, Gemini's or MCP's shape."""
    fields = declaration
    if isinstance(declaration, Mapping):
        fields = declaration.get("function", declaration.get("toolSpec", declaration))
    if not isinstance(fields, Mapping) or not isinstance(fields.get("name"), str):
        raise InputError(f"A tool's declaration needs a `name`: {str(declaration)[:200]}")
    description = str(fields.get("description") or "")
    return Declared(fields["name"], description, _schema_in(fields, _PARAMETERS), _schema_in(fields, _RESULT))


def _schema_in(fields: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    schema: dict[str, Any] = next((fields[key] for key in keys if isinstance(fields.get(key), dict)), {})
    return schema["json"] if schema.keys() == {"json"} and isinstance(schema["json"], dict) else schema


def usable_schema(schema: Mapping[str, Any]) -> dict[str, Any]:
    """A copy, with shared parts under `$defs`, where the rest of pgraph looks. Raises ValueError with the cause."""
    try:
        text = json.dumps(dict(schema), allow_nan=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"it is not JSON: {error}") from None
    return deepcopy(_usable(text))


@lru_cache(maxsize=1024)  # tools may be built anew for every episode
def _usable(text: str) -> dict[str, Any]:
    from jsonschema import SchemaError
    from referencing import Registry
    from referencing.exceptions import Unresolvable
    from referencing.jsonschema import DRAFT202012

    schema: dict[str, Any] = json.loads(re.sub(r'("\$ref": "#/)definitions/', r"\1$defs/", text))
    try:
        _draft(schema).check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"{'.'.join(map(str, error.absolute_path))}: {error.message[:200]}") from None
    if "definitions" in schema:
        schema["$defs"] = schema.pop("definitions") | schema.get("$defs", {})
    resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(schema))
    for reference in references(schema):
        try:
            resolver.lookup(reference)
        except Unresolvable:
            raise ValueError(f"the $ref {reference!r} names no part of this schema") from None
    return schema


def references(part: Any) -> Iterator[str]:
    if isinstance(part, dict) and isinstance(part.get("$ref"), str):
        yield part["$ref"]
    for each in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from references(each)


def _draft(schema: Mapping[str, Any]) -> Any:
    from jsonschema import Draft202012Validator, validators

    return validators.validator_for(schema, default=Draft202012Validator)


def usable_parameters(schema: Mapping[str, Any]) -> dict[str, Any]:
    """With every parameter listed under `properties`. Raises ValueError with the cause."""
    usable = usable_schema(schema)
    if usable.get("type", "object") != "object" or "$ref" in usable:
        raise ValueError('parameters are an object: {"type": "object", "properties": {...}}')
    listed = usable.get("properties", {})
    if "properties" not in usable and (stray := [key for key, part in usable.items() if _is_typed(key, part)]):
        raise ValueError(f"{stray[0]!r} belongs under `properties`")
    allowed = {name: part for name, part in listed.items() if part is not False}
    properties: dict[str, Any] = {name: {} if part is True else part for name, part in allowed.items()}
    unlisted = {name: dict[str, Any]() for name in usable.get("required", ()) if name not in listed}
    return {"type": "object", **usable, "properties": properties | unlisted}


def _is_typed(key: str, part: Any) -> bool:
    return isinstance(part, dict) and "type" in part and key not in ("additionalProperties", "propertyNames")


def signature_for(parameters: Mapping[str, Any], function: Callable[..., Any]) -> inspect.Signature:
    """The tool's, for hooks and exported code to read. Raises ValueError if some call would not fit the function."""
    properties, own = parameters["properties"], inspect.signature(function)
    defaults = {name: part["default"] for name, part in properties.items() if "default" in part}
    required = parameters.get("required", ())
    for names in (properties, [*required, *defaults]):
        try:
            own.bind(**dict.fromkeys(names))
        except TypeError as error:
            raise ValueError(f"its function cannot be called with ({', '.join(names)}): {error}") from None
    defaults = {
        name: each.default for name, each in own.parameters.items() if each.default is not each.empty
    } | defaults
    return inspect.Signature(
        [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=own.empty if name in required else defaults.get(name)
            )
            for name in properties
            if name.isidentifier() and not keyword.iskeyword(name)
        ]
    )


def value_check(schema: Mapping[str, Any]) -> Check:
    from jsonschema import exceptions
    from referencing import Registry

    validator = _draft(schema)(schema, registry=Registry())  # an empty one fetches no `$ref`

    def check(value: Any) -> Any:
        if error := exceptions.best_match(validator.iter_errors(value)):
            raise ValueError(": ".join([*map(str, error.absolute_path), error.message]))
        return value

    return check


def arguments_check(parameters: Mapping[str, Any]) -> Check:
    """As for a typed function: "5" will do for 5, defaults are filled in, and an unknown name is refused."""
    properties = parameters["properties"]
    defaults = {name: part["default"] for name, part in properties.items() if "default" in part}
    # Else a model could set any other keyword of the function, such as one that a partial has fixed.
    has_parts = bool(parameters.keys() & {"allOf", "anyOf", "oneOf"})
    fits = value_check({"unevaluatedProperties" if has_parts else "additionalProperties": False, **parameters})

    def check(arguments: dict[str, Any]) -> dict[str, Any]:
        given = {name: _converted(value, properties.get(name, {}).get("type")) for name, value in arguments.items()}
        return deepcopy(defaults) | dict(fits(given))

    return check


def _converted(value: Any, kind: Any) -> Any:
    kinds = [each for each in (kind if isinstance(kind, list) else [kind]) if each != "null"]
    if len(kinds) == 1 and kinds[0] in _SCALARS and not isinstance(value, bool):
        with suppress(ValidationError):  # the schema's own complaint follows
            return _adapter(kinds[0]).validate_python(value)
    return value


@lru_cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_SCALARS[kind], config=_LENIENT)
