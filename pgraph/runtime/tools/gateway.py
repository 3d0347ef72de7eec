"""The one way to a tool: arguments checked, repeats held back, and effects taken back after a failure."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.privacy import HIDDEN
from pgraph.core.stages import enter
from pgraph.core.text import compact_json, digest
from pgraph.core.tools.tool import Tool
from pgraph.errors import suggestion
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.dispatch import Calls
from pgraph.runtime.tools.outcome import failure, tell
from pgraph.runtime.tools.rate_limits import RateLimits
from pgraph.runtime.tools.repeats import Repeats
from pgraph.secrecy import hide

_PLAINLY = "No write may pass over that. If an absent fact is to count as no, write `default(fact, false)`."


class ToolGateway:
    """Serves one episode.

    Blocking tools run in `threads`, or with None in the event loop's thread. Episodes of one `scope` that made the
    same calls share their journaled outcomes. A simulator has no scope.
    """

    def __init__(
        self,
        tools: Mapping[str, Tool],
        threads: Executor | None,
        calls: Calls,
        scope: str = "",
        rates: RateLimits | None = None,
    ) -> None:
        self._rates = rates or RateLimits()
        self._tools, self._threads, self._calls = tools, threads, calls
        self._scope = self._key = scope
        """A digest of the calls so far."""
        self._repeats = Repeats()
        self._to_undo: list[ToolCall] = []
        self._episode = Episode("", "")

    async def observe(self, episode: Episode) -> None:
        """What observers return is known from the beginning."""
        self._episode = episode
        for name, tool in self._tools.items():
            if tool.declared.observer:
                enter("observe", name)
                known = {key: episode.facts[key] for key in tool.spec.parameters["properties"] if key in episode.facts}
                await self.execute(step := Step(name, known))
                found = {f"{name}_error": step.failure["message"]} if step.error else step.facts
                episode.observed[name] = list(found)
                episode.given |= found
                episode.facts |= found

    async def execute(self, step: Step) -> None:
        """Fills in what came of the step. Raises Waiting, ToolOutage or OverLimit."""
        tool = self._tools.get(step.tool or "")
        if tool is None:
            hint = suggestion(step.tool or "", self._tools) or f" The tools are: {', '.join(self._tools)}."
            return tell(step, failure("bad_arguments", f"there is no tool {step.tool!r}.{hint}"))
        try:
            arguments = tool.spec.check(step.arguments)
        except ValueError as error:
            return tell(step, failure("bad_arguments", f"bad arguments for {tool.spec.signature}: {error}"))
        if step.unjudged and tool.declared.effect != "read" and not self._calls.asks_about_guesses:
            step.faults = list(dict.fromkeys([*step.faults, step.unjudged]))
            return tell(step, failure("unjudged", f"{step.call} is not made. {step.unjudged} {_PLAINLY}"))
        if self._key:
            self._key = digest([self._key, step.tool, step.arguments])
        call = self._call(tool, step, arguments)
        if step.plan:
            self._calls.drop_reads()  # what was read ahead for an earlier plan
        await self._calls.read_ahead(call, self._independent_reads(step))
        same, alike = self._repeats.like(call), self._repeats.like_to_verify(call)
        call.is_repeat, call.unmeant_repeat = alike.took_effect, same.unmeant_repeat(call)
        call.holds_hidden = not call.is_read and HIDDEN in compact_json(step.arguments) and self._has_hidden()
        if call.is_write and (outcome := same.standing_outcome(step)):
            step.reused = True
            return tell(step, outcome)
        outcome = await self._calls.make(call)
        same.add(step, outcome, self._calls.leaves_unknown(outcome))
        alike.took_effect |= outcome.took_effect
        if tool.declared.undo and outcome.took_effect and not call.is_read:
            self._to_undo.append(replace(call, arguments=arguments, unmeant_repeat=""))
        tell(step, outcome)
        return None

    def _has_hidden(self) -> bool:
        """Whether a model may have been shown the mark in place of a secret."""
        episode = self._episode
        shown = [episode.input, episode.given, *([step.observation, step.asked] for step in episode.steps)]
        return HIDDEN in hide(compact_json(shown))

    def _call(self, tool: Tool, step: Step, arguments: dict[str, Any]) -> ToolCall:
        timeout = self._calls.timeout(tool, self._threads)
        return ToolCall(tool, step, arguments, self._key, self._threads, timeout, self._rates, self._scope)

    def _independent_reads(self, step: Step) -> Iterator[ToolCall]:
        """No read passes a call that changes something, or one that must be alone."""
        for name, arguments, node in step.upcoming:
            if not (tool := self._tools[name]).declared.parallel:
                return
            if arguments is not None:
                with suppress(ValueError):  # it fails in its turn
                    yield self._call(tool, Step(name, arguments, node=node), tool.spec.check(arguments))

    def close(self) -> None:
        self._calls.close()

    async def end(self, episode: Episode) -> None:
        if episode.status != "done":
            await self._roll_back(episode)
        self._calls.end()

    async def _roll_back(self, episode: Episode) -> None:
        """Undo, newest first. After a failed undo the older effects stay, since it may rest on them."""
        for done in reversed(self._to_undo):
            enter("rollback", done.name)
            undo = replace(done, key=f"{done.key}:undo", undoing=True, may_have_acted=False, found=None)
            outcome = await self._calls.make(undo)
            done.step.undo = "failed" if outcome.kind else "done"
            if outcome.kind:
                episode.status = "escalated"
                episode.cause += f" Undoing {done.text} failed: {outcome.message}"
                return
