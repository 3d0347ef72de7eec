"""The functions that an expression can call. Each takes the budget first, and gives lists where Python gives views.

Those that Python lacks have a docstring, which docs/reference.md shows.
"""

import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime
from functools import partial, reduce
from typing import Any

from pgraph.graph.expressions.decimals import as_written
from pgraph.graph.expressions.facts import Missing, in_brief, kind_of
from pgraph.graph.expressions.limits import MAX_DIGITS, WorkBudget, bounded
from pgraph.graph.expressions.operators import add, as_key, as_text, dict_of, items_of, refuse_nan
from pgraph.graph.expressions.patterns import escape, find, find_all, sub

Key = Callable[[Any], Any] | None
_NOT_GIVEN: Any = object()
_DIGITS = re.compile(r"((?<!\w)[-\u2212][$€£¥]?)?((?:(?<![\w.])\.)?[0-9](?:[0-9.,]*[0-9])?(?:[eE][-+]?[0-9]+\b)?)")
_ONE_NUMBER = re.compile(r"([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d+)?")


def _list(budget: WorkBudget, items: Any = (), /) -> list[Any]:
    budget.make_items(len(items_of(items)))
    return list(items)


def _dict(budget: WorkBudget, pairs: Any = (), /, **named: Any) -> dict[Any, Any]:
    return dict_of(budget, [*(pairs.items() if isinstance(pairs, Mapping) else items_of(pairs)), *named.items()])


def _range(budget: WorkBudget, first: Any, stop: Any = _NOT_GIVEN, step: Any = 1, /) -> list[int]:
    numbers = range(bounded(first)) if stop is _NOT_GIVEN else range(bounded(first), bounded(stop), step)
    budget.make_items(len(numbers))
    return list(numbers)


def _enumerate(budget: WorkBudget, items: Any, /, start: Any = 0) -> list[Any]:
    return list(enumerate(_list(budget, items), bounded(start)))


def _zip(budget: WorkBudget, /, *lists: Any) -> list[Any]:
    return list(zip(*(_list(budget, items) for items in lists), strict=False))


def _unique(budget: WorkBudget, items: Any, /) -> list[Any]:
    """The items without repeats, in order."""

    def frozen(value: Any) -> Any:
        if isinstance(value, Mapping):
            return frozenset((key, frozen(each)) for key, each in value.items())
        return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

    budget.read(items)
    firsts: dict[Any, Any] = {}
    for item in items_of(items):
        firsts.setdefault(as_key(budget, frozen(item)), item)
    return list(firsts.values())


def _next(budget: WorkBudget, items: Any, default: Any = _NOT_GIVEN, /) -> Any:
    first = next(items if isinstance(items, Iterator) else iter(_list(budget, items)), default)
    if first is _NOT_GIVEN:
        raise ValueError("next() found no item, and has no default")
    return first


def _sum(budget: WorkBudget, items: Any, /, start: Any = 0) -> Any:
    items = _list(budget, items)
    if all(isinstance(item, int | float) for item in (start, *items)):
        return bounded(as_written(lambda *numbers: sum(numbers), start, *items))
    return reduce(partial(add, budget), items, start)


def _ranks(budget: WorkBudget, items: list[Any], key: Key) -> list[Any]:
    ranks = list(map(key, items)) if key else items
    budget.read(ranks)
    refuse_nan(*ranks)
    kinds = {"a number" if isinstance(rank, bool) else kind_of(rank) for rank in {type(r): r for r in ranks}.values()}
    if len(kinds) > 1:
        raise ValueError(f"{' and '.join(sorted(kinds))} cannot be put in order")
    return ranks


def _sorted(budget: WorkBudget, items: Any, /, *, key: Key = None, reverse: Any = False) -> list[Any]:
    items = _list(budget, items)
    rank = _ranks(budget, items, key).__getitem__
    return [items[index] for index in sorted(range(len(items)), key=rank, reverse=bool(reverse))]


def _pick(pick: Any, budget: WorkBudget, first: Any, /, *more: Any, key: Key = None, default: Any = _NOT_GIVEN) -> Any:
    items = _list(budget, (first, *more) if more else first)
    if items:
        return items[pick(range(len(items)), key=_ranks(budget, items, key).__getitem__)]
    if default is _NOT_GIVEN:
        raise ValueError(f"{pick.__name__}() got no items, and has no default")
    return default


def _number(value: Any) -> Any:
    if not isinstance(value, int | float):
        raise ValueError(f"a number is needed, not {kind_of(value)}")
    return bounded(value)


