"""Small operations on text that several layers need."""

import hashlib
import json
import re
from collections.abc import Collection
from typing import Any

from pgraph.secrecy import hide

_THINKING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)|\A.*</think(ing)?>", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*"')
_CANONICAL = json.JSONEncoder(sort_keys=True, default=str)
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)


def digest(value: Any) -> str:
    try:
        text = _CANONICAL.encode(value)
    except TypeError:  # keys of several types have no order
        text = _CANONICAL.encode(json.loads(compact_json(value)))
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def compact_json(value: Any) -> str:
    return _COMPACT.encode(value)


def clip(text: str, limit: int) -> str:
    """Secrets are hidden before a cut, since half of one could not be recognised later."""
    text = text if len(text) <= limit else hide(text)
    return text if len(text) <= limit else f"{text[:limit]}... [{len(text) - limit} characters left out]"


def printable(text: str) -> str:
    """With escapes for what cannot be seen, so that it can neither move the cursor nor hide from its reader."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def without_reasoning(text: str) -> str:
    return _THINKING.sub("", text, count=1).strip()


def find_object(text: str, keys: Collection[str]) -> dict[str, Any] | None:
    """The last JSON object with one of `keys` in a model's reply, whatever prose or fences surround it."""
    text = without_reasoning(text)
    decoder = json.JSONDecoder(strict=False)
    found = None
    position = 0
    while match := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, match.start())
        except RecursionError:
            return None
        except ValueError as error:
            # An object inside a broken one, such as a call's arguments, is not the reply.
            position = max(match.end(), getattr(error, "pos", len(text)))
            continue
        if any(key in value for key in keys):
            found = value
    return found
