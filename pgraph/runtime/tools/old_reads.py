"""The reads that a resumed run has replayed. The world may have changed while the run waited."""

from dataclasses import replace
from datetime import UTC, datetime

from pgraph.core.text import clip, compact_json
from pgraph.core.tools.results import facts_of
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.outcome import Outcome

_MOST_CHANGES = 5


class OldReads:
    """Serves one episode. It keeps the latest of equal calls, if that worked."""

    def __init__(self, max_age: float) -> None:
        self._max_age = max_age
        self._reads: dict[str, tuple[ToolCall, Outcome]] = {}

    def add(self, call: ToolCall, outcome: Outcome) -> None:
        """One that needed approval is not made again without it."""
        if call.is_read and not (outcome.kind or outcome.approval) and self._is_old(outcome):
            self._reads[call.text] = replace(call), outcome

    def discard(self, call: ToolCall) -> None:
        if self._reads:
            self._reads.pop(call.text, None)

    def take(self) -> list[tuple[ToolCall, Outcome]]:
        reads, self._reads = self._reads, {}
        return list(reads.values())

    def _is_old(self, outcome: Outcome) -> bool:
        age = datetime.now(UTC) - datetime.fromisoformat(outcome.at) if outcome.at else None
        return age is None or age.total_seconds() >= self._max_age


def change(call: ToolCall, before: Outcome, now: Outcome) -> str:
    """How a read's result differs from what it was, or "" if it does not."""
    if now.kind:
        return f"{call.text} now fails: {clip(now.message, 200)}"
    old, new = (_shown(call, each) for each in (before, now))
    names = [name for name in old | new if old.get(name) != new.get(name)]
    told = [
        f"{name} was {clip(old.get(name, 'absent'), 80)} and is {clip(new.get(name, 'absent'), 80)}"
        for name in names[:_MOST_CHANGES]
    ]
    more = [f"{len(names) - len(told)} more"] * (len(names) > len(told))
    return f"in {call.text}, {', '.join([*told, *more])}" if names else ""


def _shown(call: ToolCall, outcome: Outcome) -> dict[str, str]:
    return {name: compact_json(value) for name, value in facts_of(call.name, outcome.output).items()}
