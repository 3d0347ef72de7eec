"""Errors that users are meant to read. Each carries the command line's exit code."""

import sysconfig
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb
from typing import Any

from pgraph.secrecy import hide


class PgraphError(Exception):
    """The run failed."""

    exit_code = 1
    status = "failed"
    result: Any = None
    """What the run had reached, if it had started."""

    def __str__(self) -> str:
        return hide(super().__str__())


class InputError(PgraphError):
    """A file, setting or function that the user gave is wrong."""

    exit_code = 2


class Stopped(PgraphError):
    """The run stopped early and can be resumed."""

    exit_code = 3
    status = "stopped"


class Spoiled(Stopped):
    """Something other than the agent keeps an episode from having a score. It is counted, and left out of every arm."""


def suggestion(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to an error about a misspelt name, or nothing."""
    by_folded = {option.casefold(): option for option in known}
    close = get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def lacking_extra(what: str, extra: str) -> str:
    return f'{what} is an extra. In pgraph\'s folder, run: pip install ".[{extra}]"'


def blame(error: BaseException) -> str:
    """An exception from a user's code in one line, with the innermost place in that code."""
    ours = str(Path(__file__).parent), sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), "<frozen"
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
