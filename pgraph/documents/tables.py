"""Tables as people save them: a header somewhere near the top, and then a record in each row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from pgraph.documents.files import file_ending, read_text
from pgraph.documents.schema import field_name
from pgraph.errors import InputError

CSV_ENDINGS = (".csv", ".tsv")
LONGEST_PREAMBLE = 20
_DECIMAL_COMMA = re.compile(r"-?(\d+|\d{1,3}([.\s]\d{3})+),\d+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")
_DECIMAL_POINT = re.compile(r"-?\d+\.\d+")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+")


class Record(NamedTuple):
    place: str
    fields: Any


class Row(dict[str, str]):
    """The fields of a record from a table, where every cell is text."""


class _Cell(NamedTuple):
    record: Record
    name: str
    text: str


class NoHeader(InputError):
    """No row names a column that was looked for."""

    def __init__(self, place: str, rows: Iterable[Sequence[str]]) -> None:
        super().__init__(f"{place}: no header row was found.")
        self.place = place
        self.seen = max(([cell.strip() for cell in row if cell.strip()] for row in rows), key=len, default=[])
        """The first of the widest rows, which is most likely the header."""


def find_header(rows: Sequence[Sequence[str]], names: Collection[str]) -> tuple[bool, int] | None:
    """Whether the row that holds one of the names has just one cell, as a title might, and its index. Less is surer."""
    naming = [index for index, row in enumerate(rows) if any(field_name(cell) in names for cell in row)]
    return min(
        ((sum(map(bool, rows[index])) == 1, index) for index in naming if not _is_data(rows, index)), default=None
    )


def _is_data(rows: Sequence[Sequence[str]], index: int) -> bool:
    """A cell may say "question" under a header of other names. A title has fewer cells, or a label and its value."""
    width = sum(map(bool, rows[index]))
    return any(sum(map(bool, row)) >= max(width, 3) for row in takewhile(any, reversed(rows[:index])))


def records_under(header: Record, rows: Iterable[Record]) -> Iterator[Record]:
    """Takes lists of cells. Leaves out empty rows, the header where it is repeated, and columns with no name."""
    names = [name.strip() for name in header.fields]
    if twice := repeated(names):
        raise InputError(f"{header.place}: the column {twice!r} appears twice.")
    for place, cells in rows:
        row = Row(
            {name: cells[index].strip() if index < len(cells) else "" for index, name in enumerate(names) if name}
        )
        if any(row.values()) and list(row) != list(row.values()):
            yield Record(place, row)


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(map(field_name, names)).items() if name and count > 1), None)


def read_csv(path: Path, limit: int, names: Collection[str], as_typed: Collection[str]) -> Iterator[Record]:
    """The header holds one of the `names`. In the columns `as_typed`, a decimal comma stays a comma."""
    text = read_text(path, limit)
    csv.field_size_limit(limit)
    delimiter, preamble = _layout(text, path, names)
    rows = _rows(text, path, delimiter, preamble)
    records = records_under(next(rows), rows)
    return _with_decimal_points(list(records), as_typed) if delimiter == ";" else records


def _layout(text: str, path: Path, names: Collection[str]) -> tuple[str, int]:
    """The separator, and how many title rows come first."""
    found, seen = {}, []
    for delimiter in "\t,;|" if file_ending(path) == ".tsv" else ",;\t|":  # with one column, the first wins
        reader = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter, skipinitialspace=True)
        rows = list(islice(reader, LONGEST_PREAMBLE))
        seen += rows[:1]
        if header := find_header(rows, names):
            found[delimiter] = header
    if not found:
        raise NoHeader(f"{path}:1", seen)
    delimiter = min(found, key=found.__getitem__)
    return delimiter, found[delimiter][1]


def _rows(text: str, path: Path, delimiter: str, preamble: int) -> Iterator[Record]:
    """The header and the rows below it."""
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True, skipinitialspace=True)
    line = 0
    try:
        header = next(islice(rows, preamble, None))
        line = rows.line_num
        yield Record(f"{path}:{line}", header)
        for row in rows:
            place, line = f"{path}:{line + 1}", rows.line_num
            if any(cell.strip() for cell in row[len(header) :]):
                raise InputError(f"{place}: more cells than columns. Put quotes around text that holds {delimiter!r}.")
            yield Record(place, row)
    except csv.Error as error:
        raise InputError(f"{path}:{line + 1}: not valid CSV: {error}.") from None


def _with_decimal_points(records: list[Record], as_typed: Collection[str]) -> Iterator[Record]:
    """Spreadsheets that put semicolons between cells write 3,5 for 3.5, and 1.250 for 1250."""
    cells = [
        _Cell(record, name, text)
        for record in records
        for name, text in record.fields.items()
        if field_name(name) not in as_typed
    ]
    with_comma = [cell for cell in cells if _DECIMAL_COMMA.fullmatch(cell.text)]
    plain = {cell.name for cell in cells if _DECIMAL_POINT.fullmatch(cell.text) and not _GROUPED.fullmatch(cell.text)}
    plain_alone = plain - {cell.name for cell in with_comma}
    grouped = [cell for cell in cells if _GROUPED.fullmatch(cell.text) and cell.name not in plain_alone]
    if all(_THOUSANDS.fullmatch(cell.text) for cell in with_comma):
        unclear = with_comma or [cell for cell in grouped if cell.text.count(".") == 1 and not plain]
        grouped = []
    else:
        unclear = [cell for cell in grouped if cell.name in plain]
    for record, _, text in unclear:
        whole, fraction = re.split("[.,]", text, maxsplit=1)
        raise InputError(f"{record.place}: write {text!r} as {whole}.{fraction}0 or {whole}{fraction}.")
    for record, name, text in (*with_comma, *grouped):
        record.fields[name] = re.sub(r"[.\s]", "", text).replace(",", ".")
    return iter(records)
