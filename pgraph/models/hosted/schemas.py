"""A tool's parameters in the part of JSON Schema that providers take. Calls are still checked against the original."""

from typing import Any

from pgraph.core.text import compact_json

JsonSchema = dict[str, Any]

_UNIONS = ("allOf", "anyOf", "oneOf")
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
_ANY = [{"type": name} for name in ("string", "number", "boolean", "object")]
_SAY_THE_TYPE = {"type", "$ref", "const", "properties", *_UNIONS}


def portable(parameters: JsonSchema, typed: bool) -> JsonSchema:
    """`typed` is for Gemini, to which a part that has no one type is otherwise declared as an object."""
    top = {"type": "object", "properties": {}, **parameters}
    # OpenAI and Anthropic refuse these at the top.
    if rules := {key: top.pop(key) for key in (*_UNIONS, "not", "enum", "const") if key in top}:
        for branch in (branch for key in _UNIONS for branch in rules.get(key, ())):
            named = _resolved(branch, top).get("properties", {})
            top["properties"] = top["properties"] | {k: v for k, v in named.items() if not top["properties"].get(k)}
        top = _described(top, f"The arguments must also fit {compact_json(rules)}.")
    return _part(top, typed)


def _resolved(branch: Any, root: JsonSchema) -> JsonSchema:
    if not isinstance(branch, dict):
        return {}
    found: JsonSchema = root.get("$defs", {}).get(branch.get("$ref", "").removeprefix("#/$defs/"), branch)
    return found


def _part(schema: Any, typed: bool) -> JsonSchema:
    part: JsonSchema = dict(schema) if isinstance(schema, dict) else {}
    kinds = part.get("type")
    if kinds == "array" or (isinstance(kinds, list) and "array" in kinds):
        part = _with_items(part)
    for key in part.keys() & {"properties", "$defs"}:
        part[key] = {name: _part(each, typed) for name, each in part[key].items()}
    for key in part.keys() & _UNIONS:
        part[key] = [_part(each, typed) for each in part[key]]
    for key in ("items", "additionalProperties"):
        if isinstance(part.get(key), dict):
            part[key] = _part(part[key], typed)
    return _typed(part) if typed else part


def _with_items(array: JsonSchema) -> JsonSchema:
    """Every array needs one schema for its items. That of a tuple is the union of its places."""
    items = array.get("items")
    places = array.pop("prefixItems", None) or (items if isinstance(items, list) else [])
    rest = array.pop("additionalItems", items)
    kinds = list({compact_json(each): each for each in [*places, rest] if isinstance(each, dict)}.values())
    if len(kinds) < 2:
        return array | {"items": kinds[0] if kinds else {}}
    return _described(array | {"items": {"anyOf": kinds}}, f"In this order: {compact_json(places)}.")


def _typed(part: JsonSchema) -> JsonSchema:
    if "oneOf" in part and "anyOf" not in part:
        part["anyOf"] = part.pop("oneOf")
    if len(part.get("allOf", ())) == 1:
        part = part.pop("allOf")[0] | part
    if isinstance(part.get("type"), list):
        own = {key: part.pop(key) for key in ("items", "properties", "required", "enum") if key in part}
        belongs = {"array": ("items",), "object": ("properties", "required"), "null": ()}
        part["anyOf"] = [
            {"type": kind} | {key: own[key] for key in belongs.get(kind, ("enum",)) if key in own}
            for kind in part.pop("type")
        ]
    if not part.keys() & _SAY_THE_TYPE:
        kinds = {_TYPES.get(type(each), "object") for each in part.get("enum", ())}
        part |= {"type": kinds.pop()} if len(kinds) == 1 else {"anyOf": [dict(each) for each in _ANY]}
    return part


def _described(part: JsonSchema, sentence: str) -> JsonSchema:
    return part | {"description": f"{part.get('description', '')} {sentence}".strip()}
