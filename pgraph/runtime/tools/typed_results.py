"""A tool's result with its types, as JSON, so that a hook gets the same value in a resumed run.

Nothing is unpickled or imported: a value is rebuilt only from a class that the process has already defined.
"""

import sys
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path, PurePath
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, TypeAdapter

from pgraph.runtime.resume.own_code import is_own_class

_SCALARS: dict[str, Any] = {
    each.__name__: each for each in (Decimal, Fraction, datetime, date, time, timedelta, UUID, bytes, Path, PurePath)
}
_COLLECTIONS = {each.__name__: each for each in (list, tuple, set, frozenset)}
_BYTES = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
_DEEPEST = 40


def encode(value: Any, depth: int = 0) -> Any:
    """A plain scalar as it is, and anything else as its form, its class's name and its content."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    kind = type(value)
    name = f"{kind.__module__}:{kind.__qualname__}"

    def inner(each: Any) -> Any:
        return encode(each, depth + 1)

    if depth > _DEEPEST:
        return ["lost", name, None]
    if isinstance(value, Enum):
        return ["enum", name, inner(value.value)]
    for scalar, base in _SCALARS.items():
        if isinstance(value, base):
            return ["scalar", scalar, TypeAdapter(base, config=_BYTES).dump_json(value).decode()]
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return ["named tuple", name, list(map(inner, value))]
    if kind in _COLLECTIONS.values():
        return ["collection", kind.__name__, list(map(inner, value))]
    if isinstance(value, dict) and kind.__module__ in ("builtins", "collections"):
        return ["dict", name, [[inner(key), inner(each)] for key, each in value.items()]]
    if (attributes := _attributes(value)) is not None:
        return ["object", name, {key: inner(each) for key, each in attributes.items()}]
    return ["lost", name, None]


def decode(encoded: Any) -> Any:
    """Raises ValueError if a part of it cannot be rebuilt."""
    if not isinstance(encoded, list):
        return encoded
    form, name, content = encoded
    match form:
        case "scalar":
            return TypeAdapter(_SCALARS[name], config=_BYTES).validate_json(content)
        case "collection":
            return _COLLECTIONS[name](map(decode, content))
        case "dict":
            return {decode(key): decode(each) for key, each in content}
        case "enum" if issubclass(kind := _class(name), Enum):
            return kind(decode(content))
        case "named tuple" if issubclass(kind := _class(name), tuple):
            return tuple.__new__(kind, map(decode, content))
        case "object":
            return _built(_class(name), {key: decode(each) for key, each in content.items()})
    raise ValueError(f"a {name.partition(':')[2]} cannot be stored")


def _attributes(value: Any) -> dict[str, Any] | None:
    if isinstance(value, BaseModel):
        return dict(value)
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    is_plain = all(map(is_own_class, type(value).__mro__[:-1])) or type(value) is SimpleNamespace
    return vars(value) if is_plain and hasattr(value, "__dict__") else None


def _built(kind: type[Any], attributes: dict[str, Any]) -> Any:
    if issubclass(kind, BaseModel):
        return kind.model_construct(**attributes)
    if kind is SimpleNamespace:
        return SimpleNamespace(**attributes)
    if not (is_dataclass(kind) or is_own_class(kind)):
        raise ValueError(f"a {kind.__name__} cannot be stored")
    built = object.__new__(kind)
    for name, each in attributes.items():
        object.__setattr__(built, name, each)
    return built


def _class(name: str) -> type[Any]:
    module, _, qualified = name.partition(":")
    if isinstance(found := getattr(sys.modules.get(module), qualified, None), type):
        return found
    nested = [each for each in _subclasses(object) if (each.__module__, each.__qualname__) == (module, qualified)]
    if not nested:
        raise ValueError(f"the class {qualified} is not defined")
    return nested[-1]


def _subclasses(kind: type[Any]) -> Iterator[type[Any]]:
    for each in type.__subclasses__(kind):
        yield each
        yield from _subclasses(each)
