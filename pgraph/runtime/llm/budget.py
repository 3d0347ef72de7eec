"""Hard limits on calls, dollars and the tokens of training, over all roles and over every start of a run."""

import asyncio
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from pgraph.core.model import Usage
from pgraph.errors import Stopped


class BudgetSpent(Stopped):
    pass


class TrainingLimit(BudgetSpent):
    """Training has used what it was given. The run goes on to its test."""


class Budget:
    """A call sets aside the most that it can cost before it starts, so calls in flight cannot overspend."""

    def __init__(self, max_calls: int | None, max_usd: float | None, spent: Mapping[str, Usage]) -> None:
        self._max_calls = math.inf if max_calls is None else max_calls
        self._max_usd = math.inf if max_usd is None else max_usd
        self.spent = dict(spent)
        self.held_back = Usage()
        """Kept for later, such as for the final test."""
        self._tokens: tuple[int, Callable[[], int]] | None = None
        self._in_flight = Usage()
        self._settled = asyncio.Event()

    @contextmanager
    def training(self, most_tokens: int | None, used_tokens: Callable[[], int]) -> Iterator[None]:
        """The limit on tokens, and whatever is held back, last only this long."""
        self._tokens = (most_tokens, used_tokens) if most_tokens else None
        try:
            yield
        finally:
            self._tokens, self.held_back = None, Usage()

    @property
    def left(self) -> list[str]:
        """Of each limit that is set, in words."""
        total = sum(self.spent.values(), self.held_back)
        left = [f"{self._tokens[0] - self._tokens[1]():,} tokens"] if self._tokens else []
        left += [f"{self._max_calls - total.calls:,} model calls"] * math.isfinite(self._max_calls)
        return left + [f"${self._max_usd - total.usd:.2f}"] * math.isfinite(self._max_usd)

    @property
    def usd_left(self) -> float:
        return self._max_usd - sum(self.spent.values(), self.held_back + self._in_flight).usd

    @property
    def tokens_left(self) -> float:
        return self._tokens[0] - self._tokens[1]() - self._in_flight.tokens if self._tokens else math.inf

    def require(self, wanted: Usage, purpose: str = "another call") -> None:
        if stop := self._stop(wanted, purpose):
            raise stop

    async def reserve(self, usd: float, tokens: int = 0) -> None:
        wanted = Usage(calls=1, input_tokens=tokens, usd=usd)
        while self._in_flight.calls and self._stop(wanted + self._in_flight):
            self._settled.clear()
            await self._settled.wait()
        self.require(wanted)
        self._in_flight += wanted

    def settle(self, role: str, reserved_usd: float, usage: Usage, reserved_tokens: int = 0) -> None:
        self._in_flight += Usage(calls=-1, input_tokens=-reserved_tokens, usd=-reserved_usd)
        self.spent[role] = self.spent.get(role, Usage()) + usage
        self._settled.set()

    def _stop(self, wanted: Usage, purpose: str = "") -> BudgetSpent | None:
        total = sum(self.spent.values(), self.held_back + wanted)
        if total.calls > self._max_calls or total.usd > self._max_usd:
            calls, usd = f"--max-calls {self._max_calls}", f"--budget-usd {self._max_usd:g}"
            beside = " beside what is held back for the final test" if self.held_back.calls else ""
            return BudgetSpent(
                f"The budget ({calls if total.calls > self._max_calls else usd}) cannot buy {purpose}{beside}."
            )
        if self._tokens and (used := self._tokens[1]()) + wanted.tokens > self._tokens[0]:
            return TrainingLimit(
                f"Training has used {used:,} of its {self._tokens[0]:,} tokens, and {purpose} could pass that."
            )
        return None
