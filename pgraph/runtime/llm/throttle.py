"""Fewer calls at once while a provider says that there are too many."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pgraph.core.model import Unavailable


class Throttle:
    """A rate limit halves the calls in flight, and each full round of replies allows one more, as in TCP."""

    def __init__(self) -> None:
        self._limit = math.inf
        self._in_flight = 0
        self._cuts = 0
        self._held_until = 0.0
        self._waiting: deque[asyncio.Event] = deque()

    def hold(self, seconds: float) -> None:
        """The wait that one call was given holds for all: the others would only use up their tries."""
        self._held_until = max(self._held_until, asyncio.get_running_loop().time() + seconds)

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        while self._in_flight + 1 > self._limit:
            self._waiting.append(turn := asyncio.Event())
            await turn.wait()
        self._in_flight += 1
        cuts_before = self._cuts
        try:
            while (left := self._held_until - asyncio.get_running_loop().time()) > 0:
                await asyncio.sleep(left)
            yield
            self._limit += 1 / self._limit
        except Unavailable as error:
            # Calls that began before the last cut say nothing about it.
            if error.rate_limited and cuts_before == self._cuts:
                self._limit = max(1.0, min(self._limit, self._in_flight) / 2)
                self._cuts += 1
            raise
        finally:
            self._in_flight -= 1
            for _ in range(int(min(len(self._waiting), self._limit - self._in_flight))):
                self._waiting.popleft().set()
