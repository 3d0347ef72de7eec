"""Calling a user's function, blocking or async, within a time limit."""

import asyncio
import inspect
import signal
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, NoReturn

from pgraph.core.loops import outside_the_loop

_deadline: ContextVar[asyncio.Timeout | None] = ContextVar("deadline", default=None)


class Expired(TimeoutError):
    """The time limit ended the call, and no timeout of the function's own."""

    abandoned: Future[Any] | None = None
    """The function's thread, if it goes on."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"no result within {seconds:.3g} s")


async def call(function: Callable[[], Any], threads: Executor | None, timeout: float | None = None) -> Any:
    """Raises Expired.

    A blocking function shares the caller's context variables and sees no running loop, whichever thread it is in.
    With no `threads` it never leaves this one, so it is timed only where it can be interrupted.
    """
    blocking = partial(_to_the_end, function)
    if inspect.iscoroutinefunction(function):
        result = function()
    elif not threads:
        with outside_the_loop():
            result = _interrupted_after(timeout, blocking) if timeout and can_interrupt() else blocking()
    else:
        result = await _in_thread(blocking, threads, timeout)
    if inspect.isasyncgen(result):
        result = _gathered(result)
    return await _within(timeout, result) if inspect.isawaitable(result) else result


@contextmanager
def clock_stopped() -> Iterator[None]:
    """The time that a tool waits for one of the run's models is not the tool's."""
    deadline, now = _deadline.get(), asyncio.get_running_loop().time
    if not deadline or deadline.expired() or (when := deadline.when()) is None:
        yield
        return
    left = when - now()
    with suppress(RuntimeError):  # a task that the tool started may outlive the call
        deadline.reschedule(None)
    try:
        yield
    finally:
        with suppress(RuntimeError):
            deadline.reschedule(now() + left)


async def _in_thread(function: Callable[[], Any], threads: Executor, timeout: float | None) -> Any:
    context = copy_context()
    work = _in_own_thread(partial(context.run, function)) if timeout else threads.submit(context.run, function)
    try:
        return await _within(timeout, asyncio.wrap_future(work))
    except Expired as expired:
        expired.abandoned = work
        raise
    finally:
        for variable, value in context.items():  # what it has set is there for the episode's next call
            variable.set(value)


async def _within(seconds: float | None, work: Awaitable[Any]) -> Any:
    if seconds is None:
        return await work
    token = _deadline.set(deadline := asyncio.timeout(seconds))
    try:
        async with deadline:
            return await work
    except TimeoutError:
        if deadline.expired():
            raise Expired(seconds) from None
        raise
    finally:
        _deadline.reset(token)


def _to_the_end(function: Callable[[], Any]) -> Any:
    """A generator does its work only as it is read."""
    try:
        result = function()
        return list(result) if inspect.isgenerator(result) or isinstance(result, map | filter | zip) else result
    except StopIteration as error:  # a future cannot carry it, and its waiter would hang
        raise LookupError("nothing was found (StopIteration)") from error


async def _gathered(generator: Any) -> list[Any]:
    return [each async for each in generator]


class _Alarm(BaseException):
    """Not an Exception, so that a tool's own `except Exception` does not swallow it."""


def _ring(*_: Any) -> NoReturn:
    raise _Alarm


def can_interrupt() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and hasattr(signal, "setitimer") and not signal.getitimer(signal.ITIMER_REAL)[0]


def _interrupted_after(seconds: float, function: Callable[[], Any]) -> Any:
    """This keeps a tool in the thread that made its connections, and really stops it."""
    before = signal.signal(signal.SIGALRM, _ring)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            return function()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Alarm:
        raise Expired(seconds) from None
    finally:
        signal.signal(signal.SIGALRM, before)


def _in_own_thread(function: Callable[[], Any]) -> Future[Any]:
    """A call that hangs would block a pool's thread for good, and the end of the process too."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:  # noqa: BLE001 - handed to the waiter
            future.set_exception(error)

    threading.Thread(target=work, name="pgraph-tool", daemon=True).start()
    return future
