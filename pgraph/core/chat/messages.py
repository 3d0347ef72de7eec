"""One chat message, as data or an object, in the shape of any provider or framework that pgraph knows.

These are OpenAI's (chat and Responses), Anthropic's, Bedrock's (which Strands uses), LangChain's, Inspect's and
OpenTelemetry's.
"""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pgraph.core.text import compact_json
from pgraph.documents.parser import is_too_deep
from pgraph.documents.safe_yaml import MAX_DEPTH

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "function_call_output", "custom_tool_call_output"), "tool"),
    **dict.fromkeys(("function_call", "custom_tool_call"), "call"),
}
_OTHER_ITEM = re.compile(r"reasoning|\w+_call(_output)?|mcp_\w+")
"""Items of the Responses API that hold no call of the agent's own tools."""
_RESULT_BLOCK = re.compile(r"(\w+_)?(text|image|audio|video|file|document|result|reference|resource)(_\w+)?|data")


class ToolUse(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]


class ToolResult(NamedTuple):
    call_id: str
    text: str
    failed: bool
    name: str = ""
    own_id: str = ""
    """Some logs put the call's id here, and others one of the message."""


class Said(NamedTuple):
    role: str
    """system, user, assistant, tool, or nothing for an item that is none of the agent's steps."""
    text: str = ""
    calls: Sequence[ToolUse] = ()
    results: Sequence[ToolResult] = ()


def read_message(message: Any) -> Said:
    """Raises ValueError with the cause."""
    message = _unwrapped(message)
    kind = str(_get(message, "role", "type") or "").strip().lower()
    role, content = _ROLES.get(kind), _get(message, "content", "output", "parts")
    if role is None and _OTHER_ITEM.fullmatch(kind):
        return Said("")
    if role is None:
        raise ValueError(f"the role {kind[:40]!r} is unknown" if kind else "it has no `role`")
    if role == "call":
        return Said("assistant", calls=[_call(message)])
    results = _results(content)
    if role == "tool":
        return Said(role, results=results or [_result(message, _result_text(content))])
    return Said(role, text_of(content), _calls(message, content) if role == "assistant" else (), results)


def text_of(content: Any) -> str:
    """Without images, reasoning, calls and results."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else "" if content is None else compact_json(content)
    return "\n".join(filter(None, map(_block_text, content)))


def value_of(text: str) -> Any:
    """JSON, or a flag, dict, list or tuple as Python prints it, or else the text."""
    for as_json in (str, _printed_as_json):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = json.loads(as_json(text))
            return text if text.count("{") + text.count("[") > MAX_DEPTH and is_too_deep(value) else value
    return text


def _printed_as_json(text: str) -> str:
    if text not in ("True", "False") and not text.startswith(("{'", "[", "(")):
        raise ValueError("not a printed value")
    return compact_json(ast.literal_eval(text))


def _calls(message: Any, content: Any) -> list[ToolUse]:
    # LangChain lists a model's calls in both places.
    blocks = [*_blocks(content, "tool_use", "tool_call"), *_members(content, "toolUse")]
    calls = _get(message, "tool_calls") or blocks or [_get(message, "function_call")]
    if not isinstance(calls, list | tuple):
        raise ValueError("`tool_calls` must be a list")
    return [_call(call) for call in calls if call is not None]


def _call(call: Any) -> ToolUse:
    function = _get(call, "function", "custom")
    if isinstance(packed := _get(call, "value"), str):  # LLaMA-Factory's blocks
        function = value_of(packed)
    holder = call if function is None or isinstance(function, str) else function
    name, arguments = _get(holder, "name", "function"), _get(holder, "arguments", "args", "input") or {}
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    arguments = value_of(arguments) if isinstance(arguments, str) else arguments
    arguments = dict(arguments) if isinstance(arguments, Mapping) else {"input": arguments}
    return ToolUse(str(_get(call, "call_id", "toolUseId", "id") or ""), name, arguments)


def _results(content: Any) -> list[ToolResult]:
    results = [_result(block, text_of(_get(block, "content"))) for block in _members(content, "toolResult")]
    for block in _blocks(content, "tool_result", "tool_call_response"):
        results.append(_result(block, _result_text(_get(block, "content", "response", "result"))))
    return results


def _result(result: Any, text: str) -> ToolResult:
    error = _get(result, "error")
    return ToolResult(
        str(_get(result, "tool_call_id", "tool_use_id", "call_id", "toolUseId") or ""),
        text or str(_get(error, "message") or ""),
        bool(error or _get(result, "is_error", "isError") or _get(result, "status") == "error"),
        str(_get(result, "name", "function") or ""),
        str(_get(result, "id") or ""),
    )


def _result_text(content: Any) -> str:
    """A tool's result may also be plain data, such as a list of records."""
    if isinstance(content, list):
        kinds = [str(_get(part, "type")) for part in content if not isinstance(part, str)]
        if not content or not all(map(_RESULT_BLOCK.fullmatch, kinds)):
            return compact_json(content)
    return text_of(content)


def _block_text(block: Any) -> str:
    if isinstance(block, str):
        return block
    if isinstance(block, dict) and block.keys() == {"json"}:
        return compact_json(block["json"])
    keys = ("text", "content", "value") if _get(block, "type") == "text" else ("text",)
    return str(_get(block, *keys) or "")


def _get(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that is set."""
    for name in names:
        if (value := item.get(name) if isinstance(item, dict) else getattr(item, name, None)) is not None:
            return value
    return None


def _unwrapped(message: Any) -> Any:
    """LangChain's pairs, its two ways of saving a message, and a message of a Strands session."""
    if isinstance(message, tuple) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    if (
        isinstance(message, dict)
        and "role" not in message
        and isinstance(inner := _get(message, "data", "kwargs", "message"), dict)
    ):
        return {"type": message.get("type"), **inner}
    return message


def _blocks(content: Any, *kinds: str) -> list[Any]:
    return [block for block in content if _get(block, "type") in kinds] if isinstance(content, list) else []


def _members(content: Any, key: str) -> list[Any]:
    """Bedrock's blocks have no `type`, but one key that names it."""
    blocks = content if isinstance(content, list) else ()
    return [block[key] for block in blocks if isinstance(block, dict) and key in block]
