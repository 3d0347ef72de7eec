"""The form of an answer, and exact match. The official scorer accepts a substring either way, so "a" can pass."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.task import Score, Task
from pgraph.core.text import compact_json
from pgraph.core.tools.schemas import arguments_check
from pgraph.core.tools.tool import Tool, as_tool, finish
from pgraph.envs.bundled.sop_bench.cells import plain

_TAGGED = re.compile(r"<(final_\w+)>([^<]*)</\1>")
"""The SOPs ask for such tags."""
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_EMPTY = ("", "none", "null", "nan")


def form_of_answer(outputs: Sequence[str]) -> str:
    if len(outputs) == 1:
        form = f"the value of {outputs[0]} alone, spelled as in the procedure, with no tags and no explanation"
    else:
        form = f"an object with the fields {', '.join(outputs)}. All must be right, and one that has no value is null"
    return f"Whatever output format the procedure asks for, end by calling `finish`. Its `answer` is {form}."


def finish_tool(outputs: Sequence[str]) -> Tool:
    answer: dict[str, Any] = {"type": "string", "description": f"The value of {outputs[0]}."}
    if len(outputs) > 1:
        answer = {"type": "object", "properties": {name: {"type": "string"} for name in outputs}}
    parameters = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
    # A graph may pass on a fact of any type, such as a tool's true or false.
    check = arguments_check({"properties": {"answer": {}}, "required": ["answer"]})
    usual = as_tool(finish)
    return replace(usual, spec=replace(usual.spec, parameters=parameters, check=check))


def score(outputs: Sequence[str], task: Task, episode: Episode) -> Score:
    """1 if every output column matches."""
    expected = task.answer if len(outputs) > 1 else {outputs[0]: task.answer}
    given = _fields(episode.answer, outputs)
    wrong = [name for name in outputs if name not in given or _normal(given[name]) != _normal(plain(expected[name]))]
    if not wrong:
        return Score(1.0)
    return Score(0.0, f"Expected {', '.join(f'{name} = {compact_json(expected[name] or None)}' for name in wrong)}.")


def _fields(answer: str, outputs: Sequence[str]) -> dict[str, Any]:
    if not answer.strip():
        return {}
    tagged = _TAGGED.findall(answer)
    value = plain(tagged[0][1] if len(tagged) == 1 else answer)
    if isinstance(value, dict) and (len(outputs) > 1 or outputs[0] in value):
        return value
    return {outputs[0]: value} if len(outputs) == 1 else {}


def _normal(value: Any) -> Any:
    """Letter case and spacing do not count, 3.0 is 3, and the words for an empty cell are all one."""
    if isinstance(value, list):
        return list(map(_normal, value))
    if isinstance(value, dict):
        return {name: _normal(each) for name, each in value.items()}
    text = " ".join(str(value).casefold().split())
    if text in _EMPTY:
        return None
    return Decimal(text) if _NUMBER.fullmatch(text) else text
