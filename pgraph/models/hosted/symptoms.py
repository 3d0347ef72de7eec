"""Signs of a badly set up server, read from its ordinary replies."""

import re

import regex

from pgraph.core.chat.messages import text_of
from pgraph.core.model import Reply, Request

_CALL_MARK = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<function=|<\|python_tag\|>|\A\W*(json\W*)?name\"\s*:")
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*")
"""With its marks: in Hindi or Tamil, most vowels are such."""
_SMALLEST_WINDOW = 1000
_LEAST_TOKENS_A_WORD = 0.8


def is_call_as_text(request: Request, reply: Reply) -> bool:
    if reply.message.get("tool_calls") or reply.ending != "complete":
        return False
    return bool(_CALL_MARK.search(reply.text)) and any(tool.name in reply.text for tool in request.tools)


def was_truncated(request: Request, reply: Reply) -> bool:
    """A word is at least about one token, so a server that counts far fewer has dropped some."""
    if reply.input_tokens < _SMALLEST_WINDOW:
        return False
    words = sum(len(_WORD.findall(text_of(message.get("content")))) for message in request.messages)
    return reply.input_tokens < _LEAST_TOKENS_A_WORD * words
