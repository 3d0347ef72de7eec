"""Images. Data holds one as a data URL, text holds its short label, and only a request holds it as a part."""

import re
import sys
from base64 import b64encode
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

from pgraph.core.text import digest
from pgraph.documents.files import read_bytes

_OPENINGS = {"iVBORw0KGgo": "png", "/9j/": "jpeg", "_9j_": "jpeg", "R0lGOD": "gif", "UklGR": "webp"}
"""How the formats that providers take begin, in base64."""
_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_ENCODED = re.compile(
    rf"(?:data:[\w.+/-]{{1,80}};base64,|(?<![\w+/-])(?=(?:{'|'.join(_OPENINGS)})[\w+/-]{{40}}))([\w+/-]+)=*", re.ASCII
)
_IN_MARKUP = re.compile(r"(=\\?[\"']|url\(\\?[\"']?)\Z")
"""An icon in a page's source is part of that source, and nothing to look at."""
_SHORT = 1000
_LABEL = re.compile(r"\[image [0-9a-f]{12}\]")
_STANDARD = str.maketrans("-_", "+/")


def data_url(value: Any) -> str | None:
    """Of bytes that are no text, a Pillow image, a matplotlib figure, or what else a notebook would draw."""
    if isinstance(value, bytes | bytearray):
        encoded = b64encode(value).decode()
        if kind := _format(encoded):
            return f"data:image/{kind};base64,{encoded}"
        return f"data:application/octet-stream;base64,{encoded}" if _is_binary(value) else None
    file = BytesIO()
    if (pillow := sys.modules.get("PIL.Image")) and isinstance(value, pillow.Image):
        (value if value.mode in ("1", "L", "LA", "P", "RGB", "RGBA") else value.convert("RGB")).save(file, "PNG")
    elif (figures := sys.modules.get("matplotlib.figure")) and isinstance(value, figures.Figure):
        value.savefig(file, format="png")
    elif hasattr(type(value), "_repr_png_") and isinstance(drawn := value._repr_png_(), bytes | str):
        return data_url(drawn) if isinstance(drawn, bytes) else f"data:image/png;base64,{''.join(drawn.split())}"
    return data_url(file.getvalue()) if file.tell() else None


def with_data_urls(value: Any) -> Any:
    """A part of a task, with each image in it as a data URL. There, the `Path` of an image stands for the image."""
    if isinstance(value, Mapping):
        return {name: with_data_urls(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(with_data_urls, value))
    if isinstance(value, Path) and value.suffix.lower() in _SUFFIXES:
        value = read_bytes(value)
    return data_url(value) or value


def labelled(text: str, images: dict[str, str] | None = None) -> str:
    """The text with a label in place of all base64 of a file. Adds each label's image to `images`."""

    def label(found: re.Match[str]) -> str:
        encoded = found[1].translate(_STANDARD)
        in_markup = _IN_MARKUP.search(text, max(0, found.start() - 6), found.start())
        if in_markup and len(encoded) < _SHORT:
            return found[0]
        if in_markup or not (kind := _format(encoded)):
            return f"[a file of {len(encoded) * 3 // 4} bytes, which cannot be shown]"
        name = f"[image {digest(encoded)[:12]}]"
        if images is not None:
            images[name] = f"data:image/{kind};base64,{encoded}{'=' * (-len(encoded) % 4)}"
        return name

    return _ENCODED.sub(label, text) if ";base64," in text or any(each in text for each in _OPENINGS) else text


def images_in(text: str) -> dict[str, str]:
    images: dict[str, str] = {}
    labelled(text, images)
    return images


def has_label(text: str) -> bool:
    return bool(_LABEL.search(text))


def as_parts(text: str, images: Mapping[str, str]) -> str | list[dict[str, Any]]:
    """A message's content: its text in one piece, and then each image that it names, under its label."""
    if not (named := [label for label in dict.fromkeys(_LABEL.findall(text)) if label in images]):
        return text
    parts: list[dict[str, Any]] = [{"type": "text", "text": text}]
    for label in named:
        parts += [{"type": "text", "text": label}, {"type": "image_url", "image_url": {"url": images[label]}}]
    return parts


def _format(encoded: str) -> str | None:
    kind = next((kind for opening, kind in _OPENINGS.items() if encoded.startswith(opening)), None)
    return None if kind == "webp" and encoded[12:16] != "RUJQ" else kind  # a sound file begins alike


def _is_binary(value: bytes | bytearray) -> bool:
    try:
        return "\0" in value.decode()
    except UnicodeDecodeError:
        return True
