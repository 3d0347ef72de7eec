"""A run's score: in its own record, or in a second file that names the run by an id."""

from pathlib import Path
from typing import Any

from pgraph.core.text import clip
from pgraph.documents.files import file_ending, read_text
from pgraph.documents.parser import parse_json, read_json_lines
from pgraph.documents.schema import field_name
from pgraph.documents.tables import CSV_ENDINGS, NoHeader, read_csv
from pgraph.documents.workbooks import WORKBOOK_ENDINGS, file_and_sheet, read_sheets
from pgraph.errors import InputError
from pgraph.formats.logs.fields import MAX_BYTES, RUNS, TASKS, Record, first, id_text

_SCORES = ("score", "reward", "scores", "success", "passed", "correct", "resolved")
_NESTED_SCORES = ("reward_info.reward", "verifier_result.rewards", "info.resolved")
_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
"""Inspect's letters mean correct, partial, incorrect and no answer."""


def score_in(record: Record, score_field: str | None) -> float | None:
    """Raises ValueError for what is no score."""
    fields = record if score_field else {field_name(key): value for key, value in record.items()}
    for field in [score_field] if score_field else (*_SCORES, *_NESTED_SCORES):
        if (value := first(fields, field)) not in (None, {}):
            return _number(value, field)
    return None


def no_score(score_field: str | None) -> str:
    if score_field:
        return f"has no score at {score_field!r}"
    return f"has no score under one of the names {', '.join(_SCORES)}. Name its field with --score"


def _number(value: Any, field: str) -> float:
    while isinstance(value, dict) and value:
        key = "value" if "value" in value else next(iter(value))
        if key != "value" and len(value) > 1:
            raise ValueError(f"it has several scores ({', '.join(value)}). Choose one, as in --score {field}.{key}")
        value, field = value[key], f"{field}.{key}"
    try:
        number = float(_GRADES.get(str(value).strip().lower(), value))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"the score {clip(repr(value), 60)} is no number") from None
    if not 0 <= number <= 1:
        raise ValueError(f"the score {clip(repr(value), 60)} is not from 0 to 1")
    return number


class ScoreFile:
    """A table or a list of records, a mapping from ids to scores, or SWE-bench's report."""

    def __init__(self, path: Path, score_field: str | None = None) -> None:
        self.path, self._sheet = file_and_sheet(path)
        self._column: str | None = None
        """Where its records have their id. A mapping does not say which of a run's ids it goes by."""
        self._lists_only_successes = False
        self._found: dict[str, Record] = {}
        for place, name, row in self._rows():
            try:
                if (score := score_in(row, score_field)) is None:
                    raise ValueError(f"{name!r} {no_score(score_field)}")
                task = first(_tidy(row), *TASKS[:-1])
                if self._found.setdefault(name, {"score": score, "task": task})["score"] != score:
                    raise ValueError(f"{name!r} has two different scores. Give each run its own `run_id`")
            except ValueError as error:
                raise InputError(f"{place}: {error}.") from None

    def of(self, run: Record) -> Record | None:
        """The run's `score` and `task`. Raises ValueError if its ids lead to different scores."""
        found = [self._found[name] for name in self.ids(run) if name in self._found]
        if len({each["score"] for each in found}) > 1:
            raise ValueError(f"its ids have different scores in {self.path}. Save that as a table, with one id's name")
        return found[0] if found else {"score": 0.0, "task": None} if self._lists_only_successes else None

    def ids(self, run: Record) -> list[str]:
        names = [self._column] if self._column and run.get(self._column) is not None else RUNS
        return list(dict.fromkeys(id_text(run[name]) for name in names if run.get(name) is not None))

    def _rows(self) -> list[tuple[str, str, Record]]:
        path, ending = self.path, file_ending(self.path)
        if ending in (*CSV_ENDINGS, *WORKBOOK_ENDINGS):
            return self._keyed(_table(path, self._sheet))
        if ending in (".jsonl", ".ndjson"):
            return self._keyed(list(read_json_lines(path, MAX_BYTES)))
        data = parse_json(read_text(path, MAX_BYTES), path)
        if not isinstance(data, dict):
            rows = data if isinstance(data, list) else [data]
            return self._keyed([(f"{path}: record {number}", row) for number, row in enumerate(rows, 1)])
        if isinstance(resolved := first(data, "resolved_ids", "resolved"), list):
            tried = first(data, "submitted_ids", "generated")
            self._lists_only_successes = not isinstance(tried, list)
            data = dict.fromkeys(map(str, tried if isinstance(tried, list) else ()), 0)
            data |= dict.fromkeys(map(str, resolved), 1)
        return [(str(path), name, row if isinstance(row, dict) else {"score": row}) for name, row in data.items()]

    def _keyed(self, rows: list[tuple[str, Any]]) -> list[tuple[str, str, Record]]:
        keyed = []
        for place, row in rows:
            fields = _tidy(row) if isinstance(row, dict) else {}
            self._column = self._column or next((name for name in RUNS if name in fields), None)
            if not self._column or fields.get(self._column) is None:
                raise InputError(f"{place}: a score needs its run's id, under {self._column or ', '.join(RUNS)}.")
            keyed.append((place, id_text(fields[self._column]), row))
        return keyed


def _tidy(row: Record) -> Record:
    return {field_name(key): value for key, value in row.items()}


def _table(path: Path, sheet: str | None) -> list[tuple[str, Any]]:
    try:
        if file_ending(path) in CSV_ENDINGS:
            rows = list(read_csv(path, MAX_BYTES, RUNS, as_typed=RUNS))
        else:
            rows = [row for rows in read_sheets(path, RUNS, sheet).values() for row in rows]
    except NoHeader as error:
        raise InputError(f"{error.place}: a score needs its run's id, under {', '.join(RUNS)}.") from None
    return [(place, {name: cell for name, cell in row.items() if cell}) for place, row in rows]
