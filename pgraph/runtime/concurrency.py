"""Running many coroutines, and running one from blocking code."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from threading import Thread
from typing import Any, TypeVar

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
                results[entry[0]] = await work(entry[1])
            except Exception as failure:  # noqa: BLE001 - raised again below
                failures.append(failure)
            await asyncio.sleep(0)  # work that is replayed never waits, and would keep Ctrl-C out

    async with asyncio.TaskGroup() as group:
        for _ in range(min(limit, len(items))):
            group.create_task(worker())
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]


def run_blocking(coroutine: Coroutine[Any, Any, ResultT]) -> ResultT:
    """Like `asyncio.run`, but also where a loop is running already, as in a notebook."""
    if not _loop_is_running():
        return asyncio.run(coroutine)
    started: Future[asyncio.Task[ResultT]] = Future()

    async def main() -> ResultT:
        task = asyncio.create_task(coroutine)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, main()).result()
        except KeyboardInterrupt:
            started.result().get_loop().call_soon_threadsafe(started.result().cancel)
            raise


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """One for the process, since a model's or a tool's connections belong to the loop that opened them."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="pgraph-background", daemon=True).start()
    return loop


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
