"""A diagram in a fenced block of a Markdown page."""

import re
from collections.abc import Collection
from typing import NamedTuple

_LANGUAGES = {"mermaid": "mermaid", "dot": "dot", "graphviz": "dot", "gv": "dot"}
_OPENING = re.compile(rf"(?aim)^[ \t]*+(`{{3,}}+|~{{3,}}+) ?\{{?({'|'.join(_LANGUAGES)})(?:[ \t}}].*)?\n")


class Block(NamedTuple):
    format: str
    text: str
    line: int
    """That of its opening fence."""


def diagram_block(page: str, formats: Collection[str]) -> Block | None:
    """The first that is in one of these formats."""
    for opening in _OPENING.finditer(page):
        if (format := _LANGUAGES[opening[2].casefold()]) in formats:
            text = re.split(rf"(?m)^[ \t]*+{opening[1]}", page[opening.end() :], maxsplit=1)[0]
            return Block(format, text, page.count("\n", 0, opening.end()))
    return None
