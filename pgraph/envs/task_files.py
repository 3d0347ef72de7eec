"""Tasks from JSONL, JSON, CSV or Excel files, or from records in memory."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pgraph.core.columns import ColumnNames, Columns, columns_of
from pgraph.core.environment import TaskSource
from pgraph.core.task import split_named
from pgraph.core.tools.shapes import with_names
from pgraph.documents.files import file_ending, read_text
from pgraph.documents.parser import parse_json, read_json_lines
from pgraph.documents.schema import field_name
from pgraph.documents.tables import CSV_ENDINGS, NoHeader, Record, read_csv
from pgraph.documents.workbooks import WORKBOOK_ENDINGS, file_and_sheet, read_sheets
from pgraph.envs.task_fields import ID_NAMES, INPUT_NAMES, PlacedTask, no_column, no_input, tasks_of
from pgraph.errors import InputError

MAX_BYTES = 1_000_000_000
_ENDINGS = (".jsonl", ".ndjson", ".json", *CSV_ENDINGS, *WORKBOOK_ENDINGS)


def read_tasks(source: TaskSource, prefix: str = "task", columns: ColumnNames | None = None) -> list[PlacedTask]:
    """A task with no id is numbered after `prefix`."""
    named = columns_of(columns)
    if isinstance(source, str | Path):
        records = list(read_records(Path(source), named))
    else:
        records = [Record(f"{prefix} {number}", with_names(row)) for number, row in enumerate(with_names(source), 1)]
    return list(tasks_of(records, named, prefix))


def read_records(source: Path, columns: Columns | None = None) -> Iterable[Record]:
    """In a table, the header is the row that names the input."""
    path, sheet = file_and_sheet(source)
    ending, columns = file_ending(path), columns or Columns()
    if ending not in _ENDINGS:
        raise InputError(f"{path}: give a file whose name ends in {', '.join(_ENDINGS)}, or one of those and .gz.")
    if ending in (".jsonl", ".ndjson"):
        return map(Record._make, read_json_lines(path, MAX_BYTES))
    if ending == ".json":
        return _json(path)
    inputs = [field_name(name) for name in columns.input or INPUT_NAMES]
    try:
        if ending in CSV_ENDINGS:
            ids = [field_name(columns.id)] if columns.id else ID_NAMES
            return read_csv(path, MAX_BYTES, inputs, as_typed=[*inputs, *ids])
        return _of_sheets(path, read_sheets(path, inputs, sheet))
    except NoHeader as error:
        if columns.input:
            raise no_column(error.place, columns.input[0], error.seen) from None
        raise no_input(f"{error.place}: no header row names", error.seen) from None


def _json(path: Path) -> Iterator[Record]:
    data = parse_json(read_text(path, MAX_BYTES), path)
    if isinstance(data, dict) and len(lists := [value for value in data.values() if isinstance(value, list)]) == 1:
        data = lists[0]
    if not isinstance(data, list):
        raise InputError(f"{path}: expected one list of records.")
    return (Record(f"{path}: record {number}", fields) for number, fields in enumerate(data, 1))


def _of_sheets(path: Path, sheets: dict[str, list[Record]]) -> list[Record]:
    """Several sheets are read together only if each is named as a split."""
    sheets = {title: records for title, records in sheets.items() if records}
    if len(sheets) > 1:
        if not all(map(split_named, sheets)):
            titles = " and ".join(map(repr, sheets))
            raise InputError(f"{path}: the sheets {titles} hold tasks. Choose one, as in {path}:{next(iter(sheets))}")
        for title, records in sheets.items():
            for _, row in records:
                name = next((name for name in row if field_name(name) == "split"), "split")
                row[name] = row.get(name) or title
    return [record for records in sheets.values() for record in records]
