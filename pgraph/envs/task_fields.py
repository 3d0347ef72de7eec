"""Making tasks of records: which of their fields are the input, the facts and the answer."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pydantic import ValidationError

from pgraph.core.chat.images import with_data_urls
from pgraph.core.chat.inputs import is_chat, read_chat
from pgraph.core.chat.messages import value_of
from pgraph.core.columns import Columns
from pgraph.core.task import Task
from pgraph.core.text import compact_json
from pgraph.documents.cells import column_values
from pgraph.documents.parser import parse_json
from pgraph.documents.schema import explain, field_name
from pgraph.documents.tables import Record, Row, repeated
from pgraph.errors import InputError, suggestion

_TEXT_NAMES = ("input", "question", "prompt", "request", "query", "task")
INPUT_NAMES = (*_TEXT_NAMES, "instruction", "messages")
ID_NAMES = ("id", "_id", "task_id")
_ANSWER_NAMES = ("answer", "expected", "expected_answer", "expected_output", "target", "label", "output")
_LIKELY_ANSWERS = (
    *("ground_truth", "groundtruth", "gt", "gold", "gold_answer", "golden_answer", "correct_answer", "final_answer"),
    *("reference", "reference_answer", "reference_output", "ideal", "ideal_answer", "solution", "answers"),
)
"""These also have other meanings, so one counts only where it stands alone, and it stays among the task's data."""
_ABSENT = object()


class PlacedTask(NamedTuple):
    place: str
    task: Task
    split: str
    """What its `split` field says, if it has one."""


def tasks_of(records: Sequence[Record], columns: Columns, prefix: str) -> Iterator[PlacedTask]:
    """A task with no id is numbered after `prefix`."""
    for place, fields in records:
        if isinstance(fields, Task) and columns.names:
            raise InputError("These tasks are ready-made, and have no columns to name. Leave `columns` out.")
        if not isinstance(fields, Task | Mapping):
            raise InputError(f"{place}: a task is an object with an `input`, not {type(fields).__name__}.")
    for name in columns.names:
        if records and all(_look_up(fields, name) is _ABSENT for _, fields in records):
            raise no_column(records[0].place, name, records[0].fields)
    facts = {fact: _column(records, name) for fact, name in _fact_columns(columns.facts).items()}
    for number, (place, fields) in enumerate(records, 1):
        if isinstance(fields, Task):
            yield PlacedTask(place, fields, "")
        else:
            known = {name: values[number - 1] for name, values in facts.items() if values[number - 1] is not None}
            yield _Fields(place, fields, columns).task(f"{prefix}-{number}", known)


def no_column(place: str, name: str, present: Collection[Any]) -> InputError:
    hint = suggestion(name, list(map(str, present)))
    return InputError(f"{place}: there is no column {name!r}.{hint}{_listed(present)}")


def no_input(beginning: str, present: Collection[Any]) -> InputError:
    return InputError(
        f"{beginning} the task's text, under one of the names {', '.join(INPUT_NAMES)}.{_listed(present)} "
        'Name another with --column input=NAME, or in Python with columns={"input": NAME}.'
    )


def missing_answers(tasks: Sequence[Task]) -> list[str]:
    """A note, if no task has an answer although a column may hold one."""
    others = dict.fromkeys(name for task in tasks for name in task.data)
    if not others or any(task.answer is not None for task in tasks):
        return []
    return [f"no task has an answer. If one of {_quoted(others)} holds it, name that with --column answer=NAME"]


def _quoted(names: Collection[Any]) -> str:
    return ", ".join(repr(str(name)[:40]) for name in list(names)[:30])


def _listed(names: Collection[Any]) -> str:
    return f" It has: {_quoted(names)}." if names else ""


def _look_up(fields: Any, name: str) -> Any:
    """`a.b` is the field of that name, or else `b` inside `a`."""
    if not isinstance(fields, Mapping):
        return _ABSENT
    by_name = {field_name(key): value for key, value in fields.items()}
    outer, dot, inner = field_name(name).partition(".")
    return by_name.get(field_name(name), _look_up(by_name.get(outer), inner) if dot else _ABSENT)


