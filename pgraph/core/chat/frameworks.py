"""Messages that are not one to a role: pydantic-ai's hold many parts, and smolagents writes its calls as text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pgraph.core.chat.messages import text_of, value_of
from pgraph.core.text import compact_json

_CALLS = re.compile(r"(?:\A|\n)Calling tools:\n(\[\{.*\}\])\Z")
_ERROR = re.compile(r"(?:\A|\n)(?:Call id: .*\n)?(?=Error:\n)")
_RETRY = "\nNow let's retry: take care not to repeat previous errors!"
_OBSERVATION = "Observation:\n"
_SMOLAGENTS_ROLES = {"tool-call": "assistant", "tool-response": "user"}
LOST_CALL = "(A call that failed.)"
"""smolagents keeps the error of a call, and drops the call."""


def in_openai_shape(messages: Iterable[Any]) -> list[Any]:
    """Any other message stays as it is."""
    chat: list[Any] = []
    for message in messages:
        chat += _from_pydantic_ai(message) if is_pydantic_ai(message) else _from_smolagents(message, chat)
    return chat


def is_pydantic_ai(message: Any) -> bool:
    return field_of(message, "kind") in ("request", "response") and field_of(message, "parts") is not None


def field_of(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def _from_pydantic_ai(message: Any) -> Iterator[dict[str, Any]]:
    parts = [(field_of(part, "part_kind"), part) for part in field_of(message, "parts")]
    if field_of(message, "kind") == "response":
        text = "\n".join(field_of(part, "content") for kind, part in parts if kind == "text")
        fields = ("tool_call_id", "tool_name", "args")
        calls = [_call(*(field_of(part, name) for name in fields)) for kind, part in parts if kind == "tool-call"]
        yield {"role": "assistant", "content": text, "tool_calls": calls}
        return
    for kind, part in parts:
        content = field_of(part, "content")
        if kind in ("tool-return", "retry-prompt") and field_of(part, "tool_name"):
            failed = kind == "retry-prompt" or field_of(part, "outcome") not in (None, "success")
            content = part.model_response_str() if hasattr(part, "model_response_str") else content
            yield _result(field_of(part, "tool_call_id"), content) | {"is_error": failed}
        elif kind in ("system-prompt", "user-prompt", "retry-prompt"):
            yield {"role": "system" if kind == "system-prompt" else "user", "content": content}


def _from_smolagents(message: Any, before: list[Any]) -> list[Any]:
    given = field_of(message, "role")
    role, content = getattr(given, "value", given), field_of(message, "content")
    if not isinstance(role, str) or not isinstance(content, str | list):
        return [message]
    text, is_its_own = text_of(content), role in _SMOLAGENTS_ROLES or role is not given
    role = _SMOLAGENTS_ROLES.get(role, role)
    if role == "assistant" and (found := _CALLS.search(text)) and (calls := _written_calls(found[1])):
        return [{"role": role, "content": text[: found.start()] or None, "tool_calls": calls}]
    if role == "user" and (said := _after_calls(text, before[-1] if before else None)):
        images = [part for part in content if field_of(part, "type") == "image_url"]
        return [*said, {"role": "user", "content": images}] if images else said
    return [{"role": role, "content": content} if is_its_own else message]


def _written_calls(text: str) -> list[dict[str, Any]]:
    try:
        return [_call(each["id"], each["function"]["name"], each["function"]["arguments"]) for each in value_of(text)]
    except (TypeError, KeyError):
        return []


def _after_calls(text: str, previous: Any) -> list[dict[str, Any]]:
    """smolagents joins an observation, or the task, and the errors that follow into one message."""
    head, *errors = _ERROR.split(text) if _RETRY in text else [text]
    waiting = [field_of(call, "id") for call in field_of(previous, "tool_calls") or ()]
    said = [{"role": "user", "content": head}] if head else []
    if waiting and head.startswith(_OBSERVATION):
        texts = head.removeprefix(_OBSERVATION).split("\n", len(waiting) - 1)
        said = [_result(name, each) for name, each in zip(waiting, [*texts, *[""] * len(waiting)], strict=False)]
    elif waiting and errors and not head:
        said, errors = [_result(name, errors[0]) for name in waiting], errors[1:]
    elif not errors:
        return []
    for error in errors:
        said += [{"role": "assistant", "content": LOST_CALL}, {"role": "user", "content": error}]
    return said


def _call(call_id: Any, name: Any, arguments: Any) -> dict[str, Any]:
    text = arguments if isinstance(arguments, str) else compact_json(arguments or {})
    return {"id": str(call_id), "type": "function", "function": {"name": str(name), "arguments": text}}


def _result(call_id: Any, content: Any) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call_id, "content": content}
