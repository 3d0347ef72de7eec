"""Calls of a simulator's tools."""

import inspect
from concurrent.futures import Executor

from pgraph.core.tools.tool import Tool
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.dispatch import UNVERIFIED, Calls, ToolOutage
from pgraph.runtime.tools.outcome import Outcome, failure, success
from pgraph.runtime.user_code import can_interrupt

_SIMULATOR_SECONDS = 300
"""A simulator may compute for long, and no person waits for it."""


class SimulatedCalls(Calls):
    """Nothing is journaled: a resumed run rebuilds a simulator by calling its tools again."""

    async def make(self, call: ToolCall) -> Outcome:
        if refusal := self._confine(call) or await self._refusal(call):
            return refusal
        await self._wait_for_turn(call)
        outcome = await call.run(0, self._limits.seconds_left)
        self._limits.has_timed_out |= outcome.expired
        # Its own timeouts and errors are part of the simulation. A hang, or a server that is down, is not.
        hung = outcome.expired and not call.tool.declared.timeout and not self._limits.is_out_of_time
        if hung or (outcome.outage and outcome.from_network):
            raise ToolOutage(call, outcome)
        kind = outcome.kind
        if call.undoing or not call.tool.declared.verify or kind not in (None, "timeout", "connection"):
            return outcome
        if not await call.verify():
            return outcome if kind else failure("unverified", UNVERIFIED)
        if kind:
            call.restore(outcome := success(call.found))
        return outcome

    def timeout(self, tool: Tool, threads: Executor | None) -> float | None:
        """A simulator that must stay in this thread can be timed only where it can be interrupted."""
        can_be_timed = threads or can_interrupt() or inspect.iscoroutinefunction(tool.function)
        seconds = self._guards.timeout if "timeout" in self._guards.model_fields_set else _SIMULATOR_SECONDS
        return tool.declared.timeout or (seconds if can_be_timed else None)

    def leaves_unknown(self, outcome: Outcome) -> bool:
        return outcome.kind == "connection"

    async def _refusal(self, call: ToolCall) -> Outcome | None:
        if call.undoing:
            return None
        self._limits.require_time()
        ruling, reason = await self._ruling(call)
        if ruling == "allow":
            return None
        why = "which the policy denies" if ruling == "deny" else "and nobody is here to approve it"
        return failure("denied", f"{call.text} {reason}, {why}.")
