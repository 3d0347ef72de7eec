"""A domain's folder: the SOP, the tools, and a table with a case in each row."""

import io
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from pgraph.core.text import digest
from pgraph.core.tools.tool import ToolSpec
from pgraph.documents.files import as_prose, read_bytes, read_text
from pgraph.documents.parser import read_document
from pgraph.envs.bundled.sop_bench.cells import plain
from pgraph.envs.bundled.sop_bench.source import SOP
from pgraph.envs.bundled.sop_bench.tools import Manager, read_manager, read_specs, text_parameters, with_results
from pgraph.errors import InputError

_METADATA, _SPECS, _CODE = "metadata.json", "toolspecs.json", "tools.py"
_TABLES = ("test_set.csv", "test_set_with_outputs.csv", "data.csv")
"""In the order in which the benchmark's loader looks, and then the name that its manual gives."""
_PUBLISHED_INPUTS = "test_set_without_outputs.csv"
"""Where the metadata names no inputs, its columns are they. The others hold what the tools should find."""
_USUAL_OUTPUTS = ("expected_output", "final_decision")
_REPEAT = re.compile(r"\.\d+$")
"""What pandas adds to a name that the header has twice."""


class Metadata(BaseModel):
    input_columns: list[str] = []
    output_columns: list[str] = []


class Domain(NamedTuple):
    sop: str
    manager: Manager
    specs: list[ToolSpec]
    inputs: list[str]
    outputs: list[str]
    rows: list[dict[str, Any]]
    """Every column, as data."""
    answers: list[dict[str, str]]
    """The output columns, as written."""


def version_of(folder: Path) -> str:
    """A digest of the domain's files. A run knows its tools by it, so an edit is noticed when the run is resumed."""
    files = [folder / name for name in (SOP, _METADATA, _SPECS, _CODE, *_TABLES)]
    return digest({path.name: read_bytes(path).hex() for path in files if path.is_file()})


@cache
def read_domain(folder: Path, version: str) -> Domain:
    """It is read once for each version."""
    table = next((folder / name for name in _TABLES if (folder / name).is_file()), None)
    if table is None:
        raise InputError(f"{folder}: there is no table of cases. Its name is one of {', '.join(_TABLES)}.")
    written = _read_table(table, dtype=str, keep_default_na=False)
    inputs, outputs = _columns(folder / _METADATA, table, written[0])
    specs, manager = read_specs(folder / _SPECS), read_manager(folder / _CODE)
    # An account number is text if a tool takes it so, and then keeps its leading zeros.
    texts = dict.fromkeys(text_parameters(specs), str)
    rows, answers = [], []
    for cells, typed in zip(written, _read_table(table, dtype=texts), strict=True):
        if any(map(str.strip, cells.values())):
            rows.append(plain(typed) | {name: typed[name] for name in texts if isinstance(typed.get(name), str)})
            answers.append({name: cells[name] for name in outputs})
    return Domain(_read_sop(folder / SOP), manager, with_results(specs, manager, rows), inputs, outputs, rows, answers)


def _read_sop(path: Path) -> str:
    try:
        text = read_text(path)
    except InputError:
        text = read_bytes(path).decode("latin-1")  # as the benchmark's loader does
    return as_prose(text, path).strip()


def _read_table(path: Path, **options: Any) -> list[dict[str, Any]]:
    """With pandas, so that a cell has the type that it has for the benchmark's loader and tools."""
    import pandas

    try:
        frame = pandas.read_csv(io.StringIO(read_text(path)), **options)
    except ValueError as error:
        raise InputError(f"{path}: not valid CSV: {str(error).strip()}.") from None
    if not isinstance(frame.index, pandas.RangeIndex):  # pandas has then moved every cell to another column
        raise InputError(f"{path}:2: more cells than columns.")
    rows: list[dict[str, Any]] = frame.to_dict("records")
    if not rows:
        raise InputError(f"{path}: there are no rows.")
    return rows


def _columns(path: Path, table: Path, columns: Collection[str]) -> tuple[list[str], list[str]]:
    """The inputs and the outputs. An output is never an input, whatever the metadata says."""
    metadata = read_document(path).parse(Metadata) if path.exists() else Metadata()
    outputs = metadata.output_columns or [name for name in _USUAL_OUTPUTS if name in columns][:1]
    if not outputs:
        raise InputError(f"{path}: `output_columns` must say which columns of {table.name} hold the answer.")
    if absent := [name for name in outputs if name not in columns]:
        raise InputError(f"{table}:1: there is no column {absent[0]!r}, which {path.name} names as an output.")
    named = [name for name in columns if not name.startswith("Unnamed: ")]  # pandas' word for a blank header
    others = [name for name in named if _REPEAT.sub("", name) not in (*_USUAL_OUTPUTS, *outputs)]
    published = path.with_name(_PUBLISHED_INPUTS)
    if not metadata.input_columns and published.is_file():
        others = [name for name in _read_table(published, nrows=1)[0] if name in others]
    wanted = metadata.input_columns or others
    if not (inputs := [name for name in named if name in wanted and name not in outputs]):
        raise InputError(f"{table}:1: no column is an input. See `input_columns` in {path.name}.")
    return inputs, outputs
