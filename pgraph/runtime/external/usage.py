"""The model calls that the user's own agent makes past the proxy, as it reports them, held to the budget."""

import asyncio
import math
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import SupportsFloat

from pgraph.core.episode import Episode
from pgraph.core.model import Usage
from pgraph.core.progress import Progress
from pgraph.errors import InputError, PgraphError
from pgraph.runtime.llm.budget import Budget
from pgraph.runtime.settings import Settings
from pgraph.store.journal import CallPosition, Journal

ROLE = "solver"
MODEL = "your agent"


class Meter:
    """An agent reports a call after making it, so room is kept for one more from each episode under way."""

    def __init__(self, budget: Budget, journal: Journal, settings: Settings, progress: Progress) -> None:
        self._budget, self._journal, self._progress = budget, journal, progress
        self._needs_usd = settings.budget_usd is not None
        self._has_budget = self._needs_usd or settings.max_calls is not None
        self._first, self._is_reporting = asyncio.Lock(), False
        self._refusal: InputError | None = None
        self._counting = threading.Lock()
        self._episodes = 0
        spent = budget.spent.get(ROLE, Usage())
        self._largest = Usage(calls=1, usd=spent.usd / max(spent.calls, 1))

    @asynccontextmanager
    async def episode(self, episode: Episode, repeat: int) -> AsyncIterator["Account"]:
        """Under a budget the first goes alone, to show that the agent reports, and what its calls cost."""
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._first)
            if self._refusal:
                raise self._refusal
            if self._is_reporting or not self._has_budget:
                await stack.aclose()
            account = Account(self, episode, repeat)
            self._episodes += 1
            try:
                self.require_room()
                yield account
            finally:
                self._episodes -= 1
                account.store()
                if account.stop:  # even if the agent caught it
                    raise account.stop
            if self._has_budget and not self._is_reporting:
                self._refusal = InputError(
                    "Your agent reported no usage, so the budget could not hold. Give its client `guide.base_url` and "
                    "`guide.api_key`, or after each of its model calls, call "
                    "`guide.record_usage(input_tokens=..., output_tokens=..., usd=...)`. If it has no model, call "
                    "`guide.record_usage(calls=0)` once."
                )
                raise self._refusal

    def count(self, usage: Usage, is_priced: bool) -> None:
        """From any thread."""
        with self._counting:
            self._is_reporting = True
            self._largest = Usage(calls=max(self._largest.calls, usage.calls), usd=max(self._largest.usd, usage.usd))
            self._budget.spent[ROLE] = self._budget.spent.get(ROLE, Usage()) + usage
        if self._needs_usd and usage.calls and not is_priced:
            self._refusal = InputError("Your agent reported a call with no `usd`, so --budget-usd could not hold.")
            raise self._refusal

    def waive(self) -> None:
        """The gateway holds calls through the proxy to the budget, and a replayed one needs no room."""
        if not self._is_reporting:
            self._is_reporting, self._largest = True, Usage()

    def require_room(self) -> None:
        wanted = Usage(calls=self._largest.calls * self._episodes, usd=self._largest.usd * self._episodes)
        self._budget.require(wanted, "another call of your agent")

    def store(self, at: CallPosition, usage: Usage) -> None:
        self._journal.add_reported(ROLE, MODEL, at, usage)
        self._progress.spent(self._budget.spent)


class Account:
    """What one episode has reported."""

    def __init__(self, meter: Meter, episode: Episode, repeat: int) -> None:
        self._meter, self._episode, self._at = meter, episode, CallPosition(episode.task_id, repeat, 0)
        self._loop = asyncio.get_running_loop()
        self._unstored: list[Usage] = []
        self.stop: PgraphError | None = None

    def waive(self) -> None:
        self._meter.waive()

    def record(self, input_tokens: int, output_tokens: int, usd: float | None, calls: int) -> None:
        """From any thread. Raises if the agent must make no further call."""
        try:
            numbers = (calls, input_tokens, output_tokens, usd or 0)
            if not all(isinstance(each, SupportsFloat) and 0 <= float(each) < math.inf for each in numbers):
                raise InputError(f"guide.record_usage takes numbers from 0 up, and got {numbers}.")
            usage = Usage(int(calls), int(input_tokens), int(output_tokens), float(usd or 0))
            if calls:
                self._unstored.append(usage)
                self._loop.call_soon_threadsafe(self.store)
            self._meter.count(usage, usd is not None)
            self._meter.require_room()
        except PgraphError as error:
            self.stop = error
            raise

    def store(self) -> None:
        while self._unstored:
            usage = self._unstored.pop(0)
            self._episode.usage[ROLE] = self._episode.usage.get(ROLE, Usage()) + usage
            self._meter.store(self._at, usage)
