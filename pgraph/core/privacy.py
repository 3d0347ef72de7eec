"""Keeping keys out of messages and files. Servers echo keys in their errors, and clients quote their URLs."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus

HIDDEN = "[hidden]"
_SECRET_NAME = re.compile(
    r"key(?!board|cloak|map|ring|space|word)|secret|passw(or)?d|passphrase|credential|authorization|headers|cookie|webhook"
    r"|token(?!s|izer|_(id|limit|budget|count))|_(pat|pwd|pass|auth)$",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"(key|secret|token)_(name|prefix|field|column)$|(^|_)(partition|sort|foreign|object|public)_key$", re.IGNORECASE
)
"""Such a value is ordinary data, and hiding it would corrupt a tool's result."""
_USER_INFO = r"(?<=://)[^/\s@]+(?=@)"
_IN_TEXT = re.compile(
    rf"{_USER_INFO}|(?P<name>[?&][\w.-]{{0,40}}(?:key|token|secret|password|signature|sig|auth)=)[^&\s'\"]+"
    r"|(?<=Bearer )[\w.~+/=-]{16,}",
    re.IGNORECASE,
)
_IN_ADDRESS = re.compile(
    rf"{_USER_INFO}|(?<!version=)(?<==)[^&#]+"
    r"|(?<=[^/]/)(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{20,}(?=[/?]|$)"  # a token as a part of the path
)
_ADDRESS = re.compile(r"[a-z][\w+.-]*://\S+", re.IGNORECASE)
_OPTION = re.compile(r"""(?<!\S)(?P<name>-[\w-]+\s+|[\w-]+=)(?:'[^']*'|"[^"]*"|[^\s-]\S*)""")
_SHORTEST = 6
_SHORTEST_IN_DATA = 16
"""A shorter value, such as the password `postgres`, may stand in data for itself."""


def redact(text: str, params: Mapping[str, Any] | None = None) -> str:
    """A message without the secrets of the environment, of `params` and of the URLs in it."""
    secrets = {*_secrets(os.environ), *_secrets(params or {}), *_in_addresses(params or {})}
    return _IN_TEXT.sub(lambda found: (found["name"] or "") + HIDDEN, _hidden(text, _spellings(secrets, _SHORTEST)))


def redact_data(data: Any) -> Any:
    """JSON data without the environment's long secrets. Nothing else changes, since a later call may need it."""
    return data_redactor()(data)


def data_redactor() -> Callable[[Any], Any]:
    """`redact_data` for many values, with one reading of the environment."""
    secrets = _spellings(set(_secrets(os.environ)), _SHORTEST_IN_DATA)
    return lambda data: _hidden(data, secrets) if secrets else data


def without_secrets(setting: Any) -> Any:
    """A setting as it may be stored."""
    if isinstance(setting, Mapping):
        return {k: HIDDEN if _is_secret(str(k)) else without_secrets(v) for k, v in setting.items()}
    if isinstance(setting, str) and _ADDRESS.fullmatch(setting):
        return _IN_ADDRESS.sub(HIDDEN, setting)
    return setting


def redact_command(command: str) -> str:
    """A command line as it may be stored, without the values of `--api-key X`, `TOKEN=X` and the like."""
    return _OPTION.sub(
        lambda found: found["name"] + HIDDEN if _is_secret(found["name"].rstrip("= ")) else found[0],
        redact_data(command),
    )


@lru_cache(maxsize=4096)
def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def _hidden(data: Any, secrets: list[str]) -> Any:
    if isinstance(data, dict):
        return {_hidden(key, secrets): _hidden(value, secrets) for key, value in data.items()}
    if isinstance(data, list):
        return [_hidden(each, secrets) for each in data]
    if isinstance(data, str):
        for secret in secrets:
            data = data.replace(secret, HIDDEN)
    return data


def _spellings(secrets: set[str], shortest: int) -> list[str]:
    """Longest first. The path of a key's file is no secret."""
    kept = [each for each in secrets if len(each) >= shortest and not (each[0] == "/" and os.path.lexists(each))]
    encoded = [spell(each, safe="", errors="replace") for each in kept for spell in (quote, quote_plus)]
    return sorted({*kept, *encoded}, key=len, reverse=True)


def _secrets(values: Mapping[str, Any], all_secret: bool = False) -> Iterator[str]:
    for name in values:
        if all_secret or _is_secret(str(name)):
            if isinstance(value := values[name], Mapping):
                yield from _secrets(value, all_secret=True)
            else:
                yield str(value).strip().removeprefix("Bearer ")
        elif values is not os.environ and isinstance(values[name], Mapping):
            yield from _secrets(values[name])


def _in_addresses(params: Mapping[str, Any]) -> Iterator[str]:
    for value in params.values():
        if isinstance(value, str) and _ADDRESS.fullmatch(value):
            for part in _IN_ADDRESS.findall(value):
                yield from (part, part.rpartition(":")[2])
