"""The tables of an Excel workbook, with every cell as text, as in CSV."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from pgraph.documents.files import read_bytes
from pgraph.documents.schema import field_name
from pgraph.documents.tables import LONGEST_PREAMBLE, NoHeader, Record, find_header, records_under
from pgraph.errors import InputError, PgraphError

WORKBOOK_ENDINGS = (".xlsx", ".xlsm")
MAX_BYTES = 100_000_000
MAX_CELLS = 2_000_000
_WITH_SHEET = re.compile(r"(.+\.xls[xm](?:\.gz)?):([^:/\\]+)", re.IGNORECASE)
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_NOT_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")


def file_and_sheet(path: str | Path) -> tuple[Path, str | None]:
    """`tasks.xlsx:March` names one sheet."""
    match = _WITH_SHEET.fullmatch(str(path))
    return (Path(match[1]), match[2]) if match else (Path(path), None)


def read_sheets(path: Path, names: Collection[str], only: str | None = None) -> dict[str, list[Record]]:
    """By title: the records of the sheet `only`, or else of each visible sheet whose header holds one of the names."""
    raw = read_bytes(path, MAX_BYTES)
    with _faults_explained(path):
        book = _Workbook(path, raw)
        tops = {title: book.top(title) for title in book.titles(only)}
        headers = {title: header[1] for title, top in tops.items() if (header := find_header(top, names))}
        if not headers:
            raise NoHeader(str(path), [row for top in tops.values() for row in top])
        return {title: list(book.records(title, tops[title][index], index + 1)) for title, index in headers.items()}


@contextmanager
def _faults_explained(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which hold no data
            yield
    except PgraphError:
        raise
    except BadZipFile:
        raise InputError(f"{path}: not a whole .xlsx file, or one with a password. Save it again, with none.") from None
    except Exception as error:  # noqa: BLE001 - openpyxl lets every kind of error through from a damaged file
        cause = str(error.__cause__ or error)[:200]
        raise InputError(f"{path}: the workbook cannot be read ({cause}). Save it again as .xlsx or CSV.") from None


class _Workbook:
    def __init__(self, path: Path, raw: bytes) -> None:
        from openpyxl import load_workbook

        self._path = path
        with ZipFile(io.BytesIO(raw)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacked, it is over the limit of {MAX_BYTES // 10**6} MB. Save it as CSV.")
            books = [archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml")]
        # Programs that write formulas without working them out save 0 for each, and ask Excel to do the work.
        self._has_placeholders = any(map(_NOT_CALCULATED.search, books))
        # openpyxl gives either a formula or its saved value, and only both show that a value is missing.
        self._values, self._formulas = (
            load_workbook(io.BytesIO(raw), read_only=True, data_only=each, keep_links=False) for each in (True, False)
        )
        for sheet in (*self._values.worksheets, *self._formulas.worksheets):
            sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off

    def titles(self, only: str | None) -> list[str]:
        sheets = self._values.worksheets
        if only is None:
            return [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
        if named := [sheet.title for sheet in sheets if field_name(sheet.title) == field_name(only)]:
            return named
        raise InputError(f"{self._path}: there is no sheet {only!r}. It has: {', '.join(s.title for s in sheets)}.")

    def top(self, title: str) -> list[list[str]]:
        return [list(map(_text, row)) for row in islice(self._values[title].rows, LONGEST_PREAMBLE)]

    def records(self, title: str, header: list[str], number: int) -> Iterator[Record]:
        """Those below the header, which is the row of this number."""
        return records_under(Record(f"{self._path}:{title}:{number}", header), self._rows(title, header, number + 1))

    def _rows(self, title: str, header: list[str], first: int) -> Iterator[Record]:
        named = [index for index, name in enumerate(header) if name]
        width = named[-1] + 1
        both = (book[title].iter_rows(min_row=first, max_col=width) for book in (self._values, self._formulas))
        merged, spanning, count = self._merged(title), dict[int, tuple[int, str]](), 0
        for number, (values, formulas) in enumerate(zip(*both, strict=True), first):
            is_empty = not any(cell.value is not None for cell in formulas)
            if (count := count + (1 if is_empty else width)) > MAX_CELLS:
                raise InputError(f"{self._path}:{title}: over the limit of {MAX_CELLS:,} cells. Save it as CSV.")
            if is_empty:
                continue
            cells = list(map(_text, values))
            for index in named:
                self._require_value(title, values[index], formulas[index].data_type == "f")
                if (number, index) in merged:
                    spanning[index] = merged[number, index], cells[index]
                elif index in spanning and number <= spanning[index][0]:
                    cells[index] = spanning[index][1]
            yield Record(f"{self._path}:{title}:{number}", cells)

    def _merged(self, title: str) -> dict[tuple[int, int], int]:
        """The last row of each merged cell, by its first row and its column's index."""
        from openpyxl.utils import range_boundaries

        with self._values[title]._get_source() as source:  # a sheet that openpyxl streams does not list them
            ranges = [range_boundaries(each.decode()) for each in _MERGED.findall(source.read())]
        return {(top, left - 1): bottom for left, top, _, bottom in ranges}

    def _require_value(self, title: str, cell: Any, is_formula: bool) -> None:
        if cell.data_type == "e" and cell.value:
            raise InputError(f"{self._path}:{title}:{cell.coordinate}: the cell holds the error {cell.value}.")
        is_missing = cell.value is None and cell.data_type != "str"
        if is_formula and (is_missing or (self._has_placeholders and cell.value == 0)):
            raise InputError(
                f"{self._path}:{title}:{cell.coordinate}: the formula was never worked out. "
                "Open the file in a spreadsheet program, recalculate it and save it."
            )


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(cell)
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case date() | time():
            return str(value)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' if value < timedelta() else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    # Excel writes a control character, such as a carriage return, as _x000D_.
    text = re.sub(r"_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), str(value))
    return re.sub(r"\r+\n?", "\n", text).strip()


def _number(cell: Any) -> str:
    """With the 15 digits that Excel keeps, so that 0.1 + 0.2 is 0.3. The format `000` makes 7 the code 007."""
    text = str(cell.value) if isinstance(cell.value, int) else format(Decimal(f"{cell.value:.15g}"), "f")
    with suppress(IndexError):  # some programs refer to styles that they do not save
        if text.isdigit() and set(cell.number_format) == {"0"}:
            return text.zfill(len(cell.number_format))
    return text
