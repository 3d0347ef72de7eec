"""The run's side of a Dask cluster: which workers there are, and calls to one of them."""

import asyncio
import logging
import math
import pickle
import secrets
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

import cloudpickle
from distributed import Client
from distributed.utils import silence_logging_cmgr

from pgraph.errors import InputError, PgraphError, Stopped
from pgraph.runtime.workers.host import WorkerLost, serve
from pgraph.runtime.workers.shipment import Shipment

LOOK_SECONDS = 1.0
"""How often the scheduler is asked for its workers."""
_PATIENCE_SECONDS = 30.0
_PARTING_SECONDS = 5.0


class Cluster:
    """A world must stay on one worker, so calls go through `Client.run`: Dask would move or repeat a task."""

    def __init__(self, client: Any, address: str, shipment: Shipment, threaded: bool) -> None:
        self._client, self._address, self._joining = client, address, (shipment, threaded)
        self._run = secrets.token_hex(8)
        self._members: Collection[str] = client.nthreads()
        self._looked, self._looking = -math.inf, asyncio.Lock()
        self._joined: dict[str, asyncio.Task[None]] = {}
        self._worlds: Counter[str] = Counter()

    @property
    def size(self) -> int:
        return len(self._members)

    async def take(self) -> str:
        """The worker that holds the fewest worlds. Give it back with `release`."""
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while not (members := await self._look()):
            if time.monotonic() > give_up:
                raise Stopped(f"The Dask cluster at {self._address} has had no worker for {_PATIENCE_SECONDS:g} s.")
            await asyncio.sleep(LOOK_SECONDS)
        worker = min(members, key=self._worlds.__getitem__)
        self._worlds[worker] += 1
        return worker

    def release(self, worker: str, world: int) -> None:
        self._worlds[worker] -= 1
        if worker in self._joined:
            self._send(worker, "close", world)

    async def join(self, worker: str) -> None:
        """Sends the environment, once."""
        if worker not in self._joined:
            self._joined[worker] = asyncio.create_task(self.call(worker, "join", *self._joining))
        await self._joined[worker]

    async def call(self, worker: str, method: str, *arguments: Any) -> Any:
        """Raises WorkerLost, or the PgraphError that the worker did."""
        try:
            result = pickle.loads(await self._await(worker, self._send(worker, method, *arguments)))
            if isinstance(result, PgraphError):
                raise result
        except WorkerLost:
            self._joined.pop(worker, None)
            raise
        return result

    def leave(self) -> None:
        """Frees what the run holds on workers that outlive it."""
        leaving = (serve, self._run, "leave", b"")
        with suppress(OSError):
            self._dask(self._client.run, *leaving, on_error="ignore").result(_PARTING_SECONDS)

    def _send(self, worker: str, method: str, *arguments: Any) -> Future[Any]:
        return self._dask(self._client.run, serve, self._run, method, cloudpickle.dumps(arguments), workers=[worker])

    async def _await(self, worker: str, sent: Future[Any]) -> bytes:
        reply = asyncio.wrap_future(sent)
        try:
            # Dask goes on trying to reach a worker that it knows to be gone.
            while not (await asyncio.wait([reply], timeout=LOOK_SECONDS))[0]:
                if worker not in await self._look():
                    raise ConnectionError
            return bytes(reply.result()[worker])
        except OSError:
            raise WorkerLost(f"The worker at {worker} was lost.") from None
        except ImportError as error:
            raise InputError(f"The worker at {worker} needs pgraph installed: {error}.") from None
        finally:
            reply.cancel()

    async def _look(self) -> Collection[str]:
        async with self._looking:
            if time.monotonic() - self._looked > LOOK_SECONDS:
                try:
                    asked = asyncio.wrap_future(self._dask(self._client.nthreads))
                    self._members = await asyncio.wait_for(asked, _PATIENCE_SECONDS)
                except OSError:
                    raise Stopped(f"The Dask scheduler at {self._address} no longer answers.") from None
                self._looked = time.monotonic()
        return self._members

    def _dask(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Future[Any]:
        async def awaited() -> Any:
            if self._client.status != "running":
                raise ConnectionError
            return await method(*arguments, **keywords)

        return asyncio.run_coroutine_threadsafe(awaited(), self._client.loop.asyncio_loop)


@contextmanager
def connect(address: str, shipment: Shipment, threaded: bool) -> Iterator[Cluster]:
    try:
        client = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(f"--scheduler {address}: {error}. Give an address such as tcp://10.0.0.1:8786.") from None
    except OSError:
        raise Stopped(f"No Dask scheduler answers at {address}.") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # it logs tracebacks for faults that are reported here
        cluster = Cluster(client, address, shipment, threaded)
        try:
            yield cluster
        finally:
            cluster.leave()
