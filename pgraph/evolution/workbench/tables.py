"""The workbench's own database. Only training tasks ever enter it, so no query can reach another."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from pgraph.secrecy import hide

FILE = "workbench.db"
LONGEST_ANSWER = 16_000
QUERY_SECONDS = 5.0
_LONGEST_VALUE = 2_000_000

_SCHEMA = """
CREATE TABLE IF NOT EXISTS inputs (task TEXT PRIMARY KEY, kind, input, given);
CREATE TABLE IF NOT EXISTS graphs (graph TEXT PRIMARY KEY, round, text, digest UNIQUE);
CREATE TABLE IF NOT EXISTS all_tasks (
    graph, task, input, score, status, steps, tokens, answer, feedback, cause, facts, measures,
    PRIMARY KEY (graph, task)
);
CREATE TABLE IF NOT EXISTS all_steps (
    graph, task, step, node, edges, tool, arguments, result, failed, auto, advice, said, computed, faults,
    PRIMARY KEY (graph, task, step)
);
CREATE TABLE IF NOT EXISTS _state (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS _served (
    conversation, call, tool, arguments, answer, refused, bytes, UNIQUE (conversation, call)
);
"""
_VIEWS = """
CREATE TEMP VIEW tasks AS SELECT i.task, kind, coalesce(t.input, i.input) AS input, given, score, status, steps, tokens,
    answer, feedback, cause, facts, measures
    FROM inputs i LEFT JOIN all_tasks t ON t.task = i.task AND graph = '{graph}';
CREATE TEMP VIEW steps AS SELECT task, step, node, edges, tool, arguments, result, failed, auto, advice, said, computed,
    faults FROM all_steps WHERE graph = '{graph}';
SELECT * FROM json_each('[]'), json_tree('[]');  -- their first use writes the schema, which a query may not
"""
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


class Mistake(Exception):
    """The refiner asked for what cannot be done. It is told why, and the conversation goes on."""


class Volume(NamedTuple):
    """In bytes."""

    served: int
    written: int


class Tables:
    def __init__(self, run: Path) -> None:
        self._path = run / FILE

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as db, db:
            db.executescript(f"PRAGMA synchronous = OFF; {_SCHEMA}")
            yield db

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._connected() as db:
            return db.execute(sql, list(map(_cell, values))).fetchall()

    def insert(self, **tables: Iterable[Sequence[Any]]) -> None:
        """All or nothing. A row that is there already stays."""
        with self._connected() as db:
            for table, rows in tables.items():
                marks = ",".join("?" * len(db.execute(f"PRAGMA table_info({table})").fetchall()))
                cells = ([_cell(each) for each in hide(list(row))] for row in rows)
                db.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", cells)

    def get(self, key: str) -> Any:
        found = self.rows("SELECT value FROM _state WHERE key = ?", key)
        return json.loads(found[0][0]) if found else None

    def set(self, **values: Any) -> None:
        with self._connected() as db:
            db.executemany("REPLACE INTO _state VALUES (?,?)", [(k, json.dumps(hide(v))) for k, v in values.items()])

    def forget_episodes(self) -> None:
        with self._connected() as db:
            for table in ("inputs", "graphs", "all_tasks", "all_steps"):
                db.execute(f"DELETE FROM {table}")

    def name_of(self, digest: str) -> str | None:
        return next((name for (name,) in self.rows("SELECT graph FROM graphs WHERE digest = ?", digest)), None)

    def digest_of(self, name: str) -> str:
        known = dict(self.rows("SELECT graph, digest FROM graphs"))
        if name not in known:
            raise Mistake(f"There is no graph {name!r}. There are {', '.join(known)}.")
        return str(known[name])

    def log(
        self, conversation: str, call: str | None, tool: str, arguments: Any, answer: str, refused: bool = False
    ) -> None:
        size = len(answer.encode(errors="replace"))
        self.insert(_served=[(conversation, call, tool, arguments, answer, refused, size)])

    def logged(self, conversation: str, call: str) -> tuple[str, bool] | None:
        """The answer, and whether it was a refusal."""
        found = self.rows("SELECT answer, refused FROM _served WHERE conversation = ? AND call = ?", conversation, call)
        return (found[0][0], bool(found[0][1])) if found else None

    def traffic(self, conversation: str | None = None) -> Volume:
        """Of one conversation, or of the run."""
        if not self._path.exists():
            return Volume(0, 0)
        sums = "SELECT total(bytes), total(length(arguments)) FROM _served"
        [totals] = self.rows(f"{sums} WHERE conversation = coalesce(?, conversation)", conversation)
        return Volume(*map(int, totals))

    def query(self, sql: str, graph: str) -> str:
        """The rows as lines. `tasks` and `steps` are those of this graph."""
        self.digest_of(graph)
        deadline = time.monotonic() + QUERY_SECONDS
        with closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", uri=True, timeout=60)) as db:
            db.executescript(_VIEWS.format(graph=graph))
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
            db.set_authorizer(_only_reads)
            db.set_progress_handler(lambda: time.monotonic() > deadline, 100)
            try:
                return _lines(db.execute(sql))
            except (sqlite3.Error, UnicodeError) as error:
                raise Mistake(f"The query is refused: {_cause(error)}.") from None


def _only_reads(action: int, table: str | None, *_: str | None) -> int:
    is_allowed = action in _ALLOWED or (action == sqlite3.SQLITE_READ and not str(table).startswith("_"))
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _cause(error: Exception) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_INTERRUPT":
        return f"it ran for more than {QUERY_SECONDS:g} s"
    if name == "SQLITE_AUTH" or "cannot modify" in str(error):
        return "only a SELECT from the listed tables is allowed"
    return str(error).rstrip(".")


def _lines(cursor: sqlite3.Cursor) -> str:
    lines, size = ["|".join(column[0] for column in cursor.description or ())], 0
    for row in cursor:
        lines.append("|".join(map(_shown, row)))
        if (size := size + len(lines[-1]) + 1) > LONGEST_ANSWER:
            raise Mistake(
                f"The query is refused: its answer passes {LONGEST_ANSWER:,} characters at row {len(lines) - 1}. "
                "Count or group, or use LIMIT or substr()."
            )
    return "\n".join(lines if lines[1:] else ["No rows."])


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    return "" if value is None else str(value).replace("\n", "\\n")


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list | tuple):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
