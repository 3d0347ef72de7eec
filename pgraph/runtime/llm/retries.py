"""How long a model that is unavailable is waited for."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential, wait_random

from pgraph.core.model import Adapted, Lost, Unavailable

PATIENCE = 45 * 60
"""Seconds, once the run has had a reply."""
_FEW_RETRIES = 7
"""Before that, a wrong address is likelier than an outage. These take about a minute."""
_MOST_LOST = 3
_BACKOFF = wait_exponential(multiplier=0.5, max=30) + wait_random(0, 0.25)
_LONGEST_RETRY_AFTER = 120.0


@dataclass
class Tries:
    """The tries of one request."""

    retries: int | None
    """As the user gave them."""
    has_worked: bool
    on_failure: Callable[[Unavailable, float, float], None]
    """Takes the fault, the seconds since the first one, and the seconds until the next try."""
    failures: int = 0
    _lost: int = 0
    _began: float | None = None

    def attempts(self) -> AsyncRetrying:
        return AsyncRetrying(
            retry=retry_if_exception_type(Unavailable),
            after=self._count,
            wait=self._pause,
            stop=self._gives_up,
            before_sleep=lambda state: self.on_failure(_fault(state), self.waited, state.upcoming_sleep),
            reraise=True,
        )

    @property
    def waited(self) -> float:
        return 0.0 if self._began is None else asyncio.get_running_loop().time() - self._began

    def _count(self, state: RetryCallState) -> None:
        if self._began is None:
            self._began = asyncio.get_running_loop().time()
        if not isinstance(_fault(state), Adapted):
            self.failures += 1
        self._lost += isinstance(_fault(state), Lost)

    def _pause(self, state: RetryCallState) -> float:
        fault = _fault(state)
        if isinstance(fault, Adapted):
            return 0.0
        if fault.retry_after is None:
            return _BACKOFF(state)
        asked = min(max(fault.retry_after, 0.0), _LONGEST_RETRY_AFTER)
        # A server that keeps asking for a second would otherwise be called thousands of times.
        return max(asked, _BACKOFF(state)) if self.retries is None and self.failures > _FEW_RETRIES else asked

    def _gives_up(self, state: RetryCallState) -> bool:
        if self.retries is not None:
            return self.failures > self.retries
        if self._lost >= _MOST_LOST:
            return True
        return self.waited > PATIENCE if self.has_worked else self.failures > _FEW_RETRIES


def _fault(state: RetryCallState) -> Unavailable:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, Unavailable)
    return fault
