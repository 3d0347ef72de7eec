"""Facts: how they are read by name, and how they are shown in messages."""

import ast
import reprlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from pgraph.secrecy import hide

Facts = Mapping[str, Any]

_KINDS = (
    (bool, "true or false"),
    (int | float, "a number"),
    (str, "text"),
    (list, "a list"),
    (tuple, "a tuple"),
    (Mapping, "a dict"),
    (type(None), "null"),
)


class _Brief(reprlib.Repr):
    def repr_str(self, x: str, level: int) -> str:
        """Half of a secret could not be recognised later."""
        return super().repr_str(hide(x), level)


_BRIEF = _Brief()
_BRIEF.maxlevel, _BRIEF.maxstring = 2, 80


class AbsentFact(LookupError):
    """An expression read a fact, or a field of one, that does not exist."""


class Unknown(ValueError):
    """The facts are there, but cannot settle the matter, as when a number is compared with text."""


class Missing(Unknown):
    """A list has no such item, or a dict no such key."""


class Formula(NamedTuple):
    """A term's arguments and checked syntax."""

    of: tuple[str, ...]
    tree: ast.expr


class LookupTable(dict[str, Any]):
    """A parameter's mapping. A file keeps its keys as text, so a number finds the key that spells it."""

    @classmethod
    def within(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return cls({key: cls.within(each) for key, each in value.items()})
        return list(map(cls.within, value)) if isinstance(value, list) else value


class Scope(Mapping[str, Any]):
    """Layers of facts, of which the first wins, and a graph's parameters and terms, which no fact can hide."""

    __slots__ = ("definitions", "layers", "searched_only")

    def __init__(self, definitions: Mapping[str, Any], *layers: Facts, searched_only: Collection[str] = ()) -> None:
        self.definitions, self.layers = definitions, layers
        self.searched_only = searched_only
        """Texts that count as absent where they are tested like a field, as in `result != "pass"`."""

    def __getitem__(self, name: str) -> Any:
        for layer in self.layers:
            if name in layer:
                return layer[name]
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for layer in self.layers for name in layer))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def fact(facts: Facts, name: str) -> Any:
    """The value of a possibly dotted name. Only mapping keys are read, never attributes."""
    try:
        return facts[name]
    except KeyError:
        value: Any = facts
    for part in name.split("."):
        if not isinstance(value, Mapping) or part not in value:
            raise AbsentFact(name)
        value = value[part]
    return value


def has_fact(facts: Facts, name: str) -> bool:
    try:
        fact(facts, name)
    except AbsentFact:
        return False
    return True


def describe_facts(facts: Facts) -> str:
    return ", ".join(f"{name} is {value!r}" for name, value in facts.items())


def kind_of(value: Any) -> str:
    return next((words for kind, words in _KINDS if isinstance(value, kind)), f"a {type(value).__name__}")


def in_brief(value: Any) -> str:
    """Short, however large the value is."""
    return _BRIEF.repr(value)
