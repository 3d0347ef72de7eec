"""Arithmetic, comparisons, indexing and formatting, as in Python but paid for, and with decimals as written."""

import ast
import math
import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

from pgraph.graph.expressions.decimals import as_written
from pgraph.graph.expressions.facts import LookupTable, Missing, Unknown, in_brief, kind_of
from pgraph.graph.expressions.limits import CHARACTERS_PER_UNIT, MAX_DIGITS, SCALARS, TOO_LARGE, WorkBudget, bounded

MAX_WIDTH = 1000

Operation = Callable[[Any, Any], Any]

_SMALL = 2**30
"""Whole numbers below this cannot pass a limit, and most arithmetic is of such numbers."""
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER = re.compile(r"[-+]?\d{1,30}(\.\d{1,30})?", re.ASCII)


def add(budget: WorkBudget, left: Any, right: Any) -> Any:
    if type(left) is int:
        return _calculate("+", operator.add, left, right)
    if isinstance(left, str) and isinstance(right, str):
        budget.make_text(len(left) + len(right))
    elif isinstance(left, list | tuple) and type(left) is type(right):
        budget.make_items(len(left) + len(right))
    else:
        return _calculate("+", operator.add, left, right)
    return operator.add(left, right)


def _multiply(budget: WorkBudget, left: Any, right: Any) -> Any:
    repeated, times = (right, left) if isinstance(left, int) else (left, right)
    if not isinstance(times, int) or not isinstance(repeated, str | list | tuple):
        return _calculate("*", operator.mul, left, right)
    pay = budget.make_text if isinstance(repeated, str) else budget.make_items
    pay(len(repeated) * max(times, 0))
    return repeated * times


def _calculate(sign: str, operation: Operation, left: Any, right: Any) -> Any:
    if type(left) is int is type(right) and sign != "**" and abs(left) + abs(right) < _SMALL:
        return operation(left, right)
    if not isinstance(left, int | float) or not isinstance(right, int | float):
        raise ValueError(f"{sign} does not work on {kind_of(left)} and {kind_of(right)}")
    left, right = bounded(left), bounded(right)
    if sign == "**" or (isinstance(left, int) and isinstance(right, int)):
        return bounded(operation(left, right))
    return as_written(operation, left, right)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and abs(base) > 1 and exponent * math.log10(abs(base)) > MAX_DIGITS:
        raise ValueError(TOO_LARGE)
    if isinstance(power := base**exponent, complex):
        raise ValueError("a negative number has no such root")
    return power


def _merge(budget: WorkBudget, left: Any, right: Any) -> dict[Any, Any]:
    if not isinstance(left, Mapping) or not isinstance(right, Mapping):
        raise ValueError(f"| joins two dicts, not {kind_of(left)} and {kind_of(right)}")
    budget.spend(len(left))
    return dict_of(budget, right.items(), left)


def dict_of(budget: WorkBudget, pairs: Collection[Any], base: Mapping[Any, Any] | None = None) -> dict[Any, Any]:
    """The pairs go in one by one, so that keys whose hashes collide meet the clock."""
    made = dict(base or {})
    for key, value in pairs:
        made[as_key(budget, key)] = value
    return made


def as_key(budget: WorkBudget, key: Any) -> Any:
    budget.spend(1)
    if _is_short(key):
        return key
    if isinstance(key, list | dict):
        raise ValueError(f"{kind_of(key)} cannot be the key of a dict")
    budget.read(key)
    return key


def _is_short(value: Any) -> bool:
    """As most keys and compared values are. Reading such a one costs nothing."""
    return len(value) < CHARACTERS_PER_UNIT if type(value) is str else type(value) is int and abs(value) < _SMALL


def refuse_nan(*values: Any) -> None:
    for value in values:
        if isinstance(value, float) and math.isnan(value):
            raise ValueError("NaN, which is not a number, cannot be compared")


def _spelt(value: Any) -> Any:
    """The number or truth that a text spells, or else None."""
    if not isinstance(value, str) or len(value) > CHARACTERS_PER_UNIT:
        return None
    if number := _NUMBER.fullmatch(text := value.strip()):
        return float(text) if number[1] else int(text)
    return _TRUTHS.get(text.lower())


def _twin(value: Any, others: Iterable[Any]) -> Any:
    """The one that is this value but for its type, as "200" is 200, or else None."""
    pairs: Iterable[tuple[Any, Any, Any]]
    if isinstance(value, int | float):
        pairs = ((other, _spelt(other), value) for other in others if isinstance(other, str))
    elif (spelt := _spelt(value)) is not None:
        pairs = ((other, other, spelt) for other in others if isinstance(other, int | float))
    else:
        return None
    return next((other for other, a, b in pairs if a == b and isinstance(a, bool) == isinstance(b, bool)), None)


def _refuse_twin(value: Any, others: Collection[Any]) -> None:
    if (twin := _twin(value, others)) is not None:
        raise Unknown(f"{in_brief(value)} is {kind_of(value)}, but {in_brief(twin)} is {kind_of(twin)}")


