"""The real calls of `run`, where a person can be asked and independent reads may overlap."""

from collections.abc import AsyncIterator, Iterable
from dataclasses import replace

from pgraph.core.tools.tool import finish
from pgraph.errors import InputError
from pgraph.runtime.limits import EpisodeLimits
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.guards import Guards
from pgraph.runtime.tools.old_reads import OldReads, change
from pgraph.runtime.tools.outcome import Outcome
from pgraph.runtime.tools.read_ahead import ReadAhead
from pgraph.runtime.tools.real import RealCalls
from pgraph.store.journal import Journal


class RequestCalls(RealCalls):
    """For `run`: the one episode that its journal holds."""

    asks_about_guesses = True

    def __init__(self, guards: Guards, limits: EpisodeLimits, journal: Journal) -> None:
        super().__init__(guards, limits, journal)
        self._ahead = journal.begun_writes()
        """Those of earlier starts that this one has not reached."""
        self._reads = ReadAhead(guards.parallel_reads)
        self._old_reads = OldReads(guards.max_read_age)

    async def read_ahead(self, call: ToolCall, later: Iterable[ToolCall]) -> None:
        if not call.is_read:
            self._reads.drop()
            return
        if not call.tool.declared.parallel:
            await self._reads.drain()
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
        """Whether it may overlap others, and the guards let it through with no question. This confines its paths."""
        return call.tool.declared.parallel and not self._confine(call) and (await self._ruling(call))[0] == "allow"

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
        self._old_reads.discard(call)
        return await super().make(call)

    async def _replayed(self, call: ToolCall, outcome: Outcome) -> None:
        self._old_reads.add(call, outcome)

    async def _approval(self, call: ToolCall, begun: int) -> Outcome:
        """A write that rests on reads from before a wait is put to a person, once, if those have changed."""
        ruling = await super()._approval(call, begun)
        if ruling.kind or begun or call.is_read or call.tool.function is finish:
            return ruling
        questions, key = self._journal.questions, f"{call.key}:changed"
        if not (question := questions.get(key)):
            if not (changes := [each async for each in self._changes() if each]):
                return ruling
            reason = f"rests on reads that have changed since the run stopped ({'; '.join(changes)})"
            question = questions.ask(key, "approval", call.name, call.step.arguments, reason)
        self._old_reads.take()
        return self._decision(call, question)

    async def _changes(self) -> AsyncIterator[str]:
        await self._reads.drain()
        for read, before in self._old_reads.take():
            if not self._confine(read):
                await super()._wait_for_turn(read)
                yield change(read, before, await super()._run(read, 0))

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
        if call.unmeant_repeat:
            objections.append(call.unmeant_repeat)
        if call.step.ruled_out and not call.is_read:
            objections.append(f"is ruled out by the graph ({call.step.ruled_out.rstrip('.')})")
        return objections
