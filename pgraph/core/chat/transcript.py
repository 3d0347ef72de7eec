"""Chat messages as steps: each call with its result."""

import re
import warnings
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import Any

from pgraph.core.chat.frameworks import in_openai_shape
from pgraph.core.chat.images import labelled
from pgraph.core.chat.messages import Said, ToolResult, ToolUse, read_message, value_of
from pgraph.core.episode import Episode, Step
from pgraph.core.text import compact_json
from pgraph.core.tools.results import declared_error, facts_of, unpacked
from pgraph.core.tools.tool import FINISH

Messages = Iterable[Any]

_ADVICE = re.compile(r"<advice>\n(?:(?!<advice>).)*</advice>\s*\Z", re.DOTALL)
_LONGEST_NAME = 128


class Transcript:
    """Raises ValueError, naming the message and the cause. Unless `whole`, old messages may have been trimmed."""

    def __init__(self, messages: Messages, whole: bool = False) -> None:
        self.system = ""
        self.input = ""
        """What the user said before the first step."""
        self.steps: list[Step] = []
        """A step with no tool is something said to the user, and its observation is the reply."""
        self._whole = whole
        self._by_id: defaultdict[str, deque[Step]] = defaultdict(deque)
        """Some providers use an id again."""
        self._waiting: dict[int, tuple[str, Step]] = {}
        """The latest calls that were made together, with their ids, until they have a result."""
        self._was_calling = False
        if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
            raise ValueError(f"the messages must be a list, not {type(messages).__name__}")
        for number, message in enumerate(in_openai_shape(messages), 1):
            try:
                self._read(read_message(message))
            except ValueError as error:
                raise ValueError(f"message {number}: {error}") from None

    def end(self, episode: Episode) -> None:
        """Fills in an episode, as one that is over."""
        episode.input, episode.steps, episode.status = self.input or episode.input, self.steps, "done"
        if not self.steps or self.steps[-1].tool not in (None, FINISH):
            self.steps.append(Step(ends="done"))
        episode.answer = str(self.steps[-1].arguments.get("answer", self.steps[-1].text))
        episode.recount()

    def _read(self, said: Said) -> None:
        if said.calls and not self._was_calling:
            self._waiting.clear()
        if said.role:
            self._was_calling = bool(said.calls) and not said.results
        if steps := [self._call(call) for call in said.calls]:
            steps[0].text = said.text
        for result in said.results:
            self._answer(result)
        if said.role == "system":
            self.system += said.text
        elif said.role == "user":
            self._hear(_ADVICE.sub("", said.text))
        elif said.text and not steps:
            self.steps.append(Step(text=said.text))

    def _hear(self, text: str) -> None:
        if not self.steps:
            self.input = f"{self.input}\n\n{text}".strip()
        elif text and not self.steps[-1].tool:
            self.steps[-1].observation = f"{self.steps[-1].observation}\n\n{text}".strip()

    def _call(self, call: ToolUse) -> Step:
        step = Step(call.name.strip(), call.arguments)
        step.error = None if call.name.isprintable() and 0 < len(call.name.strip()) <= _LONGEST_NAME else "reply"
        self.steps.append(step)
        if call.id:
            self._by_id[call.id].append(step)
        self._waiting[id(step)] = call.id, step
        return step

    def _answer(self, result: ToolResult) -> None:
        if not (step := self._take_call(result)):
            named = result.call_id or result.own_id or result.name
            cause = f"the call of the result {repr(named[:60]) if named else 'that has no id'} cannot be found"
            if self._whole or self._waiting:
                raise ValueError(cause)
            warnings.warn(f"pgraph left a message out: {cause}. Was the history trimmed?", stacklevel=1)
            return
        step.observation = result.text
        if advice := _ADVICE.search(result.text):
            step.observation = result.text[: advice.start()].rstrip()
        value = value_of(step.observation)
        if result.failed or declared_error(step.observation) or declared_error(value):
            step.error = step.error or "tool"
        elif value not in (None, ""):
            step.facts = facts_of(str(step.tool), value)
        if (content := unpacked(value)) is not value:
            step.observation = content if isinstance(content, str) else compact_json(content)
        step.observation = labelled(step.observation)

    def _take_call(self, result: ToolResult) -> Step | None:
        """By id. Where either side has none, results come in the order of their calls."""
        if calls := self._by_id.get(result.call_id or result.own_id):
            self._waiting.pop(id(calls[0]), None)
            return calls.popleft()
        for key, (call_id, step) in self._waiting.items():
            if not (call_id and result.call_id) and result.name in ("", step.tool):
                del self._waiting[key]
                self._by_id.pop(call_id, None)
                return step
        return None
