"""Facts: how they are read by name, and how they are shown in messages."""

import reprlib
from collections.abc import Mapping
from typing import Any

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
_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring = 2, 80


class AbsentFact(LookupError):
    """An expression read a fact, or a field of one, that does not exist."""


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
