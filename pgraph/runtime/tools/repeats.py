"""Each write is decided once: what becomes of a call that its episode has made before."""

from collections import defaultdict
from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from pgraph.core.episode import Step
from pgraph.core.tools.declaration import seen_by, with_defaults
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.outcome import Outcome


@dataclass(slots=True)
class SameCalls:
    """What an episode's calls of one tool, with the same arguments, have done so far."""

    took_effect: bool = False
    _first: tuple[int, Outcome] | None = None
    """The first that may have acted, with its iteration."""
    _unknown: Outcome | None = None
    """A failure that nobody has settled."""
    _settled: bool = False
    _doubted: bool = False
    _by_code: bool = False

    def add(self, step: Step, outcome: Outcome, leaves_unknown: bool) -> None:
        if leaves_unknown or outcome.kind == "bad_output":
            self._unknown = self._unknown or outcome
        self._doubted |= outcome.kind == "unverified" or (outcome.declared and not outcome.without_effect)
        if outcome.changed_nothing:
            return
        self.took_effect |= outcome.took_effect
        self._settled |= outcome.settled
        self._by_code |= step.auto
        if outcome.kind != "rejected":
            self._first = self._first or (step.iteration, outcome)

    def standing_outcome(self, step: Step) -> Outcome | None:
        """An earlier outcome that answers this write: it may have acted, or came before the agent was sent back."""
        if self._first and self._first[0] < step.iteration:
            return self._first[1]
        return self._unknown

    def unmeant_repeat(self, call: ToolCall) -> str:
        """Only a solver that has read the result of its own write can mean to make it again."""
        if not call.is_write:
            return ""
        if self._settled:
            return "repeats a write that gave no result but took effect"
        is_fresh_reply = call.step.message is not None and not call.step.auto
        if call.tool.declared.repeatable or (is_fresh_reply and not self._by_code):
            return ""
        if self.took_effect:
            return "repeats a write that was made already"
        return "repeats a write that failed but may have taken effect" if self._doubted else ""


class Repeats:
    """Serves one episode."""

    def __init__(self) -> None:
        self._calls: defaultdict[Any, list[tuple[dict[str, Any], SameCalls]]] = defaultdict(list)
        self._defaults: dict[str, dict[str, Any]] = {}

    def like(self, call: ToolCall) -> SameCalls:
        """Calls are the same if their arguments are equal once defaults are filled in."""
        return SameCalls() if call.is_read else self._find(call.name, self._arguments(call))

    def like_to_verify(self, call: ToolCall) -> SameCalls:
        """The calls that the tool's `verify` cannot tell from this one, since it does not take what differs."""
        if call.is_read or not (verify := call.tool.declared.verify):
            return SameCalls()
        return self._find((call.name, "verify"), seen_by(verify, self._arguments(call), None))

    def _arguments(self, call: ToolCall) -> dict[str, Any]:
        if call.name not in self._defaults:
            self._defaults[call.name] = with_defaults(call.tool.function, {})
        # A copy, since the tool may change what it is given.
        return self._defaults[call.name] | deepcopy(call.arguments)

    def _find(self, kind: Hashable, arguments: dict[str, Any]) -> SameCalls:
        similar = self._calls[kind, _hash(arguments)]
        for earlier, same in similar:
            if earlier == arguments:
                return same
        similar.append((arguments, same := SameCalls()))
        return same


def _hash(value: Any) -> int:
    """Equal for equal values, whether or not Python can hash them."""
    if isinstance(value, BaseModel):
        value = dict(value)
    if isinstance(value, dict):
        return hash(frozenset((key, _hash(each)) for key, each in value.items()))
    if isinstance(value, list | tuple):
        return hash(tuple(map(_hash, value)))
    return hash(value) if isinstance(value, Hashable) else 0
