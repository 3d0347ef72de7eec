"""People's details in an episode: known by their field, or by their shape in any text."""

import re
from collections.abc import Iterator
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.privacy import Personal, how_personal

_BY_SHAPE = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"  # an email address
    r"|\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b"  # an IBAN
    r"|\b\d{4}(?:[ -]\d{4}){3}\b|\b\d{3}-\d\d-\d{4}\b"  # a card or a social security number
    r"|(?<![\d.])\b\d{3}\)?[ -]?\d{3,4}[ -]?\d{4,}\b(?<!0000)|\+\d(?: ?\d){8,14}\b(?<!0000)"  # a telephone number
)
_INTRODUCED = re.compile(
    r"\b(?:(?i:my name is|i am|i'm|this is)(?= \w+ [A-Z])|(?i:my name is)|Mrs?\.?|Ms\.?) ([A-Z][a-z]+(?: [A-Z][a-z]+)?)"
)
CODE = re.compile(r"\b(?=\w{5,64}\b)(?=\w*[a-z]\w*\d\d)\w+", re.IGNORECASE | re.ASCII)
"""Such as QX1171."""
_LONGEST_VALUE = 120
_MOST_TEXT = 20_000


def details_in(episode: Episode) -> dict[Personal, list[str]]:
    """From its input, its facts, and the arguments and results of its calls."""
    found: dict[Personal, dict[str, None]] = {kind: {} for kind in Personal}
    parts = [episode.given, episode.facts, *(each for step in episode.steps for each in (step.arguments, step.facts))]
    texts = dict.fromkeys([episode.input, episode.feedback, *(step.observation for step in episode.steps)])
    for path, kind, value in (field for part in parts for field in _fields(part)):
        texts[value] = None
        if not kind and CODE.fullmatch(value):
            found[Personal.PERHAPS][value] = None
        elif kind and len(value) <= _LONGEST_VALUE:
            is_a_name = kind is Personal.SURELY and path[-1].lower().endswith("name")
            found[kind] |= dict.fromkeys([value, *(value.split() if is_a_name else ())])
    surely = [*_BY_SHAPE.findall("\n".join(text[:_MOST_TEXT] for text in texts)), *_INTRODUCED.findall(episode.input)]
    found[Personal.SURELY] |= dict.fromkeys(surely)
    return {kind: list(values) for kind, values in found.items()}


def _fields(
    value: Any, path: tuple[str, ...] = (), is_a_person: bool = False
) -> Iterator[tuple[tuple[str, ...], Personal, str]]:
    """A `name` is a person's where it stands beside an `email`, say."""
    if isinstance(value, dict):
        has_a_name = "name" in value or "Name" in value
        is_a_person = has_a_name and any(how_personal((str(key),)) is Personal.SURELY for key in value)
        for key, item in value.items():
            yield from _fields(item, (*path, str(key)), is_a_person)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, path)
    elif type(value) in (str, int):
        kind = how_personal(path)
        yield path, Personal.SURELY if kind and is_a_person and path[-1].lower() == "name" else kind, str(value)
