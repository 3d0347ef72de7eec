"""A task's input that is a list of chat messages."""

from collections.abc import Mapping, Sequence
from typing import Any

from pgraph.core.chat.images import images_in, with_data_urls
from pgraph.core.chat.messages import read_message, text_of
from pgraph.core.text import compact_json

Chat = list[dict[str, str]]
"""Each message has a `role` (system, user or assistant) and text as its `content`."""


def is_chat(value: Any) -> bool:
    first = value[0] if isinstance(value, list | tuple) and value else None
    return isinstance(first, Mapping) and "role" in first


def read_chat(messages: Sequence[Any]) -> Chat:
    """Raises ValueError, naming the message and the cause."""
    chat = []
    for number, message in enumerate(messages, 1):
        try:
            said = read_message(message)
            if said.calls or said.results:
                raise ValueError("it holds a tool's call or result, and an input can hold only text and images")
            fields = message if isinstance(message, Mapping) else {"content": getattr(message, "content", None)}
            parts = fields.get("content", fields.get("parts"))
            text = text_of(list(map(_text_or_image, parts))) if isinstance(parts, list) else said.text
        except ValueError as error:
            raise ValueError(f"message {number}: {error}") from None
        if text.strip():
            chat.append({"role": said.role, "content": text})
    return chat


def _text_or_image(part: Any) -> Any:
    """An image becomes its data URL, in whichever provider's shape it came."""
    part = with_data_urls(part)
    if not isinstance(part, Mapping) or "text" in part or part.get("type") == "text":
        return part
    if images := images_in(compact_json(part)):
        return "\n".join(images.values())
    kind = part.get("type") or next(iter(part), "")
    raise ValueError(
        f"it holds a part of the kind {kind!r}, and an input can hold only text, and images as PNG, JPEG, GIF or WebP "
        "data. No link is followed"
    )


def chat_text(chat: Chat) -> str:
    """One message is its own text. Several are marked with their roles."""
    if len(chat) == 1:
        return chat[0]["content"]
    return "\n\n".join(f"<{each['role']}>\n{each['content']}\n</{each['role']}>" for each in chat)


def opening_messages(system: str, text: str, chat: Chat) -> Chat:
    """What a model begins with: one system message, and then turns that alternate, from the user's to the user's.

    Chat templates refuse any other order, so a chat that cannot be put so is sent as its text. So is one whose text
    the environment has replaced.
    """
    turns: Chat = []
    for each in chat:
        if turns and turns[-1]["role"] == each["role"]:
            turns[-1]["content"] += f"\n\n{each['content']}"
        elif each["role"] != "system":
            turns.append(dict(each))
    if not turns or turns[0]["role"] != "user" or text != chat_text(chat):
        return [{"role": "system", "content": system}, {"role": "user", "content": text}]
    rules = [each["content"] for each in chat if each["role"] == "system"]
    return [{"role": "system", "content": "\n\n".join([system, *rules])}, *turns]
