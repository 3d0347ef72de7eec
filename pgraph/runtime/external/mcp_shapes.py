"""What MCP allows in a tool's schema, in the shape that pgraph and the providers take."""

import copy
from typing import Any


def current_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """The same in JSON Schema 2020-12. Servers that are written in TypeScript often give draft 7."""
    from referencing.jsonschema import DRAFT202012

    upgraded = copy.deepcopy(schema)
    waiting = [upgraded]
    while waiting:
        if isinstance(part := waiting.pop(), dict):
            _upgrade(part)
            waiting += DRAFT202012.subresources_of(part)
    return upgraded


def _upgrade(schema: dict[str, Any]) -> None:
    schema.pop("$schema", None)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.pop("additionalItems", {})
    if "definitions" in schema:
        schema["$defs"] = schema.pop("definitions") | schema.get("$defs", {})
    if isinstance(schema.get("$ref"), str):
        schema["$ref"] = schema["$ref"].replace("#/definitions/", "#/$defs/")
    for name, needs in schema.pop("dependencies", {}).items():
        schema.setdefault("dependentRequired" if isinstance(needs, list) else "dependentSchemas", {})[name] = needs
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
