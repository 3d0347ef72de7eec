"""Telling the trouble of one task, which ends its episode, from a broken set-up, which stops the run."""

from dataclasses import dataclass, field, replace

from pgraph.core.model import Message, Reply, Request
from pgraph.core.text import without_reasoning

IN_DOUBT = ("rejected", "overflow")
"""The endings that either could cause."""
_MOST_TASKS_WITHOUT_A_REPLY = 10
_BLANK = "Hello."


@dataclass
class Diagnosis:
    """What the replies of one role have shown so far."""

    _turns: set[int] = field(default_factory=set)
    """A mark of each turn that the model has taken."""
    _has_answered: bool = False
    _unanswered: set[str] = field(default_factory=set)

    def control(self, request: Request, reply: Reply, task: str, opens_episode: bool) -> Request | None:
        """The request without the texts that are new in it. If that fails too, the fault is not the task's.

        All up to the model's latest turn stays, because its reasoning is signed over what came before.
        """
        messages = list(request.messages)
        if reply.ending == "rejected":
            own = [number for number, each in enumerate(messages, 1) if _mark(each, task) in self._turns]
            kept = max(own, default=0)
            return replace(request, messages=[*messages[:kept], *(_blanked(each, True) for each in messages[kept:])])
        if reply.ending == "overflow" and opens_episode and not self._turns:
            return replace(request, messages=[_blanked(each, False) for each in messages])
        return None

    def observe(self, reply: Reply, task: str) -> None:
        if reply.ending not in IN_DOUBT:
            self._turns.add(_mark({"role": "assistant", **reply.message}, task))
        if reply.ending == "complete" or (reply.ending == "cut_off" and reply.text):
            self._has_answered = True
        elif not self._has_answered:
            self._unanswered.add(task)

    @property
    def never_answers(self) -> bool:
        return not self._has_answered and len(self._unanswered) >= _MOST_TASKS_WITHOUT_A_REPLY


def _mark(message: Message, task: str) -> int:
    ids = [call.get("id") for call in message.get("tool_calls") or ()]
    return hash((task, message["role"], without_reasoning(str(message.get("content") or "")), *ids))


def _blanked(message: Message, keeps_images: bool) -> Message:
    """The system prompt and the order of roles stay."""
    if message["role"] == "system":
        return message
    content = message.get("content")
    blank = {**message, "content": _BLANK if content else content}
    if keeps_images and isinstance(content, list):
        blank["content"] = [{**part, "text": _BLANK} if "text" in part else part for part in content]
    if calls := message.get("tool_calls"):
        blank["tool_calls"] = [{**call, "function": {**call["function"], "arguments": "{}"}} for call in calls]
    return blank
