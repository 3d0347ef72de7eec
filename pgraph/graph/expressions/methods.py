"""The methods that an expression can call: those of text, lists and dicts that change nothing."""

from collections.abc import Mapping
from typing import Any

from pgraph.graph.expressions.facts import in_brief, kind_of
from pgraph.graph.expressions.limits import CHARACTERS_PER_UNIT, WorkBudget
from pgraph.graph.expressions.operators import items_of, key_in

_PADDING = ("center", "ljust", "rjust", "zfill")
_QUADRATIC = ("strip", "lstrip", "rstrip", "rfind", "rindex", "rsplit", "rpartition")
"""At worst they try each character of their argument at each place in the text."""
TEXT_METHODS = (
    *("lower", "upper", "casefold", "title", "capitalize", "swapcase", "removeprefix", "removesuffix", "replace"),
    *("split", "splitlines", "partition", "join", "startswith", "endswith", "find", "index", "count"),
    *_QUADRATIC,
    *_PADDING,
    *("isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "isnumeric", "isspace", "islower", "isupper", "istitle"),
)
LIST_METHODS = ("index", "count")
DICT_METHODS = ("get", "keys", "values", "items")
METHODS = frozenset({*TEXT_METHODS, *LIST_METHODS, *DICT_METHODS})


def call_method(budget: WorkBudget, owner: Any, name: str, /, *arguments: Any, **named: Any) -> Any:
    if name == "get" and arguments and isinstance(owner, (dict, Mapping)):
        return owner.get(key_in(budget, owner, arguments[0]), *arguments[1:], **named)
    if isinstance(owner, str) and name in TEXT_METHODS:
        return _text_method(budget, owner, name, arguments, named)
    if isinstance(owner, list | tuple) and name in LIST_METHODS:
        budget.read(owner)
        try:
            return getattr(owner, name)(*arguments, **named)
        except ValueError:
            raise ValueError(f"{in_brief(arguments[0])} is not in the list") from None
    if isinstance(owner, Mapping) and name in DICT_METHODS:
        budget.make_items(len(owner))
        return list(getattr(owner, name)(*arguments, **named))
    raise ValueError(f"{kind_of(owner)} has no method {name}()")


def _text_method(budget: WorkBudget, text: str, name: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    budget.spend(len(text) // CHARACTERS_PER_UNIT)
    match arguments or tuple(named.values()):
        case [parts] if name == "join":
            budget.make_items(len(items_of(parts)))
            if odd := [part for part in parts if not isinstance(part, str)]:
                raise ValueError(f"join() takes text, not {kind_of(odd[0])}")
            budget.make_text(sum(map(len, parts)) + len(text) * max(len(parts) - 1, 0))
        case [str(old), str(new), *rest] if name == "replace":
            count = min([text.count(old), *(most for most in rest if most >= 0)])
            budget.make_text(len(text) + count * (len(new) - len(old)))
        case [int(width), *_] if name in _PADDING:
            budget.make_text(max(width, 0))
        case [list() | tuple() as options, *rest] if name in ("startswith", "endswith"):
            budget.read(options)
            arguments = (tuple(options), *rest)  # a tuple that was kept as a fact is a list
        case given if name in _QUADRATIC:
            budget.spend(len(text) * sum(len(each) for each in given if isinstance(each, str)) // 1000)
    return budget.made(getattr(str, name)(text, *arguments, **named))
