"""A long expression or call over several lines, and such lines as one again. Only spacing changes."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from pgraph.graph.expressions import syntax

_INDENT = "    "
_QUOTES_AND_BRACKETS = re.compile(r"""("{3}|'{3}|["'])(?:\\.|(?!\1).)*+\1|[()\[\]{}]""")
_BREAKS = [r" (?=for )", r"(?<=,) ?(?=.)", r" (?=else )", r" (?=if )", r" (?=or )", r" (?=and )", r" (?=[+-] )"]
"""From the loosest binding to the tightest."""


def flat(text: str) -> str:
    """On one line. A line break between quotes may mean itself, and is then written as an escape."""
    line = re.sub(r"(?<!\s)\s*?[\r\n]\s*", " ", text)
    return line if line == text or _canonical(line) == _canonical(text) else _canonical(text)


def laid_out(text: str, width: int) -> list[str]:
    text = flat(text)
    if len(text) <= width:
        return [text]
    lines = list(_lines(text, width))
    # Quotes inside an f-string can mislead the search for places to break.
    return lines if _canonical(joined(lines)) == _canonical(text) else [text]


def joined(lines: Iterable[str]) -> str:
    return re.sub(r"(?<=[(\[{])\n|\n(?=[)\]}])", "", "\n".join(line.strip() for line in lines)).replace("\n", " ")


def _canonical(text: str) -> str:
    """Equal for texts that mean the same. A tool's name need not be one that Python allows, so it is set aside."""
    name = match[0] if (match := re.match(r"[\w.-]+(?=\s*\()", text)) else ""
    try:
        return name + ast.unparse(syntax("f" + text.removeprefix(name)))[1:] if name else ast.unparse(syntax(text))
    except (ValueError, RecursionError):
        return text


def _lines(text: str, width: int) -> Iterator[str]:
    if len(text) <= width:
        yield text
        return
    outer = _outermost(text)
    for pattern in _BREAKS:
        if cuts := [match.end() for match in re.finditer(pattern, outer)]:
            pieces = [text[start:end].strip() for start, end in pairwise([0, *cuts, len(text)])]
            for piece in _filled(pieces, width) if ":" not in outer and "," in pattern else pieces:
                yield from _lines(piece, width)
            return
    inside = max(re.finditer(r"(?<=[(\[{])_+(?=[)\]}])", outer), key=lambda match: len(match[0]), default=None)
    if not inside:
        yield text
        return
    yield text[: inside.start()]
    yield from (_INDENT + line for line in _lines(text[inside.start() : inside.end()].strip(), width - len(_INDENT)))
    yield text[inside.end() :]


def _filled(items: list[str], width: int) -> list[str]:
    """A list's short items share lines. A table's entries do not."""
    lines = items[:1]
    for item in items[1:]:
        if len(lines[-1]) + len(item) < width:
            lines[-1] += f" {item}"
        else:
            lines.append(item)
    return lines


def _outermost(text: str) -> str:
    """The text with _ for all that stands in quotes or inside brackets."""
    masked, depth, start = list(text), 0, 0
    for match in _QUOTES_AND_BRACKETS.finditer(text):
        if match[1]:
            masked[match.start() : match.end()] = "_" * len(match[0])
        elif match[0] in "([{":
            depth += 1
            start = match.end() if depth == 1 else start
        elif (depth := depth - 1) == 0:
            masked[start : match.start()] = "_" * (match.start() - start)
    return "".join(masked)
