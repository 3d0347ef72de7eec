"""What one evaluation may spend, and how large a value may be."""

import math
import time
from collections.abc import Collection, Mapping
from typing import Any

from pgraph.graph.expressions.facts import in_brief

MAX_WORK = 500_000
"""A unit is one operation, one item that is made or read, or `CHARACTERS_PER_UNIT` characters."""
CHARACTERS_PER_UNIT = 50
MAX_SECONDS = 2
"""Of CPU time. It stops what units cannot count: patterns that backtrack, and keys whose hashes collide."""
MAX_CHARACTERS = 1_000_000
MAX_ITEMS = 100_000
MAX_NESTING = 50
MAX_DIGITS = 300

SCALARS = frozenset({str, int, float, bool, type(None)})
TOO_SLOW = f"it takes more than {MAX_SECONDS} seconds"
TOO_LARGE = f"a number has more than {MAX_DIGITS} digits"
_LARGEST = 10**MAX_DIGITS
_UNITS_BETWEEN_CLOCK_READINGS = 1000


class WorkBudget:
    """Work is paid for before it is done, wherever it can be far larger than its inputs."""

    __slots__ = ("_deadline", "_next_check", "_types", "spent")

    def __init__(self) -> None:
        self.spent = 0
        self._next_check = _UNITS_BETWEEN_CLOCK_READINGS
        self._deadline = 0.0
        self._types: dict[int, tuple[set[type], object]] = {}

    def spend(self, units: int) -> None:
        self.spent += units
        if self.spent > self._next_check:
            if self.spent > MAX_WORK:
                raise ValueError(f"it takes more than {MAX_WORK:,} units of work")
            self.seconds_left()
            self._next_check = min(MAX_WORK, self.spent + _UNITS_BETWEEN_CLOCK_READINGS)

    def seconds_left(self) -> float:
        """The clock starts when it is first read, which most evaluations never do."""
        now = time.thread_time()
        self._deadline = self._deadline or now + MAX_SECONDS
        if now >= self._deadline:
            raise ValueError(TOO_SLOW)
        return self._deadline - now

    def refund(self, seconds: float) -> None:
        """For work that was interrupted, and must be done again."""
        self._deadline += seconds

    def make_text(self, length: int) -> None:
        _check_size(characters=length)
        self.spend(length // CHARACTERS_PER_UNIT)

    def make_items(self, count: int) -> None:
        _check_size(items=count)
        self.spend(count)

    def made(self, value: Any) -> Any:
        """Pays for a new value whose parts exist already."""
        if isinstance(value, str):
            self.make_text(len(value))
        elif isinstance(value, list | tuple | dict):
            self.make_items(len(value))
        return value

    def holds_only(self, whole: Collection[Any], kind: type) -> bool:
        """Each list or dict is gone through once, or a loop of look-ups would take quadratic time."""
        if not (known := self._types.get(id(whole))):
            known = self._types[id(whole)] = set(map(type, whole)), whole  # held, so that no other gets its id
        return known[0] <= {kind}

    def read(self, value: Any) -> None:
        """Pays for comparing, hashing or printing a value. A part that occurs twice is paid for twice."""
        waiting = [value]
        for each in waiting:
            if isinstance(each, str):
                self.spend(len(each) // CHARACTERS_PER_UNIT)
            elif isinstance(each, int):
                self.spend(each.bit_length() // 64)
            elif isinstance(each, list | tuple):
                self.spend(len(each))
                waiting += each
            elif isinstance(each, Mapping):
                self.spend(2 * len(each))
                waiting += each
                waiting += each.values()


def bounded(number: Any) -> Any:
    if isinstance(number, int) and abs(number) >= _LARGEST:
        raise ValueError(TOO_LARGE)
    return number


def as_data(value: Any, is_new: bool = True) -> Any:
    """A copy that shares no list or dict, with lists for tuples. A new value must keep to the limits as a whole."""
    items = characters = 0
    deepest = MAX_NESTING if is_new else math.inf

    def copy(part: Any, depth: int) -> Any:
        nonlocal items, characters
        if isinstance(part, str):
            characters += len(part)
            return part
        if type(part) in SCALARS or not isinstance(part, list | tuple | Mapping):
            return part
        items += len(part)
        if is_new:
            _check_size(items, characters)
        if depth >= deepest:
            raise ValueError(f"a value is nested more than {MAX_NESTING} deep")
        if isinstance(part, list | tuple):
            return [copy(each, depth + 1) for each in part]
        for key in part:
            if is_new and isinstance(key, tuple):
                raise ValueError(f"the key {in_brief(key)} cannot be kept: use text or a number")
            characters += len(key) if isinstance(key, str) else 0
        return {key: copy(each, depth + 1) for key, each in part.items()}

    data = copy(value, 0)
    if is_new:
        _check_size(items, characters)
    return data


def _check_size(items: int = 0, characters: int = 0) -> None:
    if items > MAX_ITEMS:
        raise ValueError(f"a value has more than {MAX_ITEMS:,} items")
    if characters > MAX_CHARACTERS:
        raise ValueError(f"a value has more than {MAX_CHARACTERS:,} characters")
