"""A request as one text that needs nothing beside it."""

import json
import re

from pgraph.core.model import Request


def as_text(request: Request) -> str:
    """A lone question stays as it is. A conversation becomes Markdown."""
    messages = request.messages
    if len(messages) == 1 and not request.schema:
        return f"{messages[0]['content']}\n"
    parts = ["You are the assistant in this conversation. Write the assistant's next message, and nothing else."]
    for number, message in enumerate(messages, 1):
        parts += [f"## Message {number}: {message['role']}", _fenced(message.get("content") or "")]
    if request.schema:
        schema = json.dumps(request.schema, ensure_ascii=False)
        parts += ["## Your message", "It must be one JSON value that fits this JSON Schema.", _fenced(schema)]
    return "\n\n".join(parts) + "\n"


def _fenced(text: str) -> str:
    """The fence is longer than any inside, so that no text can pass for another message."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{text}\n{fence}"
