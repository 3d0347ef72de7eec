"""Tasks from JSONL, JSON or CSV, or from records in memory."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from pgraph.core.environment import TaskSource
from pgraph.core.task import Task
from pgraph.documents.files import file_ending, read_text
from pgraph.documents.parsing import parse_json, read_json_lines
from pgraph.documents.schema import explain, field_name
from pgraph.errors import InputError

MAX_BYTES = 1_000_000_000
_INPUT_NAMES = ("input", "question", "prompt", "request", "query", "instruction", "task")
_ANSWER_NAMES = ("answer", "expected", "expected_answer", "expected_output", "target", "label", "output")
_ID_NAMES = ("id", "_id", "task_id")
_LONGEST_PREAMBLE = 20
_DECIMAL_COMMA = re.compile(r"-?(\d+|\d{1,3}([.\s]\d{3})+),\d+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_NO_INPUT = f"the task's text, under one of the names {', '.join(_INPUT_NAMES)}"


class Record(NamedTuple):
    place: str
    fields: Any


class PlacedTask(NamedTuple):
    place: str
    task: Task
    split: str
    """What its `split` field says, if it has one."""


def read_tasks(source: TaskSource, prefix: str = "task") -> list[PlacedTask]:
    """A task with no id is numbered after `prefix`."""
    if isinstance(source, str | Path):
        records = read_records(Path(source))
    else:
        records = (Record(f"{prefix} {number}", fields) for number, fields in enumerate(source, 1))
    return [_task(record, f"{prefix}-{number}") for number, record in enumerate(records, 1)]


def read_records(path: Path) -> Iterator[Record]:
    readers = {".jsonl": _jsonl, ".ndjson": _jsonl, ".json": _json, ".csv": _csv, ".tsv": _csv}
    if file_ending(path) not in readers:
        raise InputError(f"{path}: give a file whose name ends in {', '.join(readers)}, or one of those and .gz.")
    return readers[file_ending(path)](path)


def _jsonl(path: Path) -> Iterator[Record]:
    return map(Record._make, read_json_lines(path, MAX_BYTES))


def _json(path: Path) -> Iterator[Record]:
    data = parse_json(read_text(path, MAX_BYTES), path)
    if isinstance(data, dict) and len(lists := [value for value in data.values() if isinstance(value, list)]) == 1:
        data = lists[0]
    if not isinstance(data, list):
        raise InputError(f"{path}: expected one list of records.")
    return (Record(f"{path}: record {number}", fields) for number, fields in enumerate(data, 1))


def _csv(path: Path) -> Iterator[Record]:
    text = read_text(path, MAX_BYTES)
    csv.field_size_limit(MAX_BYTES)
    delimiter, preamble = _layout(text, path)
    records = _rows(text, path, delimiter, preamble)
    return _with_decimal_points(list(records)) if delimiter == ";" else records


def _rows(text: str, path: Path, delimiter: str, preamble: int) -> Iterator[Record]:
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True, skipinitialspace=True)
    line = 0
    try:
        header = [name.strip() for name in next(islice(rows, preamble, None))]
        if twice := _repeated(header):
            raise InputError(f"{path}:{rows.line_num}: the column {twice!r} appears twice.")
        line = rows.line_num
        for row in rows:
            place, line = f"{path}:{line + 1}", rows.line_num
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise InputError(f"{place}: more cells than columns. Put quotes around text that holds {delimiter!r}.")
            if any(cells) and cells != header:
                cells += [""] * (len(header) - len(cells))
                yield Record(place, {name: cell for name, cell in zip(header, cells, strict=False) if name})
    except csv.Error as error:
        raise InputError(f"{path}:{line + 1}: not valid CSV: {error}.") from None


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(map(field_name, names)).items() if name and count > 1), None)


def _with_decimal_points(records: list[Record]) -> Iterator[Record]:
    """Spreadsheets that put semicolons between cells write 3,5 for 3.5. Ids and inputs stay as they are."""
    numbers = [
        (record, name, cell)
        for record in records
        for name, cell in record.fields.items()
        if _DECIMAL_COMMA.fullmatch(cell) and field_name(name) not in (*_ID_NAMES, *_INPUT_NAMES)
    ]
    if numbers and all(_THOUSANDS.fullmatch(cell) for _, _, cell in numbers):
        record, _, cell = numbers[0]
        raise InputError(f"{record.place}: write {cell!r} as {cell.replace(',', '.')} or {cell.replace(',', '')}.")
    for record, name, cell in numbers:
        record.fields[name] = re.sub(r"[.\s]", "", cell).replace(",", ".")
    return iter(records)


def _layout(text: str, path: Path) -> tuple[str, int]:
    """The separator, and how many title rows come first. The header is the row that names the input."""
    found = []
    for delimiter in ",;\t|":
        rows = islice(csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter), _LONGEST_PREAMBLE)
        for index, row in enumerate(rows):
            if any(field_name(cell) in _INPUT_NAMES for cell in row):
                found.append((sum(map(bool, row)) == 1, index, delimiter))
    if not found:
        raise InputError(f"{path}:1: no header row names {_NO_INPUT}.")
    _, index, delimiter = min(found, key=lambda option: option[:2])
    return delimiter, index


def _task(record: Record, default_id: str) -> PlacedTask:
    place, fields = record
    if isinstance(fields, Task):
        return PlacedTask(place, fields, "")
    if not isinstance(fields, Mapping):
        raise InputError(f"{place}: a task is an object with an `input`, not {type(fields).__name__}.")
    rest = {field_name(name): value for name, value in fields.items()}
    if len(rest) < len(fields):
        raise InputError(f"{place}: the field {_repeated(fields)!r} appears twice.")

    def take(names: tuple[str, ...]) -> Any:
        present = [name for name in names if name in rest]
        if len(present) > 1 and present[0] != names[0]:
            raise InputError(f"{place}: both {present[0]!r} and {present[1]!r} could be the {names[0]}. Rename one.")
        value = rest.pop(present[0]) if present else None
        return None if isinstance(value, float) and math.isnan(value) else value  # how pandas writes an empty cell

    text, answer, task_id, facts, split = map(take, (_INPUT_NAMES, _ANSWER_NAMES, _ID_NAMES, ("facts",), ("split",)))
    if text is None or not str(text).strip():
        raise InputError(f"{place}: the record lacks {_NO_INPUT}.")
    data = {name: value for name, value in fields.items() if field_name(name) in rest}
    if isinstance(data.get("data"), dict):
        data |= data.pop("data")
    facts = parse_json(facts, f"{place}: facts") if facts and isinstance(facts, str) else facts or {}
    try:
        task = Task(
            id=default_id if task_id in (None, "") else task_id,
            input=text,
            answer=answer,
            facts=facts,
            data=data,
        )
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}.") from None
    return PlacedTask(place, task, str(split or ""))
