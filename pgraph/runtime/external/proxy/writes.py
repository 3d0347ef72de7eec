"""The writes that agents were given. A history that was summarised or trimmed hides them, and looks like a new one."""

from pgraph.core.episode import Situation, Step
from pgraph.core.text import compact_json, digest
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.runtime.external.memory import Memory

_MOST_WRITES = 100_000


def is_write(step: Step, situation: Situation) -> bool:
    spec = situation.tools.get(step.tool or "")
    return bool(spec and not spec.only_reads and step.tool not in (FINISH, RESPOND))


class Writes:
    def __init__(self) -> None:
        self._given: Memory[bool] = Memory(_MOST_WRITES)

    def add(self, step: Step, earlier: list[Step], text: str) -> None:
        self._given.put(_key(step, earlier, text), True)

    def has(self, step: Step, earlier: list[Step], text: str) -> bool:
        """Whether the call was given out more often than these steps show."""
        return bool(self._given.get(_key(step, earlier, text)))


def _key(step: Step, earlier: list[Step], text: str) -> str:
    """An argument that holds the conversation's opening `text` is left out, since a summary takes its place."""
    quoted = compact_json(text)[1:-1]

    def essence(call: Step) -> dict[str, object]:
        return {name: each for name, each in call.arguments.items() if not text or quoted not in compact_json(each)}

    own = essence(step)
    count = sum(each.tool == step.tool and each.is_call and essence(each) == own for each in earlier)
    return digest([step.tool, sorted(own.items()), count])
