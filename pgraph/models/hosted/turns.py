"""A model's turn as it is stored, so that it can go back exactly as it came."""

from typing import Any

from pgraph.core.model import Ending, Message

_ORDER = "pgraph_order"
"""Claude's blocks, if a call is not last: "thinking", "call", or the length of a text."""
_WHOLE_TEXT = "pgraph_whole_text"
"""With the commentary that came before the answer."""
_REASONING = ("thinking_blocks", "reasoning_content", "provider_specific_fields", _ORDER)
_KINDS = {"thinking": "thinking", "redacted_thinking": "thinking", "tool_use": "call"}
_ENDINGS: dict[str, Ending] = {
    "length": "cut_off",
    "content_filter": "filtered",
    "refusal": "refused",
    "MALFORMED_FUNCTION_CALL": "malformed",
    "UNEXPECTED_TOOL_CALL": "malformed",
}
_BROKEN_OFF = {"error", "abort", "aborted", "network_error", "insufficient_system_resource"}
"""Reasons for finishing that litellm reports as `stop`."""


def stored(message: Message, body: dict[str, Any]) -> Message:
    """litellm's message, with what it lost of the provider's `body`."""
    own = _choice(body).get("message") or {}
    message = message | {key: own[key] for key in ("reasoning_details", "refusal") if own.get(key)}
    if "reasoning_details" in message:
        (message.get("provider_specific_fields") or {}).pop("reasoning_details", None)
    if order := _order(message, body):
        message[_ORDER] = order
    parts = [(item.get("phase"), part) for item in _output_messages(body) for part in item["content"]]
    if refusal := "".join(part.get("refusal") or "" for _, part in parts):
        message["refusal"] = refusal
    answer = "".join(part.get("text") or "" for phase, part in parts if phase != "commentary")
    if answer and any(phase == "commentary" for phase, _ in parts):
        message |= {_WHOLE_TEXT: message.get("content"), "content": answer}
    return message


def as_sent(message: Message) -> list[Message]:
    """litellm puts a message's calls last, but joins neighbouring messages of Claude's as they stand."""
    if _WHOLE_TEXT in message:
        message["content"] = message.pop(_WHOLE_TEXT)
    if not (order := message.pop(_ORDER, None)):
        return [message]
    thoughts, calls, text = iter(message["thinking_blocks"]), iter(message["tool_calls"]), message.get("content") or ""
    pieces: list[Message] = []
    for block in order:
        if not pieces or (block != "call" and "tool_calls" in pieces[-1]):
            pieces.append({"role": "assistant", "content": []})
        if block == "call":
            pieces[-1].setdefault("tool_calls", []).append(next(calls))
        elif block == "thinking":
            pieces[-1]["content"].append(next(thoughts))
        else:
            pieces[-1]["content"].append({"type": "text", "text": text[:block]})
            text = text[block:]
    return pieces


def drop_reasoning(message: Message) -> None:
    for key in (*_REASONING, "reasoning_details"):
        message.pop(key, None)


def ending_of(choice: Any, message: Message, body: dict[str, Any]) -> Ending:
    if message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal"):
        return "refused"
    return next((_ENDINGS[each] for each in _reasons(choice, body) if each in _ENDINGS), "complete")


def broken_off_by(choice: Any, body: dict[str, Any]) -> str:
    """The reason with which the server gave up on a reply, or ""."""
    return next((each for each in _reasons(choice, body) if each.lower() in _BROKEN_OFF), "")


def _reasons(choice: Any, body: dict[str, Any]) -> list[str]:
    """litellm folds the providers' reasons into OpenAI's few."""
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    return [str(each) for each in (native, _choice(body).get("finish_reason"), choice.finish_reason) if each]


def _choice(body: dict[str, Any]) -> dict[str, Any]:
    return (body.get("choices") or [{}])[0] or {}


def _output_messages(body: dict[str, Any]) -> list[dict[str, Any]]:
    """Of the Responses API. Bedrock has an `output` of another kind."""
    items = body["output"] if isinstance(body.get("output"), list) else []
    return [item for item in items if item.get("type") == "message" and item.get("content")]


def _order(message: Message, body: dict[str, Any]) -> list[str | int]:
    blocks = body["content"] if isinstance(body.get("content"), list) else []
    order: list[str | int] = [_KINDS.get(block["type"]) or len(block.get("text", "")) for block in blocks]
    thoughts, calls = (len(message.get(key) or ()) for key in ("thinking_blocks", "tool_calls"))
    is_whole = (order.count("thinking"), order.count("call")) == (thoughts, calls)
    return order if thoughts and calls and is_whole and order[-calls:] != ["call"] * calls else []
