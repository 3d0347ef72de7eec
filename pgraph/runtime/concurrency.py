"""Running many coroutines, and a loop for those that threads hand in."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from threading import Thread
from typing import TypeVar

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")


async def map_concurrently(
    work: Callable[[ItemT], Awaitable[ResultT]], items: Sequence[ItemT], limit: int
) -> list[ResultT]:
    """Results in order. After a failure nothing new starts, but work under way ends: it is being paid for."""
    waiting = iter(enumerate(items))
    results: dict[int, ResultT] = {}
    failures: list[Exception] = []

    async def worker() -> None:
        while not failures and (entry := next(waiting, None)):
            try:
                # As a task, it has context variables of its own, and lets Ctrl-C in even if it never waits.
                results[entry[0]] = await asyncio.ensure_future(work(entry[1]))
            except Exception as failure:  # noqa: BLE001 - raised again below
                failures.append(failure)

    async with asyncio.TaskGroup() as group:
        for _ in range(min(limit, len(items))):
            group.create_task(worker())
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """One for the process, since a model's or a tool's connections belong to the loop that opened them."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="pgraph-background", daemon=True).start()
    return loop
