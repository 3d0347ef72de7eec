"""Each tool in one short entry, for a model that writes graphs."""

from collections.abc import Iterable, Mapping
from typing import Any

from pgraph.core.text import clip, compact_json
from pgraph.core.tools.tool import ToolSpec

_DEEPEST = 4
_LONGEST_NOTE = 300


def describe_tools(specs: Iterable[ToolSpec], limit: int = 3000) -> list[str]:
    """Such as `weigh(melon: string, wet?: boolean) -> {kilos: integer}: Weigh a melon.` Each part fits the limit.

    A long type of result is spelt out once, however many tools return it.
    """
    entries: list[str] = []
    mentions: dict[str, str] = {}
    for spec in specs:
        text = f"{spec.name}({clip(_fields(spec.parameters, spec.parameters, 0), limit)})"
        if spec.returns:
            result = _type(spec.returns, spec.returns, 0)
            text += f" -> {min(clip(result, limit), mentions.get(result, result), key=len)}"
            mentions.setdefault(result, f"the same type as {spec.name} returns")
        entries.append(f"{text}: {clip(spec.description, limit)}" if spec.description else text)
    return entries


def _fields(schema: Mapping[str, Any], root: Mapping[str, Any], depth: int) -> str:
    fields = []
    for name, part in (schema.get("properties") or {}).items():
        mark = "" if name in (schema.get("required") or ()) else "?"
        field = f"{name}{mark}: {_type(part, root, depth + 1)}"
        if isinstance(part, Mapping) and "default" in part:
            field += f" = {compact_json(part['default'])}"
        if isinstance(part, Mapping) and part.get("description"):
            field += f" ({clip(str(part['description']), _LONGEST_NOTE)})"
        fields.append(field)
    return ", ".join(fields)


def _type(schema: Any, root: Mapping[str, Any], depth: int) -> str:
    if not isinstance(schema, Mapping) or depth > _DEEPEST:
        return "any"
    if "$ref" in schema:
        return _type(root.get("$defs", {}).get(str(schema["$ref"]).rpartition("/")[2]), root, depth + 1)
    if "const" in schema:
        return compact_json(schema["const"])
    if isinstance(values := schema.get("enum"), list):
        return " | ".join(map(compact_json, values))
    if isinstance(options := schema.get("anyOf") or schema.get("oneOf"), list):
        return " | ".join(_type(option, root, depth + 1) for option in options)
    if isinstance(schema.get("properties"), Mapping):
        return "{" + _fields(schema, root, depth) + "}"
    if "items" in schema:
        return f"[{_type(schema['items'], root, depth)}]"
    kind = schema.get("type", "any")
    return " | ".join(map(str, kind)) if isinstance(kind, list) else str(kind)
