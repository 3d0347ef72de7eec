"""Where advice goes in the chat of an agent that is not ours, whose model is known only from its messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from pgraph.agents import PROMPTS

_RESULTS = ("tool", "function", "function_call_output")
_SIGNED = ("thinking", "redacted_thinking", "reasoning")
_CLAUDES_CALL = "toolu_"


def advised_before(messages: Sequence[Any]) -> list[int]:
    """The replies whose advice must be sent again: those with signed reasoning, which holds only after it."""
    return [
        index
        for index, message in enumerate(messages[1:], 1)
        if _is_signed(message) and _awaits_advice(messages[index - 1])
    ]


def with_asides(messages: Sequence[Any], advice: Mapping[int, str]) -> list[Any]:
    """A copy in which each advice follows as many messages as its key says."""
    chat = list(messages)
    for count in sorted(advice, reverse=True):
        if not advice[count]:
            continue
        aside = PROMPTS.render("aside", advice=advice[count])
        if count and (result := _ending_with(chat[count - 1], aside)) is not None:
            chat[count - 1] = result
        else:
            chat.insert(count, {"role": "user", "content": aside})
    return chat


def _ending_with(message: Any, aside: str) -> Any:
    """A tool's result with the advice at its end, as all but Claude want it. Otherwise None."""
    if _kind(message) not in _RESULTS or str(_field(message, "tool_call_id")).startswith(_CLAUDES_CALL):
        return None
    name, part = ("output", "input_text") if _kind(message) == "function_call_output" else ("content", "text")
    content = _field(message, name)
    change: dict[str, Any]
    if isinstance(content, str):
        change = {name: f"{content}\n\n{aside}"}
    elif isinstance(content, list) and all(isinstance(each, dict) and "type" in each for each in content):
        change = {name: [*content, {"type": part, "text": aside}]}
    else:
        return None
    if isinstance(message, BaseModel):
        return message.model_copy(update=change)
    return {**message, **change} if isinstance(message, Mapping) else None


def _is_signed(message: Any) -> bool:
    content = _field(message, "content")
    parts = [message, *content] if isinstance(content, list) else [message]
    in_fields = _field(message, "thinking_blocks") or _field(message, "reasoning_items")
    return bool(in_fields) or any(_field(part, "type") in _SIGNED for part in parts)


def _awaits_advice(message: Any) -> bool:
    """Not if it is the model's own, nor if the agent keeps the advised chat as its history."""
    content = _field(message, "content") or _field(message, "output")
    text = _field(content[-1], "text") if isinstance(content, list) else content
    return _kind(message) in ("user", "human", *_RESULTS) and not str(text).endswith("</advice>")


def _kind(message: Any) -> Any:
    return message[0] if isinstance(message, tuple) else _field(message, "role") or _field(message, "type")


def _field(item: Any, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)
