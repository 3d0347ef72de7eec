"""The two ways in which a model calls a tool: natively, or in one constrained JSON object."""

import json
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any, Protocol

from pgraph.core.episode import Step
from pgraph.core.model import Message, Reply, Request
from pgraph.core.profile import Profile
from pgraph.core.text import compact_json, find_object
from pgraph.core.tools.json_schemas import closed, under_one_root
from pgraph.core.tools.tool import ToolSpec
from pgraph.documents.parser import is_too_deep

_NOT_RUN = "Not run: the procedure made its own next step first. Call this again only if it is still needed."
_UNREADABLE = "unreadable"
"""Marks a stored call whose arguments were no JSON object."""
_EMPTY = "Your reply was empty. Call a tool."
_CUT_OFF = "Your reply was cut off. Be brief, and call a tool."


class Form(Protocol):
    def request(self, messages: list[Message], tools: Sequence[ToolSpec]) -> Request: ...

    def read(self, reply: Reply, position: int) -> Step:
        """The first step that a reply asks for. A reply that makes no sense gives a step that says so."""

    def message_for(self, step: Step, position: int) -> Message:
        """The reply that would have asked for a call that code made."""

    def messages(self, step: Step, results: Sequence[str]) -> list[Message]:
        """A past reply as it is sent back, given its first step and the result of each of its calls."""


def form_for(profile: Profile) -> Form:
    return NativeForm() if profile.tool_format == "native" else JsonForm(profile.thinks)


def _mistake(complaint: str, message: Message | None, tool: str | None = None) -> Step:
    return Step(tool=tool, message=message, observation=f"Error: {complaint}", error="reply")


class NativeForm:
    def request(self, messages: list[Message], tools: Sequence[ToolSpec]) -> Request:
        return Request(messages, tools)

    def read(self, reply: Reply, position: int) -> Step:
        if reply.ending != "complete":
            # What is left of a call may be valid, and its defaults would stand in for what was lost.
            return _mistake(_CUT_OFF, None)
        if not (calls := reply.message.get("tool_calls")):
            return Step(text=reply.text, message=reply.message) if reply.text else _mistake(_EMPTY, None)
        message = {**reply.message, "tool_calls": _well_formed(calls, position)}
        step = step_of(message["tool_calls"][0])
        step.message, step.text = message, "" if step.error else reply.text
        return step

    def message_for(self, step: Step, position: int) -> Message:
        function = {"name": step.tool, "arguments": compact_json(step.arguments)}
        call = {"id": _call_id("auto", position), "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}

    def messages(self, step: Step, results: Sequence[str]) -> list[Message]:
        if not (step.message and (calls := calls_of(step))):
            return [*filter(None, [step.message]), {"role": "user", "content": results[0]}]
        sent = [{key: value for key, value in call.items() if key != _UNREADABLE} for call in calls]
        answers = [
            {"role": "tool", "tool_call_id": call["id"], "content": result}
            for call, result in zip(calls, chain(results, repeat(_NOT_RUN)), strict=False)
        ]
        return [{**step.message, "tool_calls": sent}, *answers]


def calls_of(step: Step) -> list[dict[str, Any]]:
    """The native calls of the reply that began with this step."""
    return (step.message or {}).get("tool_calls") or []


def step_of(call: dict[str, Any]) -> Step:
    name = call["function"]["name"]
    if call.get(_UNREADABLE):
        return _mistake(f"The arguments of {name} are not a complete JSON object.", None, name)
    return Step(name, json.loads(call["function"]["arguments"]))


def _call_id(kind: str, number: int) -> str:
    """Mistral takes nine letters or digits, and nothing else."""
    return f"{kind}{number:05}"


def _arguments(call: dict[str, Any]) -> dict[str, Any] | None:
    try:
        arguments = json.loads(call["function"].get("arguments") or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if _are_usable(arguments) else None


def _are_usable(arguments: Any) -> bool:
    """Python reads NaN and 1e999 as numbers, and NaN would pass any test of the form `amount > limit`."""
    if not isinstance(arguments, dict) or is_too_deep(arguments):
        return False
    try:
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        return False
    return True


def _well_formed(calls: list[dict[str, Any]], position: int) -> list[dict[str, Any]]:
    """Providers refuse a history with repeated ids or with arguments that are not JSON, even their own."""
    mended: dict[str, dict[str, Any]] = {}
    for index, call in enumerate(calls):
        is_new = call.get("id") and call["id"] not in mended
        call_id = call["id"] if is_new else _call_id("call", position + index)
        read = _arguments(call)
        arguments = call["function"]["arguments"] if read else "{}"
        function = {"name": call["function"].get("name") or "unnamed", "arguments": arguments}
        mended[call_id] = {**call, "id": call_id, "function": function}
        if read is None:
            mended[call_id][_UNREADABLE] = True
    return list(mended.values())


class JsonForm:
    def __init__(self, thinks: bool) -> None:
        self._thought = {"thought": {"type": "string"}} if thinks else {}

    def request(self, messages: list[Message], tools: Sequence[ToolSpec]) -> Request:
        parts, definitions = under_one_root(tools)
        schema = {"type": "object", "anyOf": [self._call_schema(tool) for tool in parts], **definitions}
        return Request(messages, schema=schema)

    def _call_schema(self, tool: ToolSpec) -> dict[str, Any]:
        properties: dict[str, Any] = {**self._thought, "tool": {"const": tool.name}}
        if tool.parameters.get("properties"):
            properties["arguments"] = {key: part for key, part in tool.parameters.items() if key != "$defs"}
        return closed(properties)

    def read(self, reply: Reply, position: int) -> Step:
        message = {"role": "assistant", "content": reply.text} if reply.text else None
        call = find_object(reply.text, ["tool"])
        if not call or not call["tool"] or not _are_usable(arguments := call.get("arguments") or {}):
            unreadable = 'Reply with one JSON object that has "tool" and "arguments".' if message else _EMPTY
            return _mistake(_CUT_OFF if reply.ending == "cut_off" else unreadable, message)
        return Step(str(call["tool"]), arguments, str(call.get("thought", "")), message=message)

    def message_for(self, step: Step, position: int) -> Message:
        call = {"tool": step.tool, "arguments": step.arguments} if step.arguments else {"tool": step.tool}
        return {"role": "assistant", "content": json.dumps(call, ensure_ascii=False)}

    def messages(self, step: Step, results: Sequence[str]) -> list[Message]:
        content = f"Result: {results[0]}" if step.tool else results[0]
        return [*filter(None, [step.message]), {"role": "user", "content": content}]
