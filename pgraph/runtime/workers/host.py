"""A worker's side: it holds the worlds of episodes under way, and calls them.

A worker never reaches a model. When its world asks one, the question goes back in place of the call's result.
"""

import asyncio
import pickle
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cloudpickle

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.model import Reply, Request, Role
from pgraph.core.privacy import redact
from pgraph.core.task import Task
from pgraph.errors import InputError, PgraphError, Stopped, blame
from pgraph.runtime import scorer
from pgraph.runtime.concurrency import background_loop
from pgraph.runtime.resume.file_access import Access, listening
from pgraph.runtime.tools.outcome import Outcome, attempted
from pgraph.runtime.tools.typed_results import encode
from pgraph.runtime.user_code import call
from pgraph.runtime.workers.shipment import Shipment

_MOST_THREADS = 256


class WorkerLost(Stopped):
    """And with it, the worlds that it held."""


class Asking(NamedTuple):
    role: Role
    request: Request


class Done(NamedTuple):
    value: Any
    over: bool
    offered: Collection[str] | None
    files: Collection[Access] = ()
    """Those that the worker has opened and not yet told of."""


class HeldWorld:
    def __init__(self, env: Environment, task: Task, threads: Executor | None) -> None:
        self._world, self._threads = env.open(task, self._ask), threads
        self._tools = self._world.toolbox()
        self._events: asyncio.Queue[tuple[Asking, asyncio.Future[Reply]] | asyncio.Future[Any]] = asyncio.Queue()
        self._work: asyncio.Future[Any] = asyncio.Future()
        self._reply: asyncio.Future[Reply] = asyncio.Future()

    async def start(self) -> Asking | Done:
        return await self._begin(call(self._world.start, None))

    async def call(self, name: str, hook: str | None, arguments: dict[str, Any]) -> Asking | Done:
        tool = self._tools[name]
        function = getattr(tool.declared, hook) if hook else tool.function
        with_types = not hook and bool(tool.declared.verify or tool.declared.undo)
        return await self._begin(self._outcome(partial(function, **arguments), with_types))

    async def score(self, episode: Episode) -> Asking | Done:
        return await self._begin(scorer.score(self._world, episode, self._threads))

    async def answer(self, reply: Reply) -> Asking | Done:
        if not self._reply.cancelled():
            self._reply.set_result(reply)
        return await self._next()

    async def close(self) -> None:
        self._work.cancel()
        await call(self._world.close, None)

    async def _begin(self, work: Awaitable[Any]) -> Asking | Done:
        self._work.cancel()  # the call before may have timed out
        self._work, self._events = asyncio.ensure_future(work), asyncio.Queue()
        self._work.add_done_callback(self._events.put_nowait)
        return await self._next()

    async def _next(self) -> Asking | Done:
        event = await self._events.get()
        if isinstance(event, tuple):
            asking, self._reply = event
            return asking
        return Done(None if event.cancelled() else event.result(), self._world.over, self._world.offered)

    async def _ask(self, role: Role, request: Request) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.Future()
        self._events.put_nowait((Asking(role, request), reply))
        return await reply

    async def _outcome(self, function: Callable[[], Any], with_types: bool) -> Outcome:
        """As plain data, since what a tool returns or raises may not survive pickling."""
        outcome, returned = await attempted(function, self._threads, None)
        return replace(outcome, typed=encode(returned)) if with_types else outcome


class Host:
    """One run's part of a worker."""

    def __init__(self, shipment: Shipment, threaded: bool) -> None:
        self._shipment, self._env = shipment, shipment.unpack()
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "pgraph-tool") if threaded else None
        self._worlds: dict[int, HeldWorld] = {}
        self._files: list[Access] = []
        self._stack = ExitStack()
        self._stack.enter_context(listening(self._files.append))

    async def start(self, world: int, task: Task) -> Asking | Done:
        self._worlds[world] = HeldWorld(self._env, task, self._threads)
        event: Asking | Done = await self.tell(world, "start")
        return event

    async def tell(self, world: int, method: str, *arguments: Any) -> Any:
        event = await getattr(self._worlds[world], method)(*arguments)
        if isinstance(event, Done):
            return event._replace(files=[self._files.pop(0) for _ in range(len(self._files))])
        return event

    async def close(self, world: int) -> None:
        if held := self._worlds.pop(world, None):
            await held.close()

    async def leave(self) -> None:
        self._stack.close()
        self._shipment.discard()
        if self._threads:
            self._threads.shutdown(wait=False, cancel_futures=True)
        for held in self._worlds.values():
            await held.close()


_hosts: dict[str, Host] = {}


async def serve(run: str, method: str, arguments: bytes) -> bytes:
    """What Dask calls. Gives the result or the PgraphError, pickled."""
    # Worlds get one thread, as in a single process. In Dask's own, a slow tool would stop the heartbeat.
    return await asyncio.wrap_future(
        asyncio.run_coroutine_threadsafe(_serve(run, method, arguments), background_loop())
    )


async def _serve(run: str, method: str, arguments: bytes) -> bytes:
    result: Any = None
    try:
        if method == "join":
            _hosts[run] = _hosts.get(run) or Host(*pickle.loads(arguments))
        elif run not in _hosts:
            raise WorkerLost("A worker was restarted.")
        elif method == "leave":
            await _hosts.pop(run).leave()
        else:
            result = await getattr(_hosts[run], method)(*pickle.loads(arguments))
        return bytes(cloudpickle.dumps(result))
    except PgraphError as error:
        return pickle.dumps(error)
    except Exception as error:  # noqa: BLE001 - raised in the run's process
        return pickle.dumps(InputError(f"The environment failed on a worker: {redact(blame(error))}"))
