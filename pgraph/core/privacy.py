"""The one list of personal fields, and the keys that errors and settings carry beside the environment's secrets."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import lru_cache
from typing import Any

from pgraph.secrecy import HIDDEN as HIDDEN
from pgraph.secrecy import MASK, SHORTEST, hide, is_secret_name, mask, names_in, secrets_in, spellings

PERSONAL = "PGRAPH_PERSONAL"
"""The names of further personal fields, with commas between. One that follows a `-` is not personal."""
_OF_A_PERSON = re.compile(
    r"(^|_)((first|last|full|given|family|sur|nick)_?name|(user|customer|patient|payee|holder|contact)_?(name|id)"
    r"|e?mail|(tele)?phone|mobile|address\d?|street|dob|birth\w*|ssn|iban|pin|password"
    r"|(account|card|passport|phone|tax)_?(number|no))(e?s)?$"
)
_MAY_BE_PERSONAL = re.compile(r"(^|_)(id|uuid|guid|key|token|secret|name|city|zip|post(al_)?code|number|answer)(e?s)?$")
_A_PERSON = re.compile(r"(^|_)(user|customer|patient|payee|recipient|holder|owner|author|contact)s?$")
_HOLDS_PERSONAL_FIELDS = re.compile(r"(^|_)(name|address)(e?s)?$")
_USER_INFO = r"(?<=://)[^/\s@]+(?=@)"
_IN_TEXT = re.compile(
    rf"{_USER_INFO}|(?P<name>[?&][\w.-]{{0,40}}(?:key|token|secret|password|signature|sig|auth)=)[^&\s'\"]+"
    r"|(?<=Bearer )[\w.~+/=-]{16,}",
    re.IGNORECASE,
)
_NAMED_VALUE = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]{1,40})[\\"']{0,4} ?[:=]"""
    r"""(?= ?[\\"']{0,4}(?:Bearer )?(?P<value>[\w.~+/=-]{12,4096}))"""
)
_LETTERS_AND_DIGITS = re.compile(r"(?=.*\d)(?=.*[a-df-z])", re.IGNORECASE)
"""A number, which may have an exponent, is no key."""
_IN_ADDRESS = re.compile(
    rf"{_USER_INFO}|(?<!version=)(?<==)[^&#]+"
    r"|(?<=[^/]/)(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,}(?=[/?]|$)"  # a token as a part of the path
)
_ADDRESS = re.compile(r"[a-z][\w+.-]*://\S+", re.IGNORECASE)
_OPTION = re.compile(r"""(?<!\S)(?P<name>-[\w-]+\s+|[\w-]+=)(?:'[^']*'|"[^"]*"|[^\s-]\S*)""")


class Personal(IntEnum):
    """Whether a field says who a person is."""

    NO = 0
    PERHAPS = 1
    """Such as `name`, which a product has too."""
    SURELY = 2


def how_personal(path: tuple[str, ...]) -> Personal:
    """Of the field at the end of these keys."""
    return _how_personal(path, names_in(PERSONAL)) if path else Personal.NO


@lru_cache(maxsize=4096)
def _how_personal(path: tuple[str, ...], declared: frozenset[str]) -> Personal:
    if f"-{path[-1]}".casefold() in declared:
        return Personal.NO
    *outer, field = (re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", str(key)).lower() for key in path)
    if _OF_A_PERSON.search(field) or any(str(key).casefold() in declared for key in path):
        return Personal.SURELY
    if _MAY_BE_PERSONAL.search(field):
        return Personal.SURELY if outer and _A_PERSON.search(outer[-1]) else Personal.PERHAPS
    return (
        Personal.PERHAPS if _A_PERSON.search(field) or any(map(_HOLDS_PERSONAL_FIELDS.search, outer)) else Personal.NO
    )


def redact(text: str, params: Mapping[str, Any] | None = None) -> str:
    """An error's message. Servers echo keys and clients quote their URLs, so it loses more than `hide` would take."""
    named = [secret for values in (os.environ, params or {}) for _, secret in secrets_in(values)]
    secrets = [each for each in (*named, *_in_addresses(params or {})) if len(each) >= SHORTEST]
    for spelling in sorted({each for secret in secrets for each in spellings(secret)}, key=len, reverse=True):
        text = text.replace(spelling, HIDDEN)
    return _IN_TEXT.sub(_without_token, text)


def masked(text: str) -> str:
    """A tool's error, which conditions read. What it loses of the environment, `unmask` puts back."""
    return _IN_TEXT.sub(_without_token, mask(text))


def _without_token(found: re.Match[str]) -> str:
    name = found["name"] or ""
    is_ordinary = name.lower().endswith("_key=") and not is_secret_name(name[1:-1])  # such as `project_key`
    return found[0] if is_ordinary or MASK.fullmatch(found[0].removeprefix(name)) else name + HIDDEN


def without_keys(record: Any) -> Any:
    """Another process wrote it, so its secrets are in no variable here, and are known by the names of their fields."""
    text = json.dumps(record, default=str)
    named = {each["value"] for each in _NAMED_VALUE.finditer(text) if is_secret_name(each["name"])}
    for secret in sorted(filter(_LETTERS_AND_DIGITS.match, named), key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return _without_tokens(json.loads(text))


def _without_tokens(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _without_tokens(each) for name, each in data.items()}
    if isinstance(data, list):
        return list(map(_without_tokens, data))
    return _IN_TEXT.sub(_without_token, data) if isinstance(data, str) else data


def without_secrets(setting: Any) -> Any:
    """A setting as it may be stored."""
    if isinstance(setting, Mapping):
        return {k: HIDDEN if is_secret_name(str(k)) else without_secrets(v) for k, v in setting.items()}
    if isinstance(setting, str) and _ADDRESS.fullmatch(setting):
        return _IN_ADDRESS.sub(HIDDEN, setting)
    return setting


def redact_command(command: str) -> str:
    """A command line as it may be stored, without the values of `--api-key X`, `TOKEN=X` and the like."""
    return _OPTION.sub(
        lambda found: found["name"] + HIDDEN if is_secret_name(found["name"].rstrip("= ")) else found[0], hide(command)
    )


def _in_addresses(params: Mapping[str, Any]) -> Iterator[str]:
    for value in params.values():
        if isinstance(value, str) and _ADDRESS.fullmatch(value):
            for part in _IN_ADDRESS.findall(value):
                yield from (part, part.rpartition(":")[2])