def key_in(budget: WorkBudget, whole: Mapping[Any, Any], key: Any) -> Any:
    """The key to look up. One that misses only by its type must not pass for one that is not there."""
    if as_key(budget, key) in whole or (isinstance(key, str) and _spelt(key) is None):
        return key
    if budget.holds_only(whole, type(key)):
        return key
    budget.spend(len(whole) // 10)
    if isinstance(whole, LookupTable) and (twin := _twin(key, whole)) is not None:
        return twin
    _refuse_twin(key, whole)
    return key


def _is(_: WorkBudget, left: Any, right: Any) -> bool:
    _refuse_twin(left, [right])
    return left is right


def _compare(operation: Operation, budget: WorkBudget, left: Any, right: Any) -> Any:
    if type(left) is type(right) and _is_short(right):
        return operation(left, right)
    if type(left) is float or type(right) is float or type(left) not in SCALARS or type(right) not in SCALARS:
        refuse_nan(left, right)
        if type(left) not in SCALARS and type(right) not in SCALARS:
            budget.read(right)  # a comparison ends with the smaller side
    elif type(right) is str and len(right) > CHARACTERS_PER_UNIT:
        budget.read(right)
    if isinstance(left, str) != isinstance(right, str):
        _refuse_twin(left, [right])
    try:
        return operation(left, right)
    except TypeError:
        raise Unknown(f"{kind_of(left)} cannot be compared with {kind_of(right)}") from None


def _is_in(budget: WorkBudget, part: Any, whole: Any) -> bool:
    if type(whole) is list and _is_short(part) and budget.holds_only(whole, type(part)):
        budget.spend(len(whole) // 10)
        return part in whole
    refuse_nan(part)
    if isinstance(whole, (dict, Mapping)):
        return key_in(budget, whole, part) in whole
    if isinstance(whole, str) and isinstance(part, str):
        budget.spend(len(whole) // CHARACTERS_PER_UNIT)
    elif isinstance(whole, str) or not isinstance(whole, Collection):
        raise Unknown(f"{kind_of(part)} cannot be looked for in {kind_of(whole)}")
    elif type(part) in SCALARS and not (isinstance(part, str) and len(part) > CHARACTERS_PER_UNIT):
        budget.spend(len(whole) // 10)
    else:
        budget.read(whole)
    if part in whole:
        return True
    if not isinstance(whole, str) and not budget.holds_only(whole, type(part)):
        _refuse_twin(part, whole)
    return False


def items_of(value: Any) -> Collection[Any]:
    if not isinstance(value, (list, tuple, dict, str, Mapping)):
        raise ValueError(f"{kind_of(value)} has no items")
    return value


def item_at(budget: WorkBudget, whole: Any, place: Any) -> Any:
    if isinstance(whole, (list, tuple, str)):
        if isinstance(place, slice):
            return budget.made(whole[place])
        if not isinstance(place, int):
            raise ValueError(f"{kind_of(whole)} is indexed by a whole number, not by {in_brief(place)}")
        if not -len(whole) <= place < len(whole):
            raise Missing(f"there is no item {place} in {kind_of(whole)} of length {len(whole)}")
        return whole[place]
    if not isinstance(whole, (dict, Mapping)) or isinstance(place, slice):
        raise ValueError(f"{kind_of(whole)} cannot be {'sliced' if isinstance(place, slice) else 'indexed'}")
    if (key := key_in(budget, whole, place)) not in whole:
        raise Missing(f"the dict has no key {in_brief(place)}")
    return whole[key]


def as_text(budget: WorkBudget, value: Any, write: Callable[[Any], str] = str) -> str:
    budget.read(value)
    text = write(value)
    budget.make_text(len(text))
    return text


def formatted(budget: WorkBudget, value: Any, spec: str) -> str:
    budget.spend(len(spec))
    if any(float(digits) > MAX_WIDTH for digits in re.findall(r"\d+", spec)):
        raise ValueError(f"a format's width or precision is over {MAX_WIDTH:,}")
    try:
        return as_text(budget, value, lambda each: format(each, spec))
    except TypeError:
        raise ValueError(f"{kind_of(value)} cannot have the format {in_brief(spec)}") from None


def _arithmetic(sign: str, operation: Operation) -> Callable[..., Any]:
    return lambda _, left, right: _calculate(sign, operation, left, right)


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: add,
    ast.Sub: _arithmetic("-", operator.sub),
    ast.Mult: _multiply,
    ast.Div: _arithmetic("/", operator.truediv),
    ast.FloorDiv: _arithmetic("//", operator.floordiv),
    ast.Mod: _arithmetic("%", operator.mod),
    ast.Pow: _arithmetic("**", _power),
    ast.BitOr: _merge,
    ast.USub: lambda _, number: -number,
    ast.UAdd: lambda _, number: +number,
    ast.Eq: partial(_compare, operator.eq),
    ast.NotEq: partial(_compare, operator.ne),
    ast.Lt: partial(_compare, operator.lt),
    ast.LtE: partial(_compare, operator.le),
    ast.Gt: partial(_compare, operator.gt),
    ast.GtE: partial(_compare, operator.ge),
    ast.In: _is_in,
    ast.NotIn: lambda budget, part, whole: not _is_in(budget, part, whole),
    ast.Is: _is,
    ast.IsNot: lambda budget, left, right: not _is(budget, left, right),
}
"""Each takes the budget first."""
