"""Where advice goes in the chat of an agent that is not ours. Each message keeps the type that it came in."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import is_dataclass, replace
from typing import Any

from pydantic import BaseModel

from pgraph.agents import PROMPTS
from pgraph.agents.history import without_advice_tags
from pgraph.core.chat.frameworks import field_of, is_pydantic_ai

_USERS = ("user", "human")
_RESULTS = ("tool", "function", "function_call_output", "tool-response")
_RESULT_PARTS = ("tool_result", "tool-return", "retry-prompt")
_SIGNED = ("thinking", "redacted_thinking", "reasoning")
_CLAUDES_CALL = "toolu_"
_LAST_ASIDE = re.compile(r"(?:\n\n|\A)(<advice>\n(?:(?!<advice>).)*</advice>)\s*\Z", re.DOTALL)


def advised_before(messages: Sequence[Any]) -> list[int]:
    """The replies whose advice must be sent again: those with signed reasoning, which holds only after it."""
    return [
        index
        for index, message in enumerate(messages[1:], 1)
        if _is_signed(message) and _awaits_advice(messages[index - 1])
    ]


def aside(advice: str) -> str:
    return PROMPTS.render("aside", advice=without_advice_tags(advice))


def with_asides(messages: Sequence[Any], advice: Mapping[int, str], joined: Collection[str] | None = None) -> list[Any]:
    """A copy in which each advice follows as many messages as its key says.

    It ends the message before it if that has one of the `joined` roles. If the model is not known, these are results,
    as all but Claude want it.
    """
    chat = list(messages)
    for count in sorted(filter(advice.__getitem__, advice), reverse=True):
        text, last = aside(advice[count]), chat[count - 1] if count else None
        takes_it = _kind(last) in joined if joined else _is_result(last) or is_pydantic_ai(last)
        if takes_it and (longer := _ending_with(last, text)) is not None:
            chat[count - 1] = longer
        else:
            chat.insert(count, _user_message(text, chat))
    return chat


def disarmed(message: Any) -> Any:
    """With no text that could pass for advice."""
    return _with_texts(message, without_advice_tags)


def with_results_disarmed(message: Any, was_given: Callable[[str], object]) -> Any:
    """The same for what tools returned. An agent may keep the advised chat, so advice that `was_given` stays."""

    def changed(text: str) -> str:
        if not (last := _LAST_ASIDE.search(text)):
            return without_advice_tags(text)
        return without_advice_tags(text[: last.start()]) + (last[0] if was_given(last[1]) else "")

    if _kind(message) in _RESULTS:
        return _with_texts(message, changed)
    name = "parts" if is_pydantic_ai(message) else "content"
    if not isinstance(parts := field_of(message, name), list):
        return message
    parts = [_with_texts(part, changed) if _kind(part) in _RESULT_PARTS else part for part in parts]
    return _changed(message, name, parts)


def _with_texts(item: Any, change: Callable[[str], str]) -> Any:
    if isinstance(item, str):
        return change(item)
    if isinstance(item, list):
        return [_with_texts(each, change) for each in item]
    if isinstance(item, dict):
        return {key: _with_texts(value, change) for key, value in item.items()}
    for name in ("content", "output", "text"):
        if (value := getattr(item, name, None)) is not None:
            return _changed(item, name, _with_texts(value, change))
    return item


def _changed(item: Any, name: str, value: Any) -> Any:
    if field_of(item, name) == value:
        return item
    if isinstance(item, BaseModel):
        return item.model_copy(update={name: value})
    if is_dataclass(item) and not isinstance(item, type):
        return replace(item, **{name: value})
    return {**item, name: value} if isinstance(item, Mapping) else item


def _is_result(message: Any) -> bool:
    """smolagents' results are the user's text, from which its facts are read."""
    is_claudes = str(field_of(message, "tool_call_id")).startswith(_CLAUDES_CALL)
    return _kind(message) in _RESULTS and _kind(message) != "tool-response" and not is_claudes


def _ending_with(message: Any, text: str) -> Any:
    if is_pydantic_ai(message):
        parts = [*field_of(message, "parts"), _pydantic_ai_prompt(text, message)]
        return _changed(message, "parts", parts) if field_of(message, "kind") == "request" else None
    name, part = ("output", "input_text") if _kind(message) == "function_call_output" else ("content", "text")
    content = field_of(message, name)
    if isinstance(content, str):
        longer = _changed(message, name, f"{content}\n\n{text}")
    elif isinstance(content, list) and all(isinstance(each, dict) and "type" in each for each in content):
        longer = _changed(message, name, [*content, {"type": part, "text": text}])
    else:
        return None
    return None if longer is message else longer


def _user_message(text: str, chat: Sequence[Any]) -> Any:
    """Of the type that the chat's own have."""
    like = next((each for each in chat if _kind(each) in (*_USERS, "request")), None)
    if is_pydantic_ai(like):
        return _changed(like, "parts", [_pydantic_ai_prompt(text, like)])
    if isinstance(like, tuple):
        return like[0], text
    if isinstance(like, BaseModel):
        return type(like).model_validate(
            {"role": "user", "content": text} if hasattr(like, "role") else {"content": text}
        )
    if is_dataclass(like):
        return _changed(like, "content", [{"type": "text", "text": text}])
    return {"role": "user", "content": text}


def _pydantic_ai_prompt(text: str, message: Any) -> Any:
    if isinstance(message, Mapping):
        return {"part_kind": "user-prompt", "content": text}
    from pydantic_ai.messages import UserPromptPart

    return UserPromptPart(text)


def _is_signed(message: Any) -> bool:
    content = field_of(message, "content") or field_of(message, "parts")
    parts = [message, *content] if isinstance(content, list) else [message]
    in_fields = field_of(message, "thinking_blocks") or field_of(message, "reasoning_items")
    return bool(in_fields) or any((field_of(part, "type") or field_of(part, "part_kind")) in _SIGNED for part in parts)


def _awaits_advice(message: Any) -> bool:
    """Not if it is the model's own, nor if the agent keeps the advised chat as its history."""
    content = field_of(message, "content") or field_of(message, "output") or field_of(message, "parts")
    if isinstance(content, list):
        content = field_of(content[-1], "text") or field_of(content[-1], "content")
    return _kind(message) in (*_USERS, *_RESULTS, "request") and not str(content).endswith("</advice>")


def _kind(item: Any) -> Any:
    if isinstance(item, tuple):
        return item[0]
    return next(filter(None, (field_of(item, name) for name in ("role", "type", "part_kind", "kind"))), None)
