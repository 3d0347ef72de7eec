"""Telling an outage, which says nothing of the agent, from a failure that the same call would meet again."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from pgraph.core.privacy import redact
from pgraph.errors import InputError, PgraphError, Stopped, blame

# The errors of requests, httpx and most API clients share no base class with Python's.
_OUT_OF_REACH = re.compile(
    r"Connect|Network|Transport(Error|Closed)|RemoteProtocol|IncompleteRead|ChunkedEncoding|SSLError|gaierror"
    r"|RateLimit|Throttl|ServiceUnavailable|InternalServerError|ClosedResource|BrokenResource"
)
_SAYS_SO = re.compile(
    r"service (is )?unavailable|temporarily unavailable|bad gateway|gateway time|too many requests|rate.?limit"
    r"|connection (refused|reset|failed|closed)|(could not|cannot|can't) connect|database is locked"
    r"|network is unreachable|no route to host|(HTTP|status|code)\W{1,3}(429|50[0234])\b",
    re.IGNORECASE,
)
_PASSING_STATUSES = (401, 408, 429)
"""And all from 500 up. An expired key is no fault of the agent's either."""
_MOST_CAUSES = 8


def is_timeout(error: BaseException) -> bool:
    return any("Timeout" in kind.__name__ for each in _causes(error) for kind in type(each).__mro__)


def is_outage(error: BaseException) -> bool:
    if status := http_status(error):
        return status >= 500 or status in _PASSING_STATUSES
    names = " ".join(kind.__name__ for each in _causes(error) for kind in type(each).__mro__)
    quotes_its_input = isinstance(error, ValueError | LookupError | FileNotFoundError)
    return is_timeout(error) or bool(
        _OUT_OF_REACH.search(names) or (not quotes_its_input and _SAYS_SO.search(str(error)))
    )


def is_from_network(error: BaseException) -> bool:
    """A simulator may act out an outage. A real one comes with a status, a request or the system's error number."""
    return bool(http_status(error)) or any(
        "request" in dir(each) or (isinstance(each, ConnectionError | TimeoutError | socket.gaierror) and each.errno)
        for each in _causes(error)
    )


def http_status(error: BaseException) -> int | None:
    for each in _causes(error):
        for holder in (each, getattr(each, "response", None)):
            for name in ("status_code", "status"):
                if isinstance(status := getattr(holder, name, None), int) and 400 <= status < 600:
                    return status
    return None


@contextmanager
def blamed(what: str) -> Iterator[None]:
    """An exception from the user's code, as an error that names its place."""
    try:
        yield
    except PgraphError:
        raise
    except (Exception, SystemExit) as error:
        message = f"{what}: {redact(blame(error))}"
        if is_outage(error):
            raise Stopped(f"{message}\nResume with --out and the run's folder.") from error
        raise InputError(message) from error


def _causes(error: BaseException) -> Iterator[BaseException]:
    def chain(each: BaseException | None) -> Iterator[BaseException]:
        while each is not None:
            yield each
            reason = getattr(each, "reason", None)  # urllib's
            each = reason if isinstance(reason, BaseException) else each.__cause__

    return islice(chain(error), _MOST_CAUSES)
