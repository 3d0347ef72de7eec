"""What differs between two graphs: their parts side by side, and a line for each change."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pgraph.documents.schema import Schema
from pgraph.graph.schema import Edge, Graph, Node, Precondition, Routine

Part = TypeVar("Part", Node, Edge, Precondition)
Pair = tuple[int | None, int | None]
"""A part's index among the old and among the new."""

_PLACES: dict[type, tuple[str, ...]] = {Node: ("id",), Edge: ("source", "target"), Precondition: ("tool",)}


def changes(old: Graph, new: Graph) -> list[str]:
    """`+` is added, `-` is removed and `~` is changed. The graphs' names, descriptions and origins do not count."""
    start = [f"~ start: {old.start!r} is now {new.start!r}"] if old.start != new.start else []
    return [
        *start,
        *_named("parameter", old.parameters, new.parameters),
        *_named("term", old.terms, new.terms),
        *_routines(old.routines, new.routines),
        *_changed("node", old.all_nodes, new.all_nodes),
        *_changed("edge", old.all_edges, new.all_edges),
        *_changed("precondition of", old.preconditions, new.preconditions),
        *_reordered(old.all_edges, new.all_edges),
    ]


def paired(old: Sequence[Part], new: Sequence[Part]) -> list[Pair]:
    """The new parts in order, and then the removed. Of several in one place, the most alike are paired first."""
    likenesses: list[Callable[[Part], Hashable]] = [
        lambda part: part,
        lambda part: (_place(part), getattr(part, "when", "")),
        _place,
    ]
    unpaired: dict[int, Part] = dict(enumerate(old))
    found: dict[int, int] = {}
    for likeness in likenesses:
        waiting = defaultdict(list)
        for index, part in unpaired.items():
            waiting[likeness(part)].append(index)
        for index, part in enumerate(new):
            if index not in found and (alike := waiting[likeness(part)]):
                found[index] = alike.pop(0)
                del unpaired[found[index]]
    return [*((found.get(index), index) for index in range(len(new))), *((index, None) for index in unpaired)]


def _named(kind: str, old: Mapping[str, Schema], new: Mapping[str, Schema]) -> Iterator[str]:
    yield from (f"- {kind} {name}" for name in old if name not in new)
    for name, part in new.items():
        if name not in old:
            yield f"+ {kind} {name}{_detail(part)}"
        else:
            yield from (f"~ {kind} {name}: {each}" for each in _differences(old[name], part))


def _routines(old: Mapping[str, Routine], new: Mapping[str, Routine]) -> Iterator[str]:
    """All but their nodes and edges."""
    yield from (f"- procedure {name}" for name in old if name not in new)
    for name, routine in new.items():
        if name not in old:
            yield f"+ procedure {name}({', '.join(routine.inputs)})"
        for field in ("description", "inputs", "outputs") if name and name in old else ():
            if (was := getattr(old[name], field)) != (now := getattr(routine, field)):
                yield f"~ procedure {name}: {field} {was!r} is now {now!r}"
        before, kind = old[name].handlers if name in old else (), f"handler of {name}" if name else "handler"
        yield from (f"- {kind}{_detail(each)}" for each in before if each not in routine.handlers)
        yield from (f"+ {kind}{_detail(each)}" for each in routine.handlers if each not in before)
        if [each for each in before if each in routine.handlers] != [e for e in routine.handlers if e in before]:
            yield f"~ {kind}: they are now tried in the order {'; '.join(map(str, routine.handlers))}"


def _place_fields(part: Schema) -> tuple[str, ...]:
    return next((fields for kind, fields in _PLACES.items() if isinstance(part, kind)), ())


def _place(part: Part) -> str:
    return " -> ".join(getattr(part, field) for field in _place_fields(part))


def _names(parts: Sequence[Part]) -> list[str]:
    """Further parts in the same place are numbered."""
    seen, names = Counter[str](), []
    for place in map(_place, parts):
        seen[place] += 1
        names.append(place if seen[place] == 1 else f"{place} ({seen[place]})")
    return names


def _changed(kind: str, old: Sequence[Part], new: Sequence[Part]) -> Iterator[str]:
    pairs, old_names, new_names = paired(old, new), _names(old), _names(new)
    for was, now in pairs:
        if was is not None and now is None:
            yield f"- {kind} {old_names[was]}{_detail(old[was])}"
    for was, now in pairs:
        if now is None:
            continue
        if was is None:
            yield f"+ {kind} {new_names[now]}{_detail(new[now])}"
        elif old[was] != new[now]:
            yield from (f"~ {kind} {new_names[now]}: {each}" for each in _differences(old[was], new[now]))


def _differences(old: Schema, new: Schema) -> Iterator[str]:
    for (field, was), now in zip(old.model_dump().items(), new.model_dump().values(), strict=True):
        if field == "set":
            yield from _set_differences(was, now)
        elif field == "value" and isinstance(was, dict) and isinstance(now, dict) and was != now:
            yield from _table_differences(was, now)
        elif repr(was) != repr(now):
            yield f"{field} {was!r} is now {now!r}"


def _set_differences(old: dict[str, str], new: dict[str, str]) -> Iterator[str]:
    yield from (f"no longer sets {name}" for name in old if name not in new)
    for name, text in new.items():
        if name not in old:
            yield f"now sets {name} to {text!r}"
        elif text != old[name]:
            yield f"sets {name} to {text!r}, not {old[name]!r}"
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield f"now sets its facts in the order {', '.join(new)}"


def _table_differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    yield from (f"no longer has {key!r}" for key in old if key not in new)
    for key, value in new.items():
        if key not in old:
            yield f"now has {value!r} for {key!r}"
        elif value != old[key]:
            yield f"has {value!r} for {key!r}, not {old[key]!r}"


def _detail(part: Schema) -> str:
    fields: dict[str, Any] = part.model_dump(exclude_defaults=True, exclude=set(_place_fields(part)))
    return "".join(f", {field} {value!r}" for field, value in fields.items())


def _reordered(old: Sequence[Edge], new: Sequence[Edge]) -> Iterator[str]:
    """Order matters only among the edges of one node."""
    forks, names = defaultdict(list), _names(new)
    for was, now in paired(old, new):
        if was is not None and now is not None:
            forks[new[now].source].append((was, names[now]))
    for source, kept in forks.items():
        if kept != sorted(kept):
            yield f"~ node {source}: its edges are now tried in the order {', '.join(name for _, name in kept)}"
