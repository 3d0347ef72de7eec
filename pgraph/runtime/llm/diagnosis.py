"""Telling the trouble of one task, which ends its episode, from a broken set-up, which stops the run."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from pgraph.core.model import Message, Reply, Request

IN_DOUBT = ("rejected", "overflow")
"""The endings that either could cause."""
_MOST_TASKS_WITHOUT_A_REPLY = 10
_BLANK = "Hello."


@dataclass
class Diagnosis:
    """What the replies of one role have shown so far."""

    _taken: set[object] = field(default_factory=set)
    """The shapes of history that the model has taken."""
    _has_answered: bool = False
    _unanswered: set[str] = field(default_factory=set)

    def control(self, request: Request, reply: Reply, opens_episode: bool) -> Request | None:
        """A request with nothing of the task in it. If that fails too, the set-up is at fault."""
        if reply.ending not in IN_DOUBT:
            return None
        is_new = not _shapes(request) <= self._taken
        if reply.ending == "rejected" and not is_new:
            return Request([{"role": "user", "content": _BLANK}])
        if reply.ending == "rejected" or (opens_episode and is_new):
            return replace(request, messages=list(map(_blanked, request.messages)))
        return None

    def observe(self, request: Request, reply: Reply, task: str) -> None:
        if reply.ending not in IN_DOUBT:
            self._taken |= _shapes(request)
        if reply.ending == "complete" or (reply.ending == "cut_off" and reply.text):
            self._has_answered = True
        elif not self._has_answered:
            self._unanswered.add(task)

    @property
    def never_answers(self) -> bool:
        return not self._has_answered and len(self._unanswered) >= _MOST_TASKS_WITHOUT_A_REPLY


def _shapes(request: Request) -> set[object]:
    """Which kind of message follows which. A call that code made lacks some fields of the model's own."""
    return set(pairwise([None, *((message["role"], *message) for message in request.messages)]))


def _blanked(message: Message) -> Message:
    """The system prompt and the order of roles stay."""
    if message["role"] == "system":
        return message
    blank = {**message, "content": _BLANK if message.get("content") else message.get("content")}
    if calls := message.get("tool_calls"):
        blank["tool_calls"] = [{**call, "function": {**call["function"], "arguments": "{}"}} for call in calls]
    return blank
