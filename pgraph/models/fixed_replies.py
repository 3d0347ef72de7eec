"""Where a schema allows only a few replies, a local model need only write the tokens that tell them apart."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from pgraph.core.text import compact_json


def fixed_replies(schema: dict[str, Any]) -> list[str]:
    """Every reply that the schema allows, or none if any part is the model's to write."""
    shapes = [shape.get("properties", {}) for shape in schema.get("anyOf", ())]
    if not all(shape and all("const" in part for part in shape.values()) for shape in shapes):
        return []
    replies = [compact_json({name: part["const"] for name, part in shape.items()}) for shape in shapes]
    return replies if "".join(replies).isascii() else []  # one token may be only half of another letter


def choose(replies: Sequence[str], next_token: Callable[[str, list[str]], str]) -> str:
    """`next_token` continues an opening with the first token of one of the given endings."""
    written = ""
    while len(replies) > 1:
        # What all share is filled in, but for half a word, which would make tokens that the model has seldom seen.
        shared = re.sub(r"[^\W_]+$", "", _common_start(replies))
        written = max(written, shared, key=len)
        written += next_token(written, [reply.removeprefix(written) for reply in replies])
        replies = [reply for reply in replies if reply.startswith(written)]
    return replies[0]


def _common_start(texts: Sequence[str]) -> str:
    return "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False)))
