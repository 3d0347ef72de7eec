"""Hearing, through Python's audit events, of each file that the user's code opens."""

import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pgraph.runtime.resume.own_code import PGRAPH, is_own_file

_EVENTS = frozenset(("open", "os.rename", "sqlite3.connect"))
_WRITING = os.O_WRONLY | os.O_RDWR


class Access(NamedTuple):
    kind: Literal["read", "write", "database"]
    path: Path


_listeners: list[Callable[[Access], None]] = []


@contextmanager
def listening(listener: Callable[[Access], None]) -> Iterator[None]:
    """It is called from the thread that opens the file."""
    _add_hook()
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def announce(access: Access) -> None:
    for listener in list(_listeners):
        with suppress(OSError, ValueError):  # the user's own call will say what is wrong
            listener(access)


@cache
def _add_hook() -> None:
    """A hook cannot be removed, so there is only one."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and _listeners and _comes_from_own_code():
            with suppress(OSError, TypeError):  # such as for a file that is opened by its number
                announce(_access(event, arguments))

    sys.addaudithook(hook)


def _access(event: str, arguments: tuple[Any, ...]) -> Access:
    name = os.fsdecode(arguments[1] if event == "os.rename" else arguments[0])
    if event == "sqlite3.connect":
        return Access("database", Path(name.removeprefix("file:").partition("?")[0]).absolute())
    return Access("write" if event == "os.rename" or arguments[2] & _WRITING else "read", Path(name).absolute())


def _comes_from_own_code() -> bool:
    """Directly or through a library, but not through pgraph or an import."""
    frame = inspect.currentframe()
    frame = frame and frame.f_back and frame.f_back.f_back
    while frame and not (file := frame.f_code.co_filename).startswith((PGRAPH + os.sep, "<frozen importlib")):
        if is_own_file(file):
            return True
        frame = frame.f_back
    return False
