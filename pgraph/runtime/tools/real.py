"""Calls of real tools: journaled, put to a person where they are risky, and never repeated while in doubt."""

import asyncio
import time
from concurrent.futures import Executor, Future
from dataclasses import replace
from typing import Any

from pgraph.core.privacy import HIDDEN
from pgraph.core.stages import enter, leave
from pgraph.core.tools.tool import Tool, finish
from pgraph.errors import Stopped
from pgraph.runtime.limits import EpisodeLimits
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.dispatch import UNVERIFIED, Calls
from pgraph.runtime.tools.doubts import Waiting, settle
from pgraph.runtime.tools.guards import Guards
from pgraph.runtime.tools.outcome import Outcome, failure, success
from pgraph.store.database import now
from pgraph.store.journal import Journal
from pgraph.store.questions import Question

_abandoned: dict[tuple[str, str], Future[Any]] = {}
"""The threads of this process's writes that timed out, by journal and call. They outlive a run that waits."""


class RealCalls(Calls):
    """Refusals are journaled too, so a resumed run goes the same way though the world has changed."""

    def __init__(self, guards: Guards, limits: EpisodeLimits, journal: Journal) -> None:
        super().__init__(guards, limits)
        self._journal = journal

    async def make(self, call: ToolCall) -> Outcome:
        begun, stored = self._journal.tool_call(call.key)
        if stored:
            outcome = Outcome.from_stored(stored)
            if not call.undoing:
                call.step.seconds += outcome.seconds
                call.restore(outcome)
            await self._replayed(call, outcome)
            return outcome
        await asyncio.sleep(0)  # lets Ctrl-C in, between two calls
        await self._before_new(call)
        at, started = now(), time.perf_counter()
        new = call.with_types(await self._guarded(call, begun))
        new = replace(new, at=at, seconds=time.perf_counter() - started)
        self._limits.note_time()
        self._journal.end_tool(call.key, call.name, call.step.arguments, new.stored())
        return new

    def timeout(self, tool: Tool, threads: Executor | None) -> float:
        return tool.declared.timeout or self._guards.timeout

    def leaves_unknown(self, outcome: Outcome) -> bool:
        return outcome.kind in ("connection", "exception") and not outcome.without_effect

    async def _replayed(self, call: ToolCall, outcome: Outcome) -> None:
        """The journal had the call's outcome."""

    async def _before_new(self, call: ToolCall) -> None:
        """The journal has no outcome for the call."""

    def _objections(self, call: ToolCall) -> list[str]:
        """Why a person must approve the call, whatever its risk."""
        objections = []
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
        ruling = Outcome() if call.undoing else await self._approval(call, begun)
        if ruling.kind:
            return ruling
        settled = (await settle(self._journal.questions, call, begun) or await self._late(call)) if begun else None
        return replace(settled or await self._carry_out(call, begun), approval=ruling.approval)

    async def _late(self, call: ToolCall) -> Outcome | None:
        """A write that had not happened when a person looked may have landed since, or may yet."""
        if not (thread := _abandoned.get((self._journal.file, call.key))):
            return None
        outcome = await call.rejoin(thread)
        if outcome.expired:
            raise Stopped(
                f"{call.text} timed out and is still running in this process, so it is not made again. "
                "Resume once it has ended, or in a new process."
            )
        return replace(outcome, settled=True) if outcome.took_effect else None

    async def _approval(self, call: ToolCall, begun: int) -> Outcome:
        """A failure if the call may not be made, and who decided, if a person did."""
        if not (question := self._journal.questions.get(call.key)):
            ruling, reason = await self._ruling(call)
            reasons = [*([] if ruling == "allow" else [reason]), *self._objections(call)]
            if not reasons or begun:
                return Outcome()
            if ruling == "deny":
                return failure("denied", f"{call.text} {reason}, which the policy denies.")
            question = self._journal.questions.ask(
                call.key, "approval", call.name, call.step.arguments, ", ".join(reasons)
            )
        return self._decision(call, question)

    def _decision(self, call: ToolCall, question: Question) -> Outcome:
        enter("human_approval", call.name)
        if question.answer is None:
            raise Waiting(question, call.step)
        leave("approved" if question.answer else "denied")
        approval = {"approved": question.answer, "by": question.by, "at": question.answered}
        refusal = f"{question.by} denied {call.text}. {question.note}".strip()
        return replace(Outcome() if question.answer else failure("denied", refusal), approval=approval)

    async def _carry_out(self, call: ToolCall, begun: int) -> Outcome:
        await self._wait_for_turn(call)  # before a write is begun, or a stop meanwhile would leave it in doubt
        if call.is_write:
            self._begin(call, begun + 1)
            _abandoned.pop((self._journal.file, call.key), None)
        outcome = await self._run(call, begun)
        if call.is_write and outcome.abandoned:
            _abandoned[self._journal.file, call.key] = outcome.abandoned
        if not outcome.took_effect:
            if call.may_have_acted:
                return await self._after_failure(call, begun + 1, outcome)
            return await self._after_declared(call, outcome) if outcome.declared else outcome
        if call.undoing or not call.tool.declared.verify or outcome.kind or (verified := await call.verify()):
            return outcome
        if verified is None and call.is_write:
            return await settle(self._journal.questions, call, begun + 1, outcome, can_verify=False) or outcome
        return failure("unverified", UNVERIFIED)

    async def _after_failure(self, call: ToolCall, begun: int, outcome: Outcome) -> Outcome:
        """A tool may raise anything after its work is done."""
        if call.undoing and not outcome.outage:  # a failed undo goes to a person anyway
            return success(None) if await call.verify() is False else outcome
        if call.is_write or (call.tool.declared.undo and not call.is_read):
            if not call.is_write:
                self._begin(call, begun)
            return await settle(self._journal.questions, call, begun, outcome) or outcome
        return success(call.found) if await call.verify() else outcome

    async def _after_declared(self, call: ToolCall, outcome: Outcome) -> Outcome:
        """The tool's own word stands, unless `verify` finds the effect all the same."""
        call.result = None
        if call.undoing or (is_there := await call.verify_without_result()) is None:
            return outcome
        if not is_there:
            return replace(outcome, without_effect=True)
        call.restore(found := success(call.found))
        return replace(found, settled=True)

    def _begin(self, call: ToolCall, begun: int) -> None:
        self._journal.begin_tool(call.key, call.name, call.step.arguments, begun, call.scope)
