"""Hard limits on calls and dollars, over all roles and over every start of a run."""

import asyncio
import math
from collections.abc import Mapping

from pgraph.core.model import Usage
from pgraph.errors import Stopped


class BudgetSpent(Stopped):
    pass


class Budget:
    """A call sets aside the most that it can cost before it starts, so calls in flight cannot overspend."""

    def __init__(self, max_calls: int | None, max_usd: float | None, spent: Mapping[str, Usage]) -> None:
        self._max_calls = math.inf if max_calls is None else max_calls
        self._max_usd = math.inf if max_usd is None else max_usd
        self.spent = dict(spent)
        self.held_back = Usage()
        """Kept for later, such as for the final test."""
        self._in_flight = Usage()
        self._settled = asyncio.Event()

    def require(self, wanted: Usage, purpose: str = "another call") -> None:
        if limit := self._limit_passed_by(wanted):
            beside = " beside what is held back for the final test" if self.held_back.calls else ""
            raise BudgetSpent(f"The budget ({limit}) cannot buy {purpose}{beside}.")

    async def reserve(self, usd: float) -> None:
        wanted = Usage(calls=1, usd=usd)
        while self._in_flight.calls and self._limit_passed_by(wanted + self._in_flight):
            self._settled.clear()
            await self._settled.wait()
        self.require(wanted)
        self._in_flight += wanted

    def settle(self, role: str, reserved_usd: float, usage: Usage) -> None:
        self._in_flight += Usage(calls=-1, usd=-reserved_usd)
        self.spent[role] = self.spent.get(role, Usage()) + usage
        self._settled.set()

    def _limit_passed_by(self, wanted: Usage) -> str | None:
        total = sum(self.spent.values(), self.held_back + wanted)
        if total.calls > self._max_calls:
            return f"--max-calls {self._max_calls}"
        return f"--budget-usd {self._max_usd:g}" if total.usd > self._max_usd else None
