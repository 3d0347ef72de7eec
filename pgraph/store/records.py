"""What a run has found: its episodes, graphs, rounds, and facts about the run itself."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import astuple, fields
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from sqlite_utils import Database

from pgraph.core.episode import Episode, Step
from pgraph.core.model import Usage
from pgraph.core.purpose import Purpose
from pgraph.graph.files import graph_data
from pgraph.graph.schema import Graph
from pgraph.store.database import from_column, storable, to_column
from pgraph.store.deltas import as_changes, from_changes

STARTS, RESCORED = "starts", "rescored"
"""The times at which a command took the run up, and at which a change of code voided its scores."""
_STEP_COLUMNS = ("node", "advice", "tool", "observation")
_STEP_DETAIL = [field.name for field in fields(Step) if field.name not in (*_STEP_COLUMNS, "upcoming")]
_columns_of, _detail_of = attrgetter(*_STEP_COLUMNS), attrgetter(*_STEP_DETAIL)


class Records:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.on_episode: Callable[[Episode, Purpose], Awaitable[None]] | None = None
        """Whoever stores a new episode then tells this of it."""

    def get(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM run WHERE key = ?", [key]).fetchone()
        return from_column(row[0]) if row else None

    def set(self, key: str, value: Any) -> None:
        self._db.execute("REPLACE INTO run VALUES (?, ?)", [key, to_column(value)])

    def note_time(self, key: str) -> None:
        self.set(key, [*(self.get(key) or ()), datetime.now(UTC).isoformat()])

    def times(self, key: str) -> list[datetime]:
        """Oldest first. Runs of 0.2.0 and before noted none."""
        return list(map(datetime.fromisoformat, self.get(key) or ()))

    def episode(self, task: str, repeat: int, agent: str) -> Episode | None:
        row = self._db.execute(
            "SELECT id, input, given, status, answer, score, feedback, usage, cause, measures, seconds, observed"
            " FROM episodes WHERE task = ? AND repeat = ? AND agent = ?",
            [storable(task), repeat, agent],
        ).fetchone()
        if not row:
            return None
        number, text, given, status, answer, score, feedback, usage, cause, measures, seconds, observed = row
        rows = self._db.execute(
            "SELECT node, advice, tool, observation, detail FROM steps WHERE episode = ? ORDER BY position",
            [number],
        )
        steps = _steps(rows)
        spent = {role: Usage(*counts) for role, counts in from_column(usage).items()}
        ending = (status, answer, score, feedback, spent, cause, from_column(measures), seconds)
        episode = Episode(task, text, from_column(given), {}, steps, *ending, observed=from_column(observed))
        episode.recount()
        return episode

    def episodes(self) -> Iterator[tuple[str, Episode]]:
        """Each with its purpose, oldest first."""
        for *key, purpose in self._db.execute(
            "SELECT task, repeat, agent, purpose FROM episodes ORDER BY id"
        ).fetchall():
            if episode := self.episode(*key):
                yield purpose, episode

    def add_episode(self, episode: Episode, repeat: int, agent: str, purpose: Purpose) -> None:
        usage = to_column({role: astuple(usage) for role, usage in episode.usage.items()})
        row = [
            *(episode.task_id, repeat, agent, purpose.label, episode.input, to_column(episode.given)),
            *(episode.status, episode.answer, episode.score, episode.feedback, usage, episode.cause),
            *(purpose.phase, purpose.method, purpose.graph, purpose.mode, purpose.round, to_column(episode.measures)),
            *(episode.seconds, to_column(episode.observed)),
        ]
        with self._db.atomic():
            number = self._db.execute(f"INSERT INTO episodes VALUES (NULL{',?' * len(row)})", _safe(row)).lastrowid
            self._db.conn.executemany(
                "INSERT INTO steps VALUES (?,?,?,?,?,?,?)",
                (_safe([number, position, *row]) for position, row in enumerate(_step_rows(episode.steps))),
            )

    def forget_scores(self) -> None:
        """Drop all that a scorer decided. The journal stays, so episodes are rebuilt without a paid call."""
        with self._db.atomic():
            for table in ("steps", "episodes", "rounds", "ledger"):
                self._db.table(table).delete_where()
            self._db.execute("DELETE FROM run WHERE key = 'result'")

    def forget_phase(self, phase: str, agent: str | None = None) -> None:
        """The episodes of every agent, or of this one."""
        chosen, values = "FROM episodes WHERE phase = ? AND agent = coalesce(?, agent)", [phase, agent]
        with self._db.atomic():
            self._db.execute(f"DELETE FROM steps WHERE episode IN (SELECT id {chosen})", values)
            self._db.execute(f"DELETE {chosen}", values)

    def graph(self, digest: str) -> Graph:
        return Graph.model_validate(from_column(self._db.table("graphs").get(digest)["graph"]))

    def add_graph(self, graph: Graph) -> None:
        self._db.execute("INSERT OR IGNORE INTO graphs VALUES (?, ?)", [graph.digest, to_column(graph_data(graph))])

    def rounds(self) -> list[dict[str, Any]]:
        return [from_column(detail) for (detail,) in self._db.execute("SELECT detail FROM rounds ORDER BY number")]

    def add_round(self, detail: dict[str, Any]) -> None:
        row = [detail["number"], detail["decision"], to_column(detail)]
        self._db.execute("REPLACE INTO rounds VALUES (?,?,?)", row)

    def look_at_test(self, subject: str) -> None:
        """Scoring the same subject again replays what is stored, and is no new look."""
        self._db.execute("INSERT OR IGNORE INTO test_looks (subject) VALUES (?)", [subject])

    def test_subjects(self) -> list[str]:
        return [subject for (subject,) in self._db.execute("SELECT subject FROM test_looks")]

    @property
    def test_looks(self) -> int:
        return self._db.table("test_looks").count


def _step_rows(steps: list[Step]) -> Iterator[list[Any]]:
    for step, (whole, changes) in zip(steps, as_changes(step.computed for step in steps), strict=True):
        detail = dict(zip(_STEP_DETAIL, _detail_of(step), strict=True)) | {"computed": whole, "changes": changes}
        yield [*_columns_of(step), to_column({name: value for name, value in detail.items() if value})]


def _steps(rows: Iterable[tuple[Any, ...]]) -> list[Step]:
    found = [dict(zip(_STEP_COLUMNS, row, strict=False)) | from_column(row[-1]) for row in rows]
    computed = from_changes([(each.get("computed", {}), each.pop("changes", {})) for each in found])
    return [Step(**each | {"computed": values}) for each, values in zip(found, computed, strict=True)]


def _safe(row: list[Any]) -> list[Any]:
    return [storable(value) if isinstance(value, str) else value for value in row]
