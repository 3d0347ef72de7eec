"""Calls of real tools: journaled, put to a person where they are risky, and never repeated while in doubt."""

import asyncio
import time
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace

from pgraph.core.privacy import HIDDEN
from pgraph.core.stages import enter, leave
from pgraph.core.tools.tool import Tool, finish
from pgraph.errors import InputError
from pgraph.runtime.limits import EpisodeLimits
from pgraph.runtime.tools.attempt import ToolCall
from pgraph.runtime.tools.calls import UNVERIFIED, Calls, ToolOutage
from pgraph.runtime.tools.doubts import Waiting, settle
from pgraph.runtime.tools.guards import Guards
from pgraph.runtime.tools.outcome import NOT_MADE, Outcome, failure, kind_of, success
from pgraph.runtime.tools.read_ahead import ReadAhead
from pgraph.store.database import now
from pgraph.store.journal import Journal

_OUTAGE_RETRIES = 7


class RealCalls(Calls):
    """Refusals are journaled too, so a resumed run goes the same way though the world has changed."""

    def __init__(self, guards: Guards, limits: EpisodeLimits, journal: Journal) -> None:
        super().__init__(guards, limits)
        self._journal = journal

    async def make(self, call: ToolCall) -> Outcome:
        begun, outcome = self._journal.tool_call(call.key)
        if outcome:
            if not call.undoing:
                call.step.seconds += outcome["seconds"]
                call.restore(outcome)
            await self._replayed(call, outcome)
            return outcome
        await asyncio.sleep(0)  # lets Ctrl-C in, between two calls
        await self._before_new(call)
        at, started = now(), time.perf_counter()
        new = self._redacted(call.with_types(await self._guarded(call, begun)))
        new = new | {"at": at, "seconds": time.perf_counter() - started}
        self._limits.note_time()
        self._journal.end_tool(call.key, call.name, call.step.arguments, new)
        return new

    def timeout(self, tool: Tool, threads: Executor | None) -> float:
        return tool.declared.timeout or self._guards.timeout

    def leaves_unknown(self, outcome: Outcome) -> bool:
        return kind_of(outcome) in ("connection", "exception") and not outcome.get("without_effect")

    async def _replayed(self, call: ToolCall, outcome: Outcome) -> None:
        """The journal had the call's outcome."""

    async def _before_new(self, call: ToolCall) -> None:
        """The journal has no outcome for the call."""

    def _objections(self, call: ToolCall) -> list[str]:
        """Why a person must approve the call, whatever its risk."""
        objections = []
        if call.repeats_a_doubt and call.is_write:
            objections.append("repeats a write that gave no result but took effect")
        if call.holds_hidden and not call.is_read and call.tool.function is not finish:
            objections.append(f"would write {HIDDEN} in place of a secret")
        return objections

    async def _run(self, call: ToolCall, begun: int) -> Outcome:
        return await call.run(self._guards.tool_retries, self._limits.seconds_left)

    async def _guarded(self, call: ToolCall, begun: int) -> Outcome:
        if refusal := self._confine(call):
            return (begun and await settle(self._journal.questions, call, begun, can_verify=False)) or refusal
        if not (begun or call.undoing):
            self._limits.require_time()
        approval = {} if call.undoing else await self._approval(call, begun)
        if "failure" in approval:
            return approval
        if begun and (outcome := await settle(self._journal.questions, call, begun)):
            return outcome | approval
        return await self._carry_out(call, begun) | approval

    async def _approval(self, call: ToolCall, begun: int) -> Outcome:
        """A failure if the call may not be made, and who decided, if a person did."""
        if not (question := self._journal.questions.get(call.key)):
            ruling, reason = await self._ruling(call)
            reasons = [*([] if ruling == "allow" else [reason]), *self._objections(call)]
            if not reasons or begun:
                return {}
            if ruling == "deny":
                return failure("denied", f"{call.text} {reason}, which the policy denies.")
            question = self._journal.questions.ask(
                call.key, "approval", call.name, call.step.arguments, ", ".join(reasons)
            )
        enter("human_approval", call.name)
        if question.answer is None:
            raise Waiting(question, call.step)
        leave("approved" if question.answer else "denied")
        approval = {"approval": {"approved": question.answer, "by": question.by, "at": question.answered}}
        refusal = f"{question.by} denied {call.text}. {question.note}".strip()
        return approval if question.answer else approval | failure("denied", refusal)

    async def _carry_out(self, call: ToolCall, begun: int) -> Outcome:
        await self._wait_for_turn(call)  # before a write is begun, or a stop meanwhile would leave it in doubt
        if call.is_write:
            self._begin(call, begun + 1)
        outcome = await self._run(call, begun)
        if "output" not in outcome:
            return await self._after_failure(call, begun + 1, outcome) if call.may_have_acted else outcome
        if call.undoing or not call.tool.declared.verify or kind_of(outcome) or (verified := await call.verify()):
            return outcome
        if verified is None and call.is_write:
            return await settle(self._journal.questions, call, begun + 1, outcome, can_verify=False) or outcome
        return failure("unverified", UNVERIFIED)

    async def _after_failure(self, call: ToolCall, begun: int, outcome: Outcome) -> Outcome:
        """A tool may raise anything after its work is done."""
        if call.undoing and not outcome.get("outage"):  # a failed undo goes to a person anyway
            return success(None) if await call.verify() is False else outcome
        if call.is_write or (call.tool.declared.undo and not call.is_read):
            if not call.is_write:
                self._begin(call, begun)
            return await settle(self._journal.questions, call, begun, outcome) or outcome
        return success(call.found) if await call.verify() else outcome

    def _begin(self, call: ToolCall, begun: int) -> None:
        self._journal.begin_tool(call.key, call.name, call.step.arguments, begun)


