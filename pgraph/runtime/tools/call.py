"""One call of a tool or of its undo: the only place where either is run."""

import asyncio
import inspect
import math
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, get_args

from pgraph.core.episode import Step
from pgraph.core.stages import enter
from pgraph.core.tools.declaration import Hook, Risk, call_hook
from pgraph.core.tools.results import declared_error
from pgraph.core.tools.tool import Tool
from pgraph.runtime.tools.outcome import Outcome, attempted, bad_output, failure
from pgraph.runtime.tools.rate_limits import RateLimits
from pgraph.runtime.tools.typed_results import decode, encode

_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 10.0


class _Lost(NamedTuple):
    """In place of a result that an earlier process got, and this one cannot rebuild."""

    cause: str


@dataclass(slots=True)
class ToolCall:
    tool: Tool
    step: Step
    arguments: dict[str, Any]
    """As the function wants them."""
    key: str
    threads: Executor | None
    timeout: float | None
    rates: RateLimits
    scope: str = ""
    """Stands for the episode, however often it is run."""
    result: Any = None
    """What the tool returned, for its hooks."""
    found: dict[str, Any] | None = None
    """What `verify` gave to stand in for a result that was lost."""
    undoing: bool = False
    is_repeat: bool = False
    """A call that `verify` cannot tell from it took effect earlier in the episode."""
    unmeant_repeat: str = ""
    """Why this write may be one that is made already, with nobody having decided on another."""
    holds_hidden: bool = False
    """Its arguments have the mark that stands for a secret in an earlier result."""
    may_have_acted: bool = False
    """A try failed, and did not say that it changed nothing."""

    @property
    def name(self) -> str:
        return f"undo {self.step.tool}" if self.undoing else self.tool.spec.name

    @property
    def text(self) -> str:
        return f"undo {self.step.call}" if self.undoing else self.step.call

    @property
    def is_write(self) -> bool:
        """Whether making it twice could do harm."""
        return self.undoing or self.tool.declared.effect == "write"

    @property
    def is_read(self) -> bool:
        return self.tool.declared.effect == "read"

    async def run(
        self,
        retries: int,
        seconds_left: Callable[[], float],
        outage_retries: int = 0,
        waiting: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> Outcome:
        """A write is tried once. Nor does the episode's clock cut it short, which would leave it in doubt."""
        if self.is_write:
            outcome = await self._attempt(self.timeout)
            return replace(outcome, retryable=False) if outcome.retryable else outcome
        pause, tries = _FIRST_PAUSE, 0
        while True:
            limit = max(min(self.timeout or math.inf, seconds_left()), 0.001)
            outcome = await self._attempt(None if limit == math.inf else limit)
            most = max(retries, outage_retries) if outcome.outage else retries
            if not (tries < most and outcome.retryable and pause < seconds_left()):
                return outcome
            with waiting():
                await asyncio.sleep(pause)
                if not await self.wait_for_turn(seconds_left()):
                    return outcome
            tries, pause = tries + 1, min(2 * pause, _LONGEST_PAUSE)

    async def rejoin(self, thread: Future[Any]) -> Outcome:
        """What came of an earlier try that timed out."""
        outcome, result = await attempted(thread.result, self.threads, self.timeout)
        self.result = self.result if self.undoing else result
        return self._checked(outcome)

    async def wait_for_turn(self, seconds: float) -> bool:
        """Whether the tool's rate limit allows a try within that time. An undo is not held up."""
        if self.undoing or not self.tool.declared.rate_limit:
            return True
        try:
            async with asyncio.timeout(None if seconds == math.inf else seconds):
                await self.rates.turn(self.tool)
        except TimeoutError:
            return False
        return True

    def with_types(self, outcome: Outcome) -> Outcome:
        """The outcome as it is journaled, with what `restore` needs."""
        hooks = (self.tool.declared.verify, self.tool.declared.undo)
        if outcome.took_effect and not self.undoing and any(map(_takes_result, hooks)):
            return replace(outcome, typed=encode(self.result)) if outcome.typed is None else outcome
        return outcome

    def restore(self, outcome: Outcome) -> None:
        """Takes the result from a stored outcome. One that a person or `verify` gave gets the tool's return type."""
        if outcome.typed is not None:
            try:
                self.result = decode(outcome.typed)
            except ValueError as error:
                self.result = _Lost(str(error))
        elif outcome.took_effect:
            self.result = outcome.output
            with suppress(ValueError):
                self.result = self.tool.spec.check_result(self.result)

    async def risk(self) -> Risk:
        """A risk that cannot be worked out is critical."""
        risk: Any = self.tool.declared.risk
        if callable(risk):
            risk = (await self._hook(risk)).output
        return risk if risk in get_args(Risk) else "critical"

    async def verify(self) -> bool | None:
        """Whether the tool's effect is there, or None if that cannot be told."""
        if not self.tool.declared.verify:
            return None
        if not self.undoing:
            enter("verify", self.name)
        outcome = await self._hook(self.tool.declared.verify)
        if outcome.kind or declared_error(outcome.output):
            return None
        if isinstance(outcome.output, dict) and outcome.output:
            self.found = outcome.output
        return bool(outcome.output)

    async def verify_without_result(self) -> bool | None:
        """It cannot tell a repeat's effect from the first call's, nor rule out one that it finds by the result."""
        if self.undoing:
            return await self.verify()
        if self.is_repeat:
            return None
        verified = await self.verify()
        return None if not verified and self.result is None and _takes_result(self.tool.declared.verify) else verified

    async def _attempt(self, timeout: float | None) -> Outcome:
        if self.undoing and self.tool.declared.undo:
            outcome = await self._hook(self.tool.declared.undo)
        else:
            enter("execute", self.name)
            outcome, self.result = await attempted(partial(self.tool.function, **self.arguments), self.threads, timeout)
        return self._checked(outcome)

    def _checked(self, outcome: Outcome) -> Outcome:
        if not outcome.took_effect:
            self.may_have_acted |= not outcome.without_effect
        elif message := declared_error(outcome.output):
            return replace(failure("rejected", message), declared=True, output=outcome.output)
        elif not (self.undoing or outcome.kind):
            try:
                self.tool.spec.check_result(outcome.output)
            except ValueError as error:
                return bad_output(outcome.output, f"the result does not fit the tool's return type: {error}")
        return outcome

    async def _hook(self, hook: Hook) -> Outcome:
        if isinstance(self.result, _Lost) and _takes_result(hook):
            cause = f"it needs the call's result, from before the run was resumed, and {self.result.cause}"
            return replace(failure("rejected", cause), without_effect=True)
        function = partial(call_hook, hook, self.tool.function, self.arguments, self.result)
        return (await attempted(function, self.threads, self.timeout))[0]


def _takes_result(hook: Hook | None) -> bool:
    return hook is not None and "result" in inspect.signature(hook).parameters
