"""What a piece of work would cost by itself: each request that it made, once, whether paid for or replayed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple

from sqlite_utils import Database

from pgraph.core.model import Usage


class Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._account = ""
        self._round = 1
        """A request is entered under the round that first made it."""

    @contextmanager
    def account(self, name: str) -> Iterator[None]:
        """Every request of the run is charged to it meanwhile. Outside an account, none is entered."""
        self._account, self._round = name, 1
        try:
            yield
        finally:
            self._account = ""

    def charge(self, key: str | None, usage: Usage) -> None:
        """Calls with no key cannot be replayed, so each of them counts."""
        if self._account:
            row = [self._account, key, self._round, *astuple(usage)]
            self._db.execute("INSERT OR IGNORE INTO ledger VALUES (?,?,?,?,?,?,?)", row)

    def end_round(self) -> Usage:
        """The open account's usage so far. A resumed run's ledger may hold later rounds, which are left out."""
        used = self.usage(self._account, through=self._round)
        self._round += 1
        return used

    def usage(self, account: str, through: int | None = None) -> Usage:
        """Of all rounds, or up to and including this one."""
        calls, sent, received, usd = self._db.execute(
            "SELECT total(calls), total(input_tokens), total(output_tokens), total(usd) FROM ledger"
            " WHERE account = :account AND (:through IS NULL OR round <= :through)",
            {"account": account, "through": through},
        ).fetchone()
        return Usage(int(calls), int(sent), int(received), usd)
