"""A fact's new value as a change to its last one, so that a loop over a list does not store the list at each step."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, count
from operator import ne
from typing import Any

from pgraph.core.text import compact_json

_SHORT = 8
"""A list or an object with no more items is written whole, unless one of them is long."""
_SHORT_TEXT = 200

Values = Mapping[str, Any]


def as_changes(history: Iterable[Values]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """For each step's values: those that are written whole, and the changes to the others."""
    last: dict[str, Any] = {}
    for values in history:
        changes = {name: change for name, new in values.items() if (change := _change(last.get(name), new))}
        last |= values
        yield {name: None if name in changes else new for name, new in values.items()}, changes


def from_changes(history: Iterable[tuple[Values, Values]]) -> Iterator[dict[str, Any]]:
    last: dict[str, Any] = {}
    for whole, changes in history:
        values = {**whole, **{name: _applied(last[name], change) for name, change in changes.items()}}
        last |= values
        yield values


def _change(old: Any, new: Any) -> dict[str, Any] | None:
    if type(old) is not type(new):
        return None
    if isinstance(new, dict):
        return _object_change(old, new)
    if isinstance(new, str) and len(old) > _SHORT_TEXT and (start := new.find(old)) >= 0:
        return {"parts": [{"new": new[:start]}, {"old": [0, len(old)]}, {"new": new[start + len(old) :]}]}
    if isinstance(new, str) and len(new) > _SHORT_TEXT and (start := old.find(new)) >= 0:
        return {"parts": [{"old": [start, start + len(new)]}]}
    return _list_change(old, new) if isinstance(new, list) and len(new) > _SHORT else None


def _list_change(old: list[Any], new: list[Any]) -> dict[str, Any] | None:
    """Runs of the old list's items, with new ones between."""
    parts: list[dict[str, Any]] = []
    done = start = 0
    while done < len(new) and len(parts) <= _SHORT:
        try:
            found = old.index(new[done], start)
        except ValueError:
            found = len(old)
        most = min(len(old) - found, len(new) - done)
        length = next(compress(count(), map(ne, old[found:], new[done:])), most)
        if length and _is_same(old[found : found + length], new[done : done + length]):
            parts.append({"old": [found, found + length]})
            done, start = done + length, found + length
        else:
            parts.append({"new": [new[done]]})
            done += 1
    rest = [{"new": new[done:]}] if done < len(new) else []
    return {"parts": parts + rest} if any("old" in part for part in parts) else None


def _is_same(one: Any, other: Any) -> bool:
    """To be equal is not enough, since `1 == True`."""
    return one is other or (one == other and compact_json(one) == compact_json(other))


def _object_change(old: dict[Any, Any], new: dict[Any, Any]) -> dict[str, Any] | None:
    kept = [key for key in old if key in new]
    if kept != list(new)[: len(kept)]:
        return None
    differing = {key: each for key, each in new.items() if key not in old or not _is_same(old[key], each)}
    inner = {key: change for key, each in differing.items() if (change := _change(old.get(key), each))}
    if not inner and (len(differing) == len(new) or (len(new) <= _SHORT and len(str(new)) <= _SHORT_TEXT)):
        return None
    whole = {key: each for key, each in differing.items() if key not in inner}
    return {"without": [key for key in old if key not in new], "with": whole, "changed": inner}


def _applied(old: Any, change: Values) -> Any:
    if isinstance(old, dict):
        new = old | change["with"] | {key: _applied(old[key], each) for key, each in change["changed"].items()}
        for key in change["without"]:
            del new[key]
        return new
    new = old[:0]
    for part in change["parts"]:
        new += part["new"] if "new" in part else old[slice(*part["old"])]
    return new
