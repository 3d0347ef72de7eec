"""Running a blocking library whose callbacks need the event loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

Job = Callable[[], Awaitable[Any]]
Wait = Callable[[Job], Any]
"""Has the loop do a job, and gives its result."""


class _Halt(BaseException):
    """Not an Exception: gepa takes one of those for a poor reflection, and goes on."""


async def run_with_jobs(work: Callable[[Wait], object]) -> None:
    """`work` runs in a thread and its jobs run here, so a job's error or a Ctrl-C is raised here, and ends it."""
    loop = asyncio.get_running_loop()
    jobs: asyncio.Queue[Job | None] = asyncio.Queue()
    results: SimpleQueue[Any] = SimpleQueue()

    def wait(job: Job) -> Any:
        loop.call_soon_threadsafe(jobs.put_nowait, job)
        if (result := results.get()) is _Halt:
            raise _Halt
        return result

    def in_thread() -> None:
        try:
            with suppress(_Halt):
                work(wait)
        finally:
            loop.call_soon_threadsafe(jobs.put_nowait, None)

    thread = loop.run_in_executor(None, in_thread)
    try:
        while job := await jobs.get():
            results.put(await job())
    finally:
        results.put(_Halt)
        await thread
