"""Runs from spans that follow OpenTelemetry's conventions for generative AI."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pgraph.core.chat.messages import Said, ToolResult, ToolUse, read_message, text_of, value_of
from pgraph.core.text import compact_json
from pgraph.formats.logs.fields import Record, first
from pgraph.formats.logs.spans import Span

_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,9})\.(?:tool_calls\.(\d{1,9})\.)?(?:function\.)?(\w+)")
"""An older form, which OpenLLMetry writes."""
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.arguments", "gen_ai.tool.input", "gcp.vertex.agent.tool_call_args"),
    *("tool_arguments", "traceloop.entity.input", "input.value", "content"),
)
_RESULTS = (
    *("gen_ai.tool.call.result", "gen_ai.tool.result", "gen_ai.tool.output", "gcp.vertex.agent.tool_response"),
    *("tool_response", "traceloop.entity.output", "output.value"),
)
"""Where a tool's span has them: the convention's names, and then those that instrumentations use instead."""


def runs_in(spans: Iterable[Span]) -> Iterator[Record]:
    """A run is a conversation, or a trace that names none. Raises ValueError with the cause."""
    spans = [span for span in spans if any(key.startswith("gen_ai.") for key in span.attributes)]
    conversations: dict[str, str] = {}
    for span in sorted(spans, key=lambda span: span.start):
        if name := span.attributes.get("gen_ai.conversation.id"):
            conversations.setdefault(span.trace, str(name))
    runs = defaultdict(list)
    for span in spans:
        runs[conversations.get(span.trace, span.trace)].append(span)
    for name, members in runs.items():
        try:
            record = _Run().read(members)
        except ValueError as error:
            raise ValueError(f"the spans of {name}: {error}") from None
        if record["messages"]:
            yield record | {"trace_id": members[0].trace, "conversation_id": conversations.get(members[0].trace)}


@dataclass
class _Call:
    id: str
    name: str
    arguments: Any
    sources: set[str] = field(default_factory=set)
    """Which of "model", "tool" and "history" have told of it."""
    result: str | None = None
    failed: bool = False


class _Run:
    """A call may stand in a model's output, in its tool's own span, and in every later input. It counts once."""

    def __init__(self) -> None:
        self._items: list[Said | _Call] = []
        self._calls: list[_Call] = []
        self._by_id: defaultdict[str, list[_Call]] = defaultdict(list)
        """Some providers use an id again."""
        self._heard: set[tuple[str, str, int]] = set()

    def read(self, spans: list[Span]) -> Record:
        # A span that wraps others gives its input before them, and its output after them.
        moments = [(span.end, "output", span) for span in spans] + [(span.start, "input", span) for span in spans]
        for _, side, span in sorted(moments, key=lambda moment: (moment[0], moment[2].start, moment[1])):
            if "gen_ai.tool.name" not in span.attributes:
                self._exchange(_messages(span.attributes, side), side == "output")
            elif side == "input":
                self._execution(span)
        return {
            "messages": list(self._as_messages()),
            "system": text_of(_setting(spans, "gen_ai.system_instructions")) or None,
            "tools": _setting(spans, "gen_ai.tool.definitions"),
        }

    def _as_messages(self) -> Iterator[Record]:
        for item in self._items:
            if isinstance(item, Said):
                yield {"role": item.role, "content": item.text}
            else:
                yield {"role": "assistant", "tool_calls": [{"name": item.name, "arguments": item.arguments}]}
                yield {"role": "tool", "content": item.result, "is_error": item.failed}

    def _exchange(self, messages: list[Said], is_output: bool) -> None:
        last_reply = max((index for index, said in enumerate(messages) if said.role == "assistant"), default=-1)
        repeats = Counter[str]()
        for index, said in enumerate(messages):
            is_new = is_output or index > last_reply
            repeats[said.text] += 1
            words = said.role, said.text, repeats[said.text]
            if said.text and (is_new or said.role != "assistant") and words not in self._heard:
                self._heard.add(words)
                self._items.append(said)
            for call in said.calls:
                if is_output:
                    self._ask(call)
                elif call.id and call.id not in self._by_id:
                    self._recall(call)
            for result in said.results:
                self._answer(result, is_new)

    def _ask(self, asked: ToolUse) -> None:
        told = [(each.name, each.arguments) for each in self._by_id.get(asked.id, ()) if "model" in each.sources]
        if (asked.name, asked.arguments) not in told:
            self._call(asked.id, asked.name, asked.arguments, "model").arguments = asked.arguments

    def _recall(self, old: ToolUse) -> None:
        """A call in a history may have another id there than in the output that made it."""
        same = [each for each in self._calls if (each.name, each.arguments) == (old.name, old.arguments)]
        if call := next((each for each in same if "model" in each.sources and "history" not in each.sources), None):
            self._by_id[old.id].append(call)
        else:
            call = self._call(old.id, old.name, old.arguments, "model")
            call.arguments = old.arguments
        call.sources.add("history")

    def _execution(self, span: Span) -> None:
        given = span.attributes
        asked = [call.arguments for said in _messages(given, "input") for call in said.calls]
        arguments = asked[0] if asked else first(given, *_ARGUMENTS)
        call = self._call(
            str(given.get("gen_ai.tool.call.id") or ""), str(given["gen_ai.tool.name"]), arguments, "tool"
        )
        output = _output(given)
        call.result = (
            (span.error or None) if output is None else output if type(output) is str else compact_json(output)
        )
        call.failed = span.error is not None

    def _call(self, call_id: str, name: str, arguments: Any, source: str) -> _Call:
        """The call that the other source has told of, by its id or else by its name, or a new one."""
        fitting = (each for each in self._calls if each.name == name and source not in each.sources)
        call = next((each for each in fitting if each.id == call_id or not (call_id and each.id)), None)
        if not call:
            call = _Call(call_id, name, arguments)
            self._items.append(call)
            self._calls.append(call)
        call.sources.add(source)
        if call_id and not any(each is call for each in self._by_id[call_id]):
            self._by_id[call_id].append(call)
        return call

    def _answer(self, result: ToolResult, is_new: bool) -> None:
        if call_id := result.call_id or result.own_id:
            if not (calls := self._by_id.get(call_id)):
                raise ValueError(f"the call of the result {call_id[:60]!r} cannot be found")
            calls = calls[-1:] if is_new or len(calls) == 1 else []
        else:
            calls = [each for each in self._calls if is_new and each.result is None and result.name in ("", each.name)]
        for call in calls[:1]:
            call.result = result.text if call.result is None else call.result
            call.failed |= result.failed


def _output(attributes: Record) -> Any:
    """A tool's span may also have its result as a message, or as the `message` of an event."""
    if (output := first(attributes, *_RESULTS)) is not None:
        return output
    messages = _messages(attributes, "output")
    if (message := attributes.get("message")) and not messages:
        blocks = _data(message)
        is_text = isinstance(blocks, list) and all(first(block, "text", "json") is not None for block in blocks)
        return text_of(blocks) if is_text else message
    return next((said.results[0].text if said.results else said.text for said in messages), None)


