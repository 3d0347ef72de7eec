"""Event loops for blocking callers: one that outlives each run, and room for a user's own inside it."""

import asyncio
import atexit
import os
from collections.abc import Awaitable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from inspect import isawaitable
from typing import Any, TypeVar

ResultT = TypeVar("ResultT")

_idle: list[asyncio.Runner] = []
"""Kept for the next run, since a user's locks and connections belong to the loop that first used them."""


def run_blocking(coroutine: Coroutine[Any, Any, ResultT]) -> ResultT:
    """Like `asyncio.run`, and in the caller's thread also where a loop is running already, as in a notebook."""
    try:
        runner = _idle.pop()
    except IndexError:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    with outside_the_loop():
        try:
            result = runner.run(coroutine, context=copy_context())
        except Exception:
            _idle.append(runner)
            raise
        except BaseException:  # what was interrupted must not wake up in the next run
            runner.close()
            raise
    _idle.append(runner)
    return result


def finished(result: ResultT | Awaitable[ResultT]) -> ResultT:
    """What a function gave that may be async, for a caller that cannot await."""
    return run_blocking(awaited(result)) if isawaitable(result) else result


async def awaited(result: ResultT | Awaitable[ResultT]) -> ResultT:
    """What a function gave that may be async."""
    return await result if isawaitable(result) else result


@contextmanager
def outside_the_loop() -> Iterator[None]:
    """Blocking code holds this thread's loop up in any case. Unless it can see that loop, it may run its own.

    These are the hooks that asyncio exports for other implementations of loops and tasks.
    """
    if (loop := asyncio._get_running_loop()) is None:
        yield
        return
    if task := asyncio.current_task(loop):
        asyncio._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        if task:
            asyncio._enter_task(loop, task)


@atexit.register
def _close() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)
