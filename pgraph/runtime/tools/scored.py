"""The real calls of a batch's episodes, where an outage stops the run and nobody helps the agent."""

from dataclasses import replace

from pgraph.core.tools.tool import finish
from pgraph.runtime.limits import EpisodeLimits
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.dispatch import ToolOutage
from pgraph.runtime.tools.guards import Guards
from pgraph.runtime.tools.outcome import NOT_MADE, Outcome, failure
from pgraph.runtime.tools.real import RealCalls
from pgraph.store.journal import Journal

_OUTAGE_RETRIES = 7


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
        self._ahead: dict[str, str] | None = None
        """The writes of the episode's earlier tries that this one has not reached."""

    async def make(self, call: ToolCall) -> Outcome:
        if self._ahead is None:
            self._ahead = self._journal.begun_writes(call.scope)
        self._ahead.pop(call.key, None)
        return await super().make(call)

    def _objections(self, call: ToolCall) -> list[str]:
        objections = super()._objections(call)
        if call.is_write and (self._ahead or self._journal.has_unscoped_write(call.name, call.step.arguments)):
            made = ", ".join(dict.fromkeys(self._ahead.values())) if self._ahead else call.name
            objections.append(f"is of an episode that went another way before and called {made},")
        return objections

    async def _guarded(self, call: ToolCall, begun: int) -> Outcome:
        """A repeat is the agent's fault, so it fails the call and waits for nobody."""
        if call.unmeant_repeat and not begun:
            return failure("repeated", f"{call.text} {call.unmeant_repeat}, so it is not made.")
        return await super()._guarded(call, begun)

    async def _replayed(self, call: ToolCall, outcome: Outcome) -> None:
        if call.is_read and outcome.kind not in NOT_MADE:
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
        outcome = await call.run(
            self._guards.tool_retries, self._limits.seconds_left, self._outage_retries, self._limits.waiting
        )
        is_out_of_time = outcome.expired and self._limits.is_out_of_time
        if not outcome.outage or is_out_of_time or (call.is_write and call.may_have_acted):
            return outcome
        if call.is_write:
            self._begin(call, begun)  # it said that it did nothing, so this try does not count
        raise ToolOutage(call, outcome)
