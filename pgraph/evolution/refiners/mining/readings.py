"""What a mined expression can read of the facts: fields, and the items, lengths and columns of lists."""

import json
import keyword
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pgraph.graph.expressions import Facts

_RESERVED = {"always", "true", "false", "null", "none"}
_DEEPEST = 6
_MOST_FLAGS = 3
ITEM = ""
"""Stands in a path for a list's item, which has no name."""
RARE = object()
"""Stands for a value that no expression may name."""


class FactReading(NamedTuple):
    text: str
    """The expression."""
    path: tuple[str, ...]
    """The names of the fields on its way."""


Readings = dict[FactReading, Any]
"""A value is a number, text, a flag, None, a tuple of flags, or the frozenset of a list's members."""


class Reader:
    """Reads each fact once, however many later steps still know it."""

    def __init__(self, sift: Callable[[Readings], Readings] = dict) -> None:
        self._sift = sift
        self._read: dict[tuple[str, int], tuple[Any, Readings]] = {}

    def __call__(self, facts: Facts) -> Readings:
        found: Readings = {}
        for name, value in facts.items():
            if (key := (name, id(value))) not in self._read:
                self._read[key] = value, self._sift(readings({name: value}))  # the value keeps its id from reuse
            found |= self._read[key][1]
        return found


def readings(facts: Facts) -> Readings:
    return dict(_fields("", (), facts))


def _fields(prefix: str, path: tuple[str, ...], fields: Mapping[Any, Any]) -> Iterator[tuple[FactReading, Any]]:
    for name, value in fields.items():
        if isinstance(name, str) and _is_path(name):
            yield from _parts(prefix + name, (*path, name), value)


def _parts(text: str, path: tuple[str, ...], value: Any) -> Iterator[tuple[FactReading, Any]]:
    if is_number(value) or _is_kind(value):
        yield FactReading(text, path), value
    elif len(path) < _DEEPEST and isinstance(value, Mapping):
        yield from _fields(f"{text}.", path, value)
    elif len(path) < _DEEPEST and isinstance(value, list) and path.count(ITEM) < 2:
        yield from _of_list(text, path, value)


def _of_list(text: str, path: tuple[str, ...], items: Sequence[Any]) -> Iterator[tuple[FactReading, Any]]:
    if 0 < len(items) <= _MOST_FLAGS and all(isinstance(item, bool) for item in items):
        yield FactReading(text, path), tuple(items)
        return
    for index in (0, 1, -1):
        if -len(items) <= index < len(items):
            yield from _parts(f"{text}[{index}]", (*path, ITEM), items[index])
    yield FactReading(f"len({text})", (*path, "len")), len(items)
    yield from _of_column(text, (*path, ITEM), items)
    if items and all(isinstance(item, Mapping) for item in items):
        for name in items[0]:
            if isinstance(name, str) and can_be_written(name) and all(name in item for item in items):
                column = [item[name] for item in items]
                yield from _of_column(f"[item.{name} for item in {text}]", (*path, ITEM, name), column)


def _of_column(text: str, path: tuple[str, ...], values: Sequence[Any]) -> Iterator[tuple[FactReading, Any]]:
    if all(map(_is_kind, values)):
        yield FactReading(text, path), frozenset(values)
    elif all(map(is_number, values)):
        for name, value in ("sum", sum(values)), ("max", max(values)), ("min", min(values)):
            yield FactReading(f"{name}({text})", path), value


def can_be_written(name: str) -> bool:
    return name.isidentifier() and not (keyword.iskeyword(name) or name.lower() in _RESERVED or name[:2] == "__")


@lru_cache(maxsize=4096)
def _is_path(name: str) -> bool:
    return all(map(can_be_written, name.split(".")))


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e100


def _is_kind(value: Any) -> bool:
    return isinstance(value, str | bool | None)


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
