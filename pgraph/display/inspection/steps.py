"""A step as a person reads it, in the terminal and in the report."""

import json
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pgraph.compare.comparison import is_refused
from pgraph.core.episode import Step
from pgraph.core.text import clip, compact_json
from pgraph.core.tools.tool import RESPOND

_LONGEST_INLINE, _LONGEST_VALUE = 100, 400


class Line(NamedTuple):
    label: str
    text: str
    kind: Literal["advice", "computed", "call", "error", "prose"] = "prose"


class StepWriter:
    """Of one episode's steps, in order. What the graph holds, or a step has already shown, is not printed again."""

    def __init__(self, fixed: Mapping[str, str]) -> None:
        self._names = dict(fixed)
        self._shown: dict[str, str] = {}

    def lines(self, number: int, step: Step) -> list[Line]:
        lines = [
            *(Line("asked", compact_json(each)) for each in step.asked),
            Line("set", "\n".join(self._computed(number, step)), "computed"),
            *(Line("fault", fault, "error") for fault in step.faults),
            Line("advice", step.advice, "advice"),
            Line("ended" if step.auto and step.ends else "said", step.text),
            *_call(step),
            Line("ruled out", step.ruled_out, "error"),
            _outcome(step),
        ]
        return [line for line in lines if line.text]

    def _computed(self, number: int, step: Step) -> Iterator[str]:
        for name, value in step.computed.items():
            if (text := compact_json(value)) != self._shown.get(name):
                self._shown[name] = text
                yield f"{name} = {self._names.get(text) or clip(text, _LONGEST_VALUE)}"
                if len(text) > _LONGEST_INLINE:
                    self._names.setdefault(text, f"(as {name} was at step {number})")


def _call(step: Step) -> Iterator[Line]:
    """A long argument stands on its own, where it needs no escapes."""
    if step.tool == RESPOND and [*map(type, step.arguments.values())] == [str]:
        yield Line("to user", *step.arguments.values())
    elif step.tool:
        long = {name: value for name, value in step.arguments.items() if not _is_short(value)}
        inline = (f"{name}={'...' if name in long else compact_json(value)}" for name, value in step.arguments.items())
        yield Line("call", f"{step.tool}({', '.join(inline)})", "call")
        yield from (Line(name, laid_out(value)) for name, value in long.items())


def _outcome(step: Step) -> Line:
    if is_refused(step):
        return Line("refused", step.observation.removeprefix("Error: "), "error")
    if step.error:
        return Line("error", step.observation, "error")
    return Line("user" if step.tool in (RESPOND, None) else "result", readable(step.observation))


def readable(text: str) -> str:
    """JSON that is long or has escapes is laid out. Any other text stays as it is."""
    if not text.startswith(("{", "[")) or (len(text) <= _LONGEST_INLINE and "\\" not in text):
        return text
    try:
        return laid_out(json.loads(text))
    except (ValueError, RecursionError):
        return text


def laid_out(value: Any) -> str:
    """A line for each field or item, and a chat message as who said what."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and value.keys() == {"role", "content"}:
        return _entry(f"{value['role']}:", value["content"])
    if _is_short(value) or not isinstance(value, dict | list):
        return compact_json(value)
    if isinstance(value, dict):
        return "\n".join(_entry(f"{name}:", each) for name, each in value.items())
    return "\n".join(f"- {textwrap.indent(laid_out(each), '  ').lstrip()}" for each in value)


def _entry(label: str, value: Any) -> str:
    text = laid_out(value)
    return f"{label}\n{textwrap.indent(text, '  ')}" if "\n" in text else f"{label} {text}"


def _is_short(value: Any) -> bool:
    text = compact_json(value)
    return len(text) <= _LONGEST_INLINE and "\\" not in text and '"role":' not in text
