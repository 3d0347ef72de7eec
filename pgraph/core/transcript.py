"""Chat messages as steps: OpenAI's (chat and Responses), Anthropic's, LangChain's and Inspect's, as data or objects."""

import ast
import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.text import compact_json
from pgraph.core.tool import FINISH
from pgraph.documents.parsing import is_too_deep
from pgraph.documents.safe_yaml import MAX_DEPTH

Messages = Iterable[Any]

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "function_call_output"), "tool"),
    "function_call": "call",
}
_OTHER_ITEM = re.compile(r"reasoning|\w+_call(_output)?|mcp_\w+")
"""Items of the Responses API that hold no call of the agent's own tools."""
_ADVICE = re.compile(r"<advice>\n(?:(?!<advice>).)*</advice>\s*\Z", re.DOTALL)
_ERROR = re.compile(r"\s*error( executing tool\b|:)", re.IGNORECASE)
_LONGEST_NAME = 128


class Transcript:
    """Raises ValueError, naming the message and the cause."""

    def __init__(self, messages: Messages) -> None:
        self.system = ""
        self.input = ""
        """What the user said before the first step."""
        self.steps: list[Step] = []
        """A step with no tool is something said to the user, and its observation is the reply."""
        self._unanswered: defaultdict[str, deque[Step]] = defaultdict(deque)
        if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
            raise ValueError(f"the messages must be a list, not {type(messages).__name__}")
        for number, message in enumerate(messages, 1):
            try:
                self._read(_unwrapped(message))
            except ValueError as error:
                raise ValueError(f"message {number}: {error}") from None

    def end(self, episode: Episode) -> None:
        """Fills in an episode, as one that is over."""
        episode.input, episode.steps, episode.status = self.input or episode.input, self.steps, "done"
        if not self.steps or self.steps[-1].tool not in (None, FINISH):
            self.steps.append(Step(ends="done"))
        episode.answer = str(self.steps[-1].arguments.get("answer", self.steps[-1].text))
        for step in self.steps:
            episode.facts.update(step.facts)

    def _read(self, message: Any) -> None:
        kind = str(_get(message, "role", "type") or "").strip().lower()
        role, content = _ROLES.get(kind), _get(message, "content", "output")
        if role == "system":
            self.system += _text(content)
        elif role == "user":
            for block in _blocks(content, "tool_result"):
                self._answer(block, _get(block, "content"))
            self._hear(_ADVICE.sub("", _text(content)))
        elif role == "assistant":
            # LangChain lists an Anthropic model's calls in both places.
            calls = _get(message, "tool_calls") or _blocks(content, "tool_use") or [_get(message, "function_call")]
            if not isinstance(calls, list | tuple):
                raise ValueError("`tool_calls` must be a list")
            if steps := [self._call(call) for call in calls if call is not None]:
                steps[0].text = _text(content)
            elif text := _text(content):
                self.steps.append(Step(text=text))
        elif role == "call":
            self._call(message)
        elif role == "tool":
            self._answer(message, content)
        elif not _OTHER_ITEM.fullmatch(kind):
            raise ValueError(f"the role {kind[:40]!r} is unknown" if kind else "it has no `role`")

    def _hear(self, text: str) -> None:
        if not self.steps:
            self.input = f"{self.input}\n\n{text}".strip()
        elif text and not self.steps[-1].tool:
            self.steps[-1].observation = f"{self.steps[-1].observation}\n\n{text}".strip()

    def _call(self, call: Any) -> Step:
        function = _get(call, "function", "custom")
        holder = call if function is None or isinstance(function, str) else function
        name, arguments = _get(holder, "name", "function"), _get(holder, "arguments", "args", "input") or {}
        if not isinstance(name, str):
            raise ValueError("a tool call has no name")
        arguments = _value(arguments) if isinstance(arguments, str) else arguments
        step = Step(name.strip(), dict(arguments) if isinstance(arguments, Mapping) else {"input": arguments})
        step.error = None if name.isprintable() and 0 < len(name.strip()) <= _LONGEST_NAME else "reply"
        self.steps.append(step)
        self._unanswered[str(_get(call, "call_id", "id") or "")].append(step)
        return step

    def _answer(self, result: Any, content: Any) -> None:
        call_id = str(_get(result, "tool_call_id", "tool_use_id", "call_id") or "")
        if not (waiting := self._unanswered.get(call_id)):
            return  # its call was trimmed from the history
        step, error = waiting.popleft(), _get(result, "error")
        step.observation = _text(content) or str(_get(error, "message") or "")
        if error or _get(result, "is_error") or _get(result, "status") == "error" or _ERROR.match(step.observation):
            step.error = step.error or "tool"
        elif (value := _value(step.observation)) not in (None, ""):
            step.facts = {str(k): v for k, v in value.items()} if isinstance(value, dict) else {str(step.tool): value}


def _get(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that is set."""
    for name in names:
        if (value := item.get(name) if isinstance(item, dict) else getattr(item, name, None)) is not None:
            return value
    return None


def _unwrapped(message: Any) -> Any:
    """LangChain's pairs, and its two ways of saving a message."""
    if isinstance(message, tuple) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    if (
        isinstance(message, dict)
        and "role" not in message
        and isinstance(inner := _get(message, "data", "kwargs"), dict)
    ):
        return {"type": message.get("type"), **inner}
    return message


def _blocks(content: Any, kind: str) -> list[Any]:
    return [block for block in content if _get(block, "type") == kind] if isinstance(content, list) else []


def _text(content: Any) -> str:
    """Without images, reasoning and calls. A tool's result may also be plain data."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(part, str) or _get(part, "type") for part in content):
        return "\n".join(filter(None, (p if isinstance(p, str) else str(_get(p, "text") or "") for p in content)))
    return compact_json(content)


def _value(text: str) -> Any:
    """JSON, or a dict as Python prints it, or else the text."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = json.loads(compact_json(ast.literal_eval(text)) if text.startswith("{'") else text)
        return text if text.count("{") + text.count("[") > MAX_DEPTH and is_too_deep(value) else value
    return text
