"""One episode's limits on tokens, dollars and time. Each is checked before the spending, not after."""

import asyncio
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pgraph.core.model import Ask, Model, Reply, Request, Role, Usage
from pgraph.errors import InputError, PgraphError
from pgraph.runtime.tools.guards import Guards
from pgraph.store.journal import Journal


class OverLimit(PgraphError):
    """Ends the episode as `over_budget`."""


class EpisodeLimits:
    """The clock is journaled: a call counts once, and it stands still while the run is stopped.

    In a scored episode a reply costs the time that it took to make, even if it is replayed, and waiting costs none.
    """

    def __init__(self, guards: Guards, journal: Journal | None = None, key: str = "", is_scored: bool = False) -> None:
        self._guards, self._key, self._is_scored = guards, key, is_scored
        self._journal = journal if guards.max_seconds else None
        earlier, self._replayable = self._journal.clock(key) if self._journal else (0.0, 0)
        self._zero = time.monotonic() - earlier
        self._used = Usage()
        self.has_timed_out = False
        """Whether its own timer or that of a call has run out."""

    def seconds_left(self) -> float:
        return (self._guards.max_seconds or math.inf) - (time.monotonic() - self._zero)

    @property
    def is_out_of_time(self) -> bool:
        """A timer may fire a little early."""
        return self.seconds_left() <= 0.01

    def require_time(self) -> None:
        """Before each piece of new work."""
        if self._guards.max_seconds:
            self.note_time()
            if self.seconds_left() <= 0:
                raise self.out_of_time()

    def note_time(self) -> None:
        if self._journal:
            self._journal.set_clock(self._key, time.monotonic() - self._zero, max(self._used.calls, self._replayable))

    @contextmanager
    def waiting(self) -> Iterator[float]:
        """For an outage, a rate limit or other episodes. Gives the seconds that may be spent so."""
        left = self.seconds_left()
        try:
            yield math.inf if self._is_scored else left
        finally:
            if self._is_scored and self._guards.max_seconds:
                self._zero += left - self.seconds_left()

    async def ask(self, ask: Ask, models: Mapping[Role, Model], role: Role, request: Request) -> Reply:
        self._require_room(models[role], request)
        if self._guards.max_seconds and self._used.calls >= self._replayable:
            self.require_time()
            try:
                with self.waiting() as patience:
                    async with asyncio.timeout(None if patience == math.inf else patience):
                        reply = await ask(role, request)
            except TimeoutError:
                raise self.out_of_time() from None
            if self._is_scored:
                self._zero -= reply.seconds
                self.require_time()
        else:
            reply = await ask(role, request)
        self._used += Usage.of(reply)
        self.note_time()
        return reply

    def _require_room(self, model: Model, request: Request) -> None:
        guards = self._guards
        if guards.max_usd is not None and self._used.usd + model.most_usd(request) > guards.max_usd:
            raise OverLimit(f"Another model call could pass the episode's limit of ${guards.max_usd:g}.")
        reply_tokens = max(guards.reply_tokens, model.max_tokens or 0)
        if guards.max_tokens and self._used.tokens + request.most_tokens + reply_tokens > guards.max_tokens:
            raise OverLimit(f"Another model call could pass the episode's limit of {guards.max_tokens} tokens.")

    def out_of_time(self) -> OverLimit:
        self._zero -= max(self.seconds_left(), 0)  # a timer may fire a little early, and a replay must agree
        self.has_timed_out = True
        self.note_time()
        return OverLimit(f"The episode reached its limit of {self._guards.max_seconds:g} s.")


def require_prices(guards: Guards, models: Mapping[Role, Model]) -> None:
    for role, model in models.items():
        if guards.max_usd is not None and model.price is None:
            raise InputError(
                f"The {role} model {model.name!r} has no known price, so a limit in dollars could not hold. "
                "Give its dollars for a million tokens in and out, such as --price 3,15."
            )