def _fact_columns(names: Sequence[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for name in names:
        fact = _fact_name(name)
        if columns.setdefault(fact, name) != name:
            raise InputError(f"columns: both {columns[fact]!r} and {name!r} would be the fact {fact}. Rename one.")
    return columns


def _fact_name(column: str) -> str:
    """One that an expression can read, in any script."""
    words = "".join(each if f"_{each}".isidentifier() else " " for each in column).split()
    return "_".join(words) or column


def _column(records: Sequence[Record], name: str) -> list[Any]:
    values = [_set_or_none(_look_up(fields, name)) for _, fields in records]
    if all(isinstance(fields, Row) for _, fields in records):
        return column_values(name, [cell or "" for cell in values], [place for place, _ in records])
    return values


def _set_or_none(value: Any) -> Any:
    is_nan = isinstance(value, float) and math.isnan(value)  # how pandas writes an empty cell
    return None if is_nan or value is _ABSENT else value


class _Fields:
    """One record. What no part of the task takes is its hidden data."""

    def __init__(self, place: str, fields: Mapping[Any, Any], columns: Columns) -> None:
        self._place, self._fields, self._columns = place, fields, columns
        self._rest = {field_name(name): value for name, value in fields.items()}
        if len(self._rest) < len(fields):
            raise InputError(f"{place}: the field {repeated(fields)!r} appears twice.")
        for name in columns.names:
            self._rest.pop(field_name(name), None)

    def task(self, default_id: str, known: dict[str, Any]) -> PlacedTask:
        columns = self._columns
        task_id, split = self._take(ID_NAMES, columns.id), self._take(("split",), columns.split)
        text, answer = self._input(), self._answer()
        if isinstance(text, list) and text[-1]["role"] == "assistant" and answer in (None, "", text[-1]["content"]):
            answer = text.pop()["content"]  # as in files for fine-tuning
        facts = self._facts(known)
        data = {name: value for name, value in self._fields.items() if field_name(name) in self._rest}
        if isinstance(data.get("data"), dict):
            data |= data.pop("data")
        task_id = default_id if task_id in (None, "") else task_id
        try:
            task = Task.model_validate({"id": task_id, "input": text, "answer": answer, "facts": facts, "data": data})
        except ValidationError as error:
            raise InputError(f"{self._place}: {explain(error)}.") from None
        return PlacedTask(self._place, task, str(split or ""))

    def _take(self, usual: tuple[str, ...], named: str | None = None) -> Any:
        if named:
            return _set_or_none(_look_up(self._fields, named))
        present = [name for name in usual if name in self._rest]
        if len(present) > 1 and present[0] != usual[0]:
            raise InputError(
                f"{self._place}: both {present[0]!r} and {present[1]!r} could be the {usual[0]}. "
                f"Rename one, or choose with --column {usual[0]}={present[0]}."
            )
        return _set_or_none(self._rest.pop(present[0])) if present else None

    def _answer(self) -> Any:
        likely = [name for name in _LIKELY_ANSWERS if name in self._rest]
        if len(likely) == 1 and not self._columns.answer and not any(name in self._rest for name in _ANSWER_NAMES):
            return _set_or_none(self._rest[likely[0]])
        return self._take(_ANSWER_NAMES, self._columns.answer)

    def _input(self) -> Any:
        """Text, or a chat if any part is one."""
        parts = [(name, self._take((), name)) for name in self._columns.input] or self._usual_input()
        pieces = [self._piece(name, value) for name, value in parts if value is not None and str(value).strip()]
        if not (pieces := [piece for piece in pieces if piece]):
            if self._columns.input:
                raise InputError(f"{self._place}: the input ({', '.join(self._columns.input)}) is empty.")
            raise no_input(f"{self._place}: the record lacks", self._fields)
        if all(isinstance(piece, str) for piece in pieces):
            return "\n\n".join(pieces)
        chats = ([{"role": "user", "content": piece}] if isinstance(piece, str) else piece for piece in pieces)
        return [message for chat in chats for message in chat]

    def _usual_input(self) -> list[tuple[str, Any]]:
        if any(name in self._rest for name in _TEXT_NAMES):
            return [("instruction", _set_or_none(self._rest.get("instruction"))), ("input", self._take(_TEXT_NAMES))]
        return [(name, self._take((name,))) for name in ("instruction", "messages")]

    def _piece(self, name: str, value: Any) -> Any:
        if isinstance(self._fields, Row) and value.startswith("[") and is_chat(listed := value_of(value)):
            value = listed
        if is_chat(value):
            try:
                return read_chat(value)
            except ValueError as error:
                raise InputError(f"{self._place}: {name}: {error}.") from None
        if isinstance(value := with_data_urls(value), list | Mapping):
            if not self._columns.input:
                raise InputError(
                    f"{self._place}: {name}: expected text, or chat messages with `role` and `content`. "
                    "To show the agent anything else as JSON, name its column with --column input=NAME."
                )
            value = compact_json(value)
        return f"{name}: {value}" if len(self._columns.input) > 1 else str(value)

    def _facts(self, known: dict[str, Any]) -> Any:
        facts = self._take(("facts",))
        facts = parse_json(facts, f"{self._place}: facts") if facts and isinstance(facts, str) else facts or {}
        return {**facts, **known} if isinstance(facts, Mapping) else facts
