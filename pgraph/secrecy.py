"""The one list of secrets, and what stands for them outside the process.

A secret is the value of an environment variable with a secret's name. Inside the process nothing is altered, so no
secret can change a branch. A model or a screen gets `[hidden]`. A file gets a seal, which names the variable and which
only a process with the same value can open, so what pgraph reads back is what it wrote, or an error.
"""

import hashlib
import html
import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus, unquote

HIDDEN = "[hidden]"
DECLARED = "PGRAPH_SECRETS"
"""The names of further secrets, with commas between. One that follows a `-` is no secret."""

_SECRET_NAME = re.compile(
    r"key(?!board|cloak|map|ring|space|word)|secret|passw(or)?d|passphrase|credential|authorization|headers|cookie|webhook"
    r"|token(?!s|izer|_(id|limit|budget|count))|_(pat|pwd|pass|auth)$",
    re.IGNORECASE,
)
_ABOUT_A_SECRET = re.compile(
    r"(key|secret|token)_(name|prefix|field|column)$"
    rf"|(^|_)(partition|sort|foreign|object|public|project|issue|routing)_key$|^{DECLARED}$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_NO_WORD = re.compile(r".{16}|(?=.*\d)(?=.*[^\W\d]).{8}", re.DOTALL)
"""Anything else, such as the password `postgres`, may stand in data for itself."""
_LONG_RUN = re.compile(r"[A-Za-z0-9]{12,}")
_SEAL = re.compile(r"\[hidden:(\w*):([0-9a-f]{10})\]")
MASK = re.compile(r"\[hidden:(\w*):\d+-[0-9a-f]{2}\]")
"""Its check is far shorter than a seal's, since it also stands for weak passwords."""
_SEAL_OR_MASK = re.compile(f"{_SEAL.pattern}|{MASK.pattern}")
SEAL_START = "[hidden:"
SHORTEST = 6

Data = TypeVar("Data")


def hide(data: Data) -> Data:
    """Text, or a copy of JSON data, as a model or a screen may get it."""
    return cast("Data", _hidden(data, _secrets()))


def seal(text: str) -> str:
    """Text as a file may get it."""
    secrets = _secrets()
    if not (present := [re.escape(spelling) for spelling in secrets if spelling in text]):
        return text
    return re.sub("|".join(present), lambda found: f"{SEAL_START}{secrets[found[0]]}:{_check(found[0])}]", text)


def unseal(text: str) -> str:
    """The text that was sealed. Raises ValueError if the environment no longer has a secret of it."""
    if SEAL_START not in text:
        return text
    opened = {_check(spelling): spelling for spelling in _secrets()}
    for name, check in _SEAL.findall(text):
        if check not in opened:
            raise ValueError(
                f"it was written without the value of {name}, which is now unset or different. "
                f"Set {name} as it was then, or put that value in {name}_OLD_SECRET."
            )
    return _SEAL.sub(lambda found: opened[found[2]], text)


def mask(text: str) -> str:
    """An error's message as it is kept. Servers echo passwords, so it loses short ones too."""
    secrets = _in_errors()
    if not (present := [re.escape(each) for each in sorted(secrets, key=len, reverse=True) if each in text]):
        return text
    return re.sub("|".join(present), lambda found: _mask_of(found[0], secrets), text)


def unmask(text: str) -> str:
    """An error's message as code reads it. A mask stays if its variable is now unset or different."""
    if SEAL_START not in text:
        return text
    secrets, names = _in_errors(), set(MASK.findall(text))
    opened = {_mask_of(each, secrets): each for each, (name, _) in secrets.items() if name in names}
    return MASK.sub(lambda found: opened.get(found[0], found[0]), text)


def _in_errors() -> dict[str, tuple[str, int]]:
    """Each spelling of each secret, with its variable's name and its number among that variable's."""
    by_name: dict[str, set[str]] = {}
    for name, secret in sorted(secrets_in(os.environ)):
        if len(secret) >= SHORTEST:
            by_name.setdefault(re.sub(r"\W", "_", name), set()).update(spellings(secret))
    return {each: (name, number) for name, found in by_name.items() for number, each in enumerate(sorted(found))}


def _mask_of(spelling: str, secrets: Mapping[str, tuple[str, int]]) -> str:
    name, number = secrets[spelling]
    return f"{SEAL_START}{name}:{number}-{_check(spelling)[:2]}]"


def is_secret_name(name: str) -> bool:
    """Of a variable, a setting or an option."""
    declared = names_in(DECLARED)
    return name.casefold() in declared or (_sounds_secret(name) and f"-{name.casefold()}" not in declared)


def names_in(variable: str) -> frozenset[str]:
    """What the user has declared in an environment variable, in lower case."""
    return frozenset(os.environ.get(variable, "").casefold().replace(",", " ").split())


def secrets_in(values: Mapping[str, Any], all_secret: bool = False) -> Iterator[tuple[str, str]]:
    """Each with its name, however short it is. The path of a key's file is no secret."""
    for name, value in list(values.items()):
        is_secret = all_secret or is_secret_name(str(name))
        if isinstance(value, Mapping):
            yield from secrets_in(value, is_secret)
        elif is_secret and not ((text := str(value).strip()).startswith("/") and os.path.lexists(text)):
            yield from ((name, part.strip()) for part in {text.removeprefix("Bearer "), *text.splitlines()})
        elif isinstance(value, str):
            for password in _PASSWORD_IN_URL.findall(value):
                yield from ((name, password), (name, unquote(password)))


@lru_cache(maxsize=1024)
def spellings(secret: str) -> frozenset[str]:
    """As it is, in a URL, in a page, and in JSON or a repr, which may stand in another."""
    found = {secret, html.escape(secret), secret.replace("'", "''")}
    found |= {spell(secret, safe=safe, errors="replace") for spell in (quote, quote_plus) for safe in ("", "/")}
    for _ in range(3):
        in_json = {json.dumps(each, ensure_ascii=escaped)[1:-1] for each in found for escaped in (True, False)}
        in_repr = {repr(each + '"')[1:-2] for each in found} | {repr(each)[1:-1] for each in found}
        found |= in_json | in_repr
    # Whatever else a format escapes, it leaves letters and digits as they are.
    return frozenset(found.union(filter(_NO_WORD.match, _LONG_RUN.findall(secret))))


def _hidden(data: Any, secrets: Mapping[str, str]) -> Any:
    if isinstance(data, str):
        for spelling in secrets:
            data = data.replace(spelling, HIDDEN)
        return _SEAL_OR_MASK.sub(HIDDEN, data) if SEAL_START in data else data
    if isinstance(data, dict):
        return {_hidden(key, secrets): _hidden(value, secrets) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_hidden(each, secrets) for each in data]
    return data


def _secrets() -> Mapping[str, str]:
    """Each spelling of each, longest first, with its variable's name."""
    # Every statement and request comes by here, and `os.environ` would decode all its values each time.
    return _secrets_of(tuple(getattr(os.environ, "_data", os.environ).items()))


@lru_cache(maxsize=1)
def _secrets_of(_environment: object) -> dict[str, str]:
    declared = names_in(DECLARED)
    found = {
        spelling: re.sub(r"\W", "_", name)
        for name, secret in sorted(secrets_in(os.environ))
        if _NO_WORD.match(secret) or (name.casefold() in declared and len(secret) >= SHORTEST)
        for spelling in sorted(spellings(secret))
    }
    return dict(sorted(found.items(), key=lambda item: -len(item[0])))


@lru_cache(maxsize=4096)
def _sounds_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


@lru_cache(maxsize=4096)
def _check(spelling: str) -> str:
    """Slow and short, so that it is of little use for guessing a password."""
    return hashlib.scrypt(spelling.encode(errors="replace"), salt=b"pgraph", n=2**12, r=8, p=1, dklen=5).hex()
