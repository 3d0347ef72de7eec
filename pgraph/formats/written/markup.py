"""Users' text in Markdown, where it must stay text."""

import re

_INLINE = re.compile(r"[\\`*\[~]|<(?=\S)|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|#$")
_BLOCK_START = re.compile(r"\A(\d+(?=[.)](?: |\Z))|(?=[-+#>=]))")


def one_line(text: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]", " ", text).split())


def escaped(text: str) -> str:
    """On one line, with nothing in it that Markdown would act on."""
    return _BLOCK_START.sub(r"\1\\", _INLINE.sub(r"\\\g<0>", one_line(text)))


def sentence(text: str) -> str:
    return text if not text or text.endswith(tuple(".?!:。")) else f"{text}."


def code(text: str) -> str:
    text = re.sub(r"[\r\n\0]", " ", text).strip() or "?"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