def _messages(attributes: Record, side: str) -> list[Said]:
    messages = _data(attributes.get(f"gen_ai.{side}.messages")) or _numbered(attributes, side)
    if not isinstance(messages, list):
        raise ValueError(f"`gen_ai.{side}.messages` is no list. Was it cut short by a limit on attributes' length?")
    return [read_message(_with_role(_data(message), side)) for message in messages]


def _with_role(message: Any, side: str) -> Any:
    if not isinstance(message, dict) or message.get("role"):
        return message
    if message.get("type") in ("tool_call", "tool_call_response"):  # a part, with no message around it
        message = {"parts": [message]}
    asks = message.get("tool_calls") or any(first(part, "type") == "tool_call" for part in message.get("parts") or ())
    role = "tool" if message.get("tool_call_id") else "assistant" if asks or side == "output" else "user"
    return message if message.get("type") else {**message, "role": role}


def _numbered(attributes: Record, side: str) -> list[Record]:
    messages: defaultdict[int, Record] = defaultdict(dict)
    calls: defaultdict[int, defaultdict[int, Record]] = defaultdict(lambda: defaultdict(dict))
    for key, value in attributes.items():
        if (match := _NUMBERED.fullmatch(key)) and (match[1] == "prompt") == (side == "input"):
            message = messages[int(match[2])]
            (calls[int(match[2])][int(match[3])] if match[3] else message)[match[4]] = value
    return [messages[n] | {"tool_calls": [calls[n][m] for m in sorted(calls[n])]} for n in sorted(messages)]


def _setting(spans: list[Span], name: str) -> Any:
    return next((_data(span.attributes[name]) for span in spans if name in span.attributes), None)


def _data(value: Any) -> Any:
    return value_of(value) if isinstance(value, str) else value