def _round(_: WorkBudget, number: Any, /, ndigits: Any = None) -> Any:
    if ndigits is not None and abs(_number(ndigits)) > MAX_DIGITS:
        raise ValueError(f"round() takes at most {MAX_DIGITS} digits")
    if ndigits is None:
        return bounded(round(_number(number)))
    return bounded(as_written(partial(round, ndigits=operator.index(ndigits)), _number(number)))


def _convert(kind: type, budget: WorkBudget, value: Any, /) -> Any:
    budget.read(value)
    try:
        number = kind(value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{kind.__name__}() cannot read {in_brief(value)}") from None
    return bounded(number)


def _first_number(budget: WorkBudget, text: Any, fallback: Any = _NOT_GIVEN, /) -> Any:
    """The first number in the text, as 1200.5 in `"$1,200.50"`. With none, it is the fallback, or else unknown."""
    if isinstance(text, int | float) and not isinstance(text, bool):
        return text
    if not isinstance(text, str | None):
        raise ValueError(f"number() reads text, not {kind_of(text)}")
    budget.read(text)
    if not (found := _DIGITS.search(text or "")):
        if fallback is _NOT_GIVEN:
            raise Missing(f"there is no number in {in_brief(text)}")
        return fallback
    if not _ONE_NUMBER.fullmatch(found[2]):
        raise ValueError(f"number() cannot tell how {in_brief(found[2])} is meant")
    digits = "-" * bool(found[1]) + found[2].replace(",", "")
    return _convert(int if digits.lstrip("-").isdigit() else float, budget, digits)


def _from_json(budget: WorkBudget, text: Any, /) -> Any:
    """The value that a JSON text holds."""
    if not isinstance(text, str):
        raise ValueError(f"from_json() reads text, not {kind_of(text)}")
    budget.make_text(len(text))
    try:
        value = json.loads(text)
    except ValueError as error:
        raise ValueError(f"{in_brief(text)} is not JSON: {error}") from None
    budget.read(value)
    return value


def _date(budget: WorkBudget, value: Any) -> date:
    try:
        return datetime.fromisoformat(as_text(budget, value).strip()).date()
    except ValueError:
        raise ValueError(f"{in_brief(value)} is not a date such as 2025-01-31") from None


def _to_json(budget: WorkBudget, value: Any, /) -> str:
    """The value as JSON text."""
    return as_text(budget, value, partial(json.dumps, ensure_ascii=False))


def _days_between(budget: WorkBudget, start: Any, end: Any) -> int:
    """Calendar days between two ISO dates, negative if `end` is earlier. Times and zones are ignored."""
    return (_date(budget, end) - _date(budget, start)).days


def _default(_: WorkBudget, value: Any, fallback: Any, /) -> None:
    """The value, or the fallback if it reads an absent fact, key or item, or is null."""


def _known(_: WorkBudget, value: Any, /) -> None:
    """Whether the fact, key or item is there, and is not null."""


def _field(_: WorkBudget, name: Any, /) -> None:
    """The fact of this name, which may have spaces, as in `field("Order ID")`."""


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": lambda _, items, /: len(items_of(items)),
    "sum": _sum,
    "min": partial(_pick, min),
    "max": partial(_pick, max),
    "sorted": _sorted,
    "any": lambda budget, items, /: any(_list(budget, items)),
    "all": lambda budget, items, /: all(_list(budget, items)),
    "next": _next,
    "abs": lambda _, number, /: abs(_number(number)),
    "round": _round,
    "floor": lambda _, number, /: bounded(math.floor(_number(number))),
    "ceil": lambda _, number, /: bounded(math.ceil(_number(number))),
    "int": partial(_convert, int),
    "float": partial(_convert, float),
    "str": lambda budget, value, /: as_text(budget, value),
    "list": _list,
    "dict": _dict,
    "range": _range,
    "enumerate": _enumerate,
    "zip": _zip,
    "reversed": lambda budget, items, /: _list(budget, items)[::-1],
    "unique": _unique,
    "find": find,
    "find_all": find_all,
    "sub": sub,
    "escape": escape,
    "number": _first_number,
    "from_json": _from_json,
    "to_json": _to_json,
    "days_between": _days_between,
    # The grammar and the evaluator give these their meaning. Here they have only their signatures.
    "default": _default,
    "known": _known,
    "field": _field,
    "bool": lambda _, value, /: NotImplemented,
}
TAKE_KEY = frozenset({"sorted", "min", "max"})
TAKE_PATTERN = frozenset({"find", "find_all", "sub"})
