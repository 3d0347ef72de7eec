"""A run's database as it stood at one moment, even while the run goes on writing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from pgraph.core.episode import Episode
from pgraph.core.model import Usage
from pgraph.graph.schema import Graph
from pgraph.store.database import read_database, storable
from pgraph.store.journal import Journal
from pgraph.store.records import Records


class Stage(NamedTuple):
    """The episodes that one purpose was the first to need, with one graph."""

    name: str
    episodes: int
    score: float
    phase: str
    round: int | None
    method: str
    graph: str
    agent: str
    """The key of one of them."""


class EpisodeRow(NamedTuple):
    id: int
    task: str
    repeat: int
    agent: str
    stage: str
    phase: str
    round: int | None
    method: str
    graph: str
    mode: str


class Selection(NamedTuple):
    """Episodes must match all that is given."""

    id: int | None = None
    task: str | None = None
    stage: str | None = None
    """The start of a stage's name."""
    round: int | None = None


class Snapshot:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.records = Records(db)

    def usage(self) -> dict[str, Usage]:
        """By role, of the calls that ended."""
        return Journal(self._db).usage(ended=True)

    def unsettled(self) -> Usage:
        """The calls that began and never ended, at the most that they can have cost."""
        return sum(Journal(self._db).usage(ended=False).values(), Usage())

    def solver(self) -> str:
        """The model's name, once it has been called."""
        row = self._db.execute("SELECT model FROM calls WHERE role = 'solver' LIMIT 1").fetchone()
        return row[0] if row else ""

    def graphs(self) -> dict[str, Graph]:
        """By digest, the starting graph first."""
        rows = self._db.execute("SELECT digest FROM graphs ORDER BY rowid").fetchall()
        return {digest: self.records.graph(digest) for (digest,) in rows}

    def stages(self) -> list[Stage]:
        rows = self._db.execute(
            "SELECT purpose, count(*), coalesce(avg(score) FILTER (WHERE status != 'spoiled'), 0),"
            " phase, round, method, graph, agent FROM episodes"
            " GROUP BY purpose, graph, CASE WHEN phase IN ('test', 'validation') THEN agent END ORDER BY min(id)"
        )
        return [Stage(*row) for row in rows]

    def episodes(self, wanted: Selection) -> Iterator[tuple[EpisodeRow, Episode]]:
        rows = self._db.execute(
            "SELECT id, task, repeat, agent, purpose, phase, round, method, graph, mode FROM episodes"
            " WHERE (:id IS NULL OR id = :id) AND (:task IS NULL OR task = :task)"
            " AND (:stage IS NULL OR instr(purpose, :stage) = 1) AND (:round IS NULL OR round = :round) ORDER BY id",
            # As text, since no id is too large for that. The column turns it back into a number.
            {name: None if value is None else storable(str(value)) for name, value in wanted._asdict().items()},
        )
        for entry in map(EpisodeRow._make, rows):
            if episode := self.records.episode(entry.task, entry.repeat, entry.agent):
                yield entry, episode


@contextmanager
def snapshot(folder: Path) -> Iterator[Snapshot]:
    """Takes no lock that a writer needs."""
    with read_database(folder) as db:
        db.execute("BEGIN")
        yield Snapshot(db)