class RequestCalls(RealCalls):
    """For `run`: the one episode that its journal holds."""

    def __init__(self, guards: Guards, limits: EpisodeLimits, journal: Journal) -> None:
        super().__init__(guards, limits, journal)
        self._ahead = journal.begun_writes()
        """Those of earlier starts that this one has not reached."""
        self._reads = ReadAhead(guards.parallel_reads)

    async def read_ahead(self, call: ToolCall, later: Iterable[ToolCall]) -> None:
        if not call.is_read:
            self._reads.drop()
            return
        later = [each for each in later if not self._reads.has(each)]
        if not (later or self._reads) or self._guards.parallel_reads == 1:
            return
        if self._journal.tool_call(call.key)[1] or self._limits.is_out_of_time:
            return
        others = [each for each in later if await self._is_free(each)]
        if (others or self._reads) and await self._is_free(first := replace(call)):
            for each in (first, *others):
                self._reads.begin(each, self._limits.seconds_left)

    def drop_reads(self) -> None:
        self._reads.drop()

    def close(self) -> None:
        self._reads.close()

    async def _is_free(self, call: ToolCall) -> bool:
        """Whether the guards let it through with no question. This confines its paths."""
        return not self._confine(call) and (await self._ruling(call))[0] == "allow"

    async def _wait_for_turn(self, call: ToolCall) -> None:
        if not self._reads.has(call):
            await super()._wait_for_turn(call)

    async def _run(self, call: ToolCall, begun: int) -> Outcome:
        if self._reads.has(call):
            if outcome := await self._reads.outcome(call):
                return outcome
            await self._wait_for_turn(call)
        return await super()._run(call, begun)

    async def make(self, call: ToolCall) -> Outcome:
        self._ahead.pop(call.key, None)
        return await super().make(call)

    def end(self) -> None:
        if self._ahead:
            raise InputError(
                f"The resumed run goes another way than before, when it called {', '.join(self._ahead.values())}. "
                "It is stopped, so that no write is repeated or forgotten. Put back what has changed."
            )

    async def _carry_out(self, call: ToolCall, begun: int) -> Outcome:
        if not call.is_read:
            self.end()
            await self._reads.drain()
        return await super()._carry_out(call, begun)

    def _objections(self, call: ToolCall) -> list[str]:
        objections = super()._objections(call)
        if call.step.ruled_out and not call.is_read:
            objections.append(f"is ruled out by the graph ({call.step.ruled_out.rstrip('.')})")
        return objections


class ScoredCalls(RealCalls):
    """For the episodes of a batch, which share the outcomes of their reads and end in a score.

    A read may leave something in memory, such as an open page, so one that is replayed is also run, unseen, before
    any new call. With `has_state`, the scorer or the world may look too, so it is run at once.
    """

    def __init__(
        self, guards: Guards, limits: EpisodeLimits, journal: Journal, has_state: bool, retries: int | None
    ) -> None:
        super().__init__(guards, limits, journal)
        self._has_state = has_state
        self._outage_retries = _OUTAGE_RETRIES if retries is None else retries
        if "tool_retries" in guards.model_fields_set:
            self._outage_retries = guards.tool_retries
        self._skipped: list[ToolCall] = []

    async def _replayed(self, call: ToolCall, outcome: Outcome) -> None:
        if call.is_read and kind_of(outcome) not in NOT_MADE:
            self._skipped.append(replace(call))
        if self._has_state:
            await self._catch_up()

    async def _before_new(self, call: ToolCall) -> None:
        if call.tool.function is not finish:
            await self._catch_up()

    async def _catch_up(self) -> None:
        skipped, self._skipped = self._skipped, []
        for call in skipped:
            if not self._confine(call):
                await self._wait_for_turn(call)
                await self._run(call, 0)

    async def _run(self, call: ToolCall, begun: int) -> Outcome:
        outcome = await call.run(self._guards.tool_retries, self._limits.seconds_left, self._outage_retries)
        is_out_of_time = outcome.get("expired") and self._limits.is_out_of_time
        if not outcome.get("outage") or is_out_of_time or (call.is_write and call.may_have_acted):
            return outcome
        if call.is_write:
            self._begin(call, begun)  # it said that it did nothing, so this try does not count
        raise ToolOutage(call, outcome)
