"""Patterns in the syntax of Python's `re`. They run on `regex`, which can be stopped and, unlike RE2, looks around."""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from re import _parser
from typing import Any

from pgraph.graph.expressions.facts import in_brief, kind_of
from pgraph.graph.expressions.limits import WorkBudget
from pgraph.graph.expressions.operators import as_text

MAX_PATTERN_SIZE = 10_000

_LOST_ESCAPES = {**{code: f"\\{code}" for code in range(1, 8)}, 8: r"\b"}
r"""Outside a raw string, \b and \1 reach a pattern as control characters."""
_GROUP_IN_REPLACEMENT = re.compile(r"\\(?:g<|\d)")


def find(budget: WorkBudget, pattern: Any, text: Any) -> str:
    """The first group of the first match, or the whole match if there is no group. With no match, empty text."""
    for match in _matches(budget, pattern, text):
        found: str = budget.made(match[1 if match.re.groups else 0] or "")
        return found
    return ""


def find_all(budget: WorkBudget, pattern: Any, text: Any) -> list[Any]:
    """A list with each match, or its one group, or the list of its groups if there are several."""
    found = []
    for match in _matches(budget, pattern, text):
        parts = [budget.made(match[group] or "") for group in range(1, match.re.groups + 1) or [0]]
        found.append(parts if parts[1:] else parts[0])
    return found


def sub(budget: WorkBudget, pattern: Any, replacement: Any, text: Any) -> str:
    r"""The text with each match replaced. `\1` stands for the first group."""
    import regex

    if not isinstance(replacement, str):
        raise ValueError(f"a replacement is text, not {kind_of(replacement)}")
    budget.spend(len(replacement))
    replacement = replacement.translate(_LOST_ESCAPES | {8: "\b"})
    groups = len(_GROUP_IN_REPLACEMENT.findall(replacement))
    pieces, end = [], 0
    for match in _matches(budget, pattern, text):
        budget.spend(len(replacement))
        if groups:
            budget.make_text(groups * max(stop - start for start, stop in match.regs))
        try:
            pieces += [text[end : match.start()], match.expand(replacement)]
        except (regex.error, IndexError) as error:
            raise ValueError(f"{in_brief(replacement)} is not a valid replacement: {error}") from None
        end = match.end()
    replaced: str = budget.made("".join([*pieces, text[end:]]))
    return replaced


def _matches(budget: WorkBudget, pattern: Any, text: Any) -> Iterator[Any]:
    if not isinstance(pattern, str) or not isinstance(text, str):
        raise ValueError(f"a pattern and what it searches are text, not {kind_of(pattern)} and {kind_of(text)}")
    budget.read(text)
    compiled = _compiled(pattern)
    budget.spend(len(text) * compiled.groups // 10)  # a repeated group keeps all that it captures
    # `regex` counts elapsed time. If the process was held up, the search begins again, with more time on that clock.
    patience, given = 1.25, 0
    while True:
        seconds = budget.seconds_left()
        try:
            for match in islice(compiled.finditer(text, timeout=seconds * patience, concurrent=False), given, None):
                budget.spend(2 + match.re.groups)
                given += 1
                yield match
        except TimeoutError:
            budget.refund(seconds - budget.seconds_left())
            patience *= 2
        else:
            return


def escape(budget: WorkBudget, text: Any, /) -> str:
    """A pattern that matches just this text."""
    escaped: str = budget.made(re.escape(as_text(budget, text)))
    return escaped


@lru_cache(maxsize=128)
def _compiled(pattern: str) -> Any:
    import regex  # slow to load

    try:
        return regex.compile(checked_pattern(pattern), regex.VERSION0, cache_pattern=False)
    except regex.error as error:
        raise _invalid(pattern, error) from None


def checked_pattern(pattern: str) -> str:
    """The pattern as it was meant. Raises ValueError with the cause."""
    if len(pattern) > MAX_PATTERN_SIZE:
        raise _invalid(pattern, "it is too large")
    meant = _with_escapes(pattern)
    # `regex` reads these otherwise than `re`, so their size would be misjudged.
    if re.search(r"\[:[^\[\]]+:\]|\(\?[aiLmsu]*x[aiLmsux-]*[:)]", meant):
        raise _invalid(pattern, "classes such as [:alpha:] and the flag x are not supported")
    try:
        with warnings.catch_warnings(action="ignore"):
            size = _pattern_size(_parser.parse(meant))
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise _invalid(pattern, error) from None
    if size > MAX_PATTERN_SIZE:
        raise _invalid(pattern, "it is too large, with its repeats written out")
    return meant


def _invalid(pattern: str, cause: object) -> ValueError:
    return ValueError(f"{in_brief(pattern)} is not a valid pattern: {cause}")


def _with_escapes(pattern: str) -> str:
    def restore(part: re.Match[str]) -> str:
        return part[0].translate(_LOST_ESCAPES) if len(part[0]) == 1 else part[0]

    return re.sub(r"(?s)\\.|\[(?:\\.|[^\]\\])*\]?|[\x01-\x08]", restore, pattern)


def _pattern_size(part: Any) -> int:
    """The timeout does not cover compiling, which writes out repeats and is slow on long runs of literals."""
    match part:
        case _parser.SubPattern():
            return len(part) ** 2 // 25 + sum(1 + _pattern_size(operands) for _, operands in part)
        case (int(least), int(), _parser.SubPattern() as repeated):
            return (least + 1) * (1 + _pattern_size(repeated))
        case [*parts]:
            return sum(map(_pattern_size, parts))
    return 0
