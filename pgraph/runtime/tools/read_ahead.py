"""Reads that are begun before their turn, so that independent ones overlap.

Only the waiting overlaps. In its turn each is still a step of its own, which is guarded and journaled like any other.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from pgraph.core.text import digest
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.outcome import Outcome, failure


class ReadAhead:
    """Serves one episode."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._begun: dict[str, asyncio.Task[tuple[Outcome, Any]]] = {}
        self._running: list[asyncio.Task[Outcome]] = []
        """Those that have reached their tool, dropped or not."""
        self._threads = ThreadPoolExecutor(most, "pgraph-read")

    def __bool__(self) -> bool:
        return bool(self._begun)

    def begin(self, call: ToolCall, seconds_left: Callable[[], float]) -> None:
        if (key := _key(call)) not in self._begun and len(self._begun) < self._most:
            self._begun[key] = asyncio.create_task(self._read(replace(call, threads=self._threads), seconds_left))

    def has(self, call: ToolCall) -> bool:
        return _key(call) in self._begun

    async def outcome(self, call: ToolCall) -> Outcome | None:
        """None unless the read was begun and worked. It may have failed only because it ran in another thread."""
        outcome, result = await self._begun.pop(_key(call))
        if outcome.kind:
            return None
        call.result = result
        return outcome

    def drop(self) -> None:
        """What was read may be out of date."""
        for task in self._begun.values():
            task.cancel()
        self._begun.clear()

    async def drain(self) -> None:
        """Before a call that must be alone. A read in a thread cannot be stopped, so it gets the rest of its time."""
        self.drop()
        await asyncio.gather(*self._running, return_exceptions=True)
        self._running.clear()

    def close(self) -> None:
        self.drop()
        for task in self._running:
            task.cancel()

    async def _read(self, call: ToolCall, seconds_left: Callable[[], float]) -> tuple[Outcome, Any]:
        if not await call.wait_for_turn(seconds_left()):
            return failure("timeout", "the episode's time ran out"), None
        self._running.append(running := asyncio.create_task(call.run(0, seconds_left)))
        return await asyncio.shield(running), call.result


def _key(call: ToolCall) -> str:
    return digest([call.step.node, call.step.tool, call.step.arguments])
