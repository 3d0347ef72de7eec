"""A circuit breaker in a SQLite file that any number of runs and processes share."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt

from pgraph.documents.schema import Schema
from pgraph.errors import InputError


class BreakerRules(Schema):
    failure_rate: float = Field(0.2, ge=0, lt=1)
    """The breaker opens when more than this share of recent runs have failed."""
    least_runs: PositiveInt = 10
    """It does not open on fewer runs."""
    window: PositiveFloat = 300
    """The seconds for which a run counts as recent."""
    cooldown: PositiveFloat = 60
    """While it is open, one run in this many seconds is a trial, whose success closes it."""


@dataclass(frozen=True)
class Breaker:
    """While it is open, one run in each cooldown is a trial. So a trial that never reports cannot hold it open."""

    path: Path
    rules: BreakerRules
    clock: Callable[[], float] = time.time

    def admits(self, run: str) -> bool:
        with self._transaction() as db:
            if not (opened := db.execute("SELECT since FROM breaker_open").fetchone()):
                return True
            if 0 <= self.clock() - opened[0] < self.rules.cooldown:
                return False
            db.execute("UPDATE breaker_open SET since = ?, trial = ?", [self.clock(), run])
            return True

    def report(self, run: str, failed: bool) -> None:
        """For a run that it admitted."""
        now, rules = self.clock(), self.rules
        with self._transaction() as db:
            if opened := db.execute("SELECT trial FROM breaker_open").fetchone():
                if opened[0] == run and not failed:
                    db.execute("DELETE FROM breaker_open")
                return
            db.execute("DELETE FROM breaker_runs WHERE at < ?", [now - rules.window])
            db.execute("REPLACE INTO breaker_runs VALUES (?,?,?)", [run, now, failed])
            runs, rate = db.execute("SELECT count(*), avg(failed) FROM breaker_runs").fetchone()
            if runs >= rules.least_runs and rate > rules.failure_rate:
                db.execute("INSERT INTO breaker_open VALUES (?, NULL)", [now])
                db.execute("DELETE FROM breaker_runs")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
                db.execute("BEGIN IMMEDIATE")
                if db.execute("SELECT 1 FROM sqlite_master WHERE tbl_name NOT LIKE 'breaker%'").fetchone():
                    raise sqlite3.Error("it is the database of something else")
                db.execute("CREATE TABLE IF NOT EXISTS breaker_open (since REAL NOT NULL, trial TEXT)")
                db.execute("CREATE TABLE IF NOT EXISTS breaker_runs (run TEXT PRIMARY KEY, at REAL, failed INTEGER)")
                yield db
        except (sqlite3.Error, OSError) as error:
            raise InputError(f"{self.path}: cannot be used as a circuit breaker: {error}.") from None
