"""Opening a run's database, and JSON in its columns."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from sqlite_utils import Database

from pgraph.core.text import compact_json
from pgraph.errors import InputError, PgraphError, Stopped
from pgraph.secrecy import seal, unseal
from pgraph.store.migrations import migrations

DATABASE = "run.db"
_PAIRS = "pgraph:pairs"
"""Holds an object whose keys JSON would turn into text."""
_ROOM = 8 * 2**20
"""Bytes for the replies and episodes under way."""
_PASSING = tuple(f"SQLITE_{name}" for name in ("FULL", "IOERR", "BUSY", "LOCKED", "CANTOPEN", "READONLY", "NOMEM"))


class _SealingConnection(sqlite3.Connection):
    """No statement can put a secret into the file."""

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        return super().execute(sql, _sealed(parameters))

    def executemany(self, sql: str, rows: Iterable[Any], /) -> sqlite3.Cursor:
        return super().executemany(sql, map(_sealed, rows))


def _sealed(parameters: Any) -> Any:
    if isinstance(parameters, dict):
        return dict(zip(parameters, _sealed(parameters.values()), strict=True))
    return [seal(each) if isinstance(each, str) else each for each in parameters]


def unsealed(text: str) -> str:
    try:
        return unseal(text)
    except ValueError as error:
        raise InputError(f"The run's {DATABASE} cannot be read back whole: {error}") from None


class _RunDatabase(Database):
    """Says at once what went wrong. A tool or scorer that asks a model would get the blame for SQLite's error."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        super().__init__(connection, execute_plugins=False)
        self._path = path

    def execute(self, sql: str, parameters: Any = None) -> sqlite3.Cursor:
        try:
            return super().execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            raise _explained(self._path, error) from None


@contextmanager
def open_database(folder: Path | None) -> Iterator[Database]:
    """The run's database, for its one writer, who reads back just what was written.

    With no folder, nothing outlives the process.
    """
    with ExitStack() as stack:
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(folder / ".lock", blocking=False))
        except Timeout:
            raise InputError(f"{folder}: another pgraph process is using this run folder.") from None
        except OSError as error:
            raise InputError(f"{folder}: cannot be used as a run folder: {error.strerror}.") from None
        path = folder / DATABASE if folder else Path(":memory:")
        db = stack.enter_context(_connected(path, path))
        # Before anything is paid for, and before a write can make it worse.
        if (finding := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise _explained(path, sqlite3.DatabaseError(finding.splitlines()[-1]))
        migrations.apply(db)
        db.enable_wal()
        db.execute("PRAGMA synchronous = NORMAL")
        db.conn.text_factory = lambda raw: unsealed(raw.decode(errors="replace"))
        yield db


@contextmanager
def read_database(folder: Path) -> Iterator[Database]:
    """The database of a run that exists, with its secrets left sealed. An earlier format is migrated in a copy."""
    if not (path := folder / DATABASE).is_file():
        raise InputError(f"{folder}: this is no run folder: it has no {DATABASE}.")
    address = path.absolute().as_uri()
    if not os.access(folder, os.W_OK) and not path.with_name(f"{DATABASE}-wal").exists():
        address += "?immutable=1"  # or SQLite would have to create its side files
    with _connected(address, path) as db:
        if not migrations.pending(db):
            yield db
            return
        with _connected("", path) as copy:
            db.conn.backup(copy.conn)
            migrations.apply(copy)
            yield copy


@contextmanager
def _connected(address: Path | str, path: Path) -> Iterator[Database]:
    try:
        connection = sqlite3.connect(address, uri=isinstance(address, str), factory=_SealingConnection)
        with closing(_RunDatabase(connection, path)) as db:
            _require_known_format(db, path)
            yield db
    except sqlite3.DatabaseError as error:
        raise _explained(path, error) from None


def _explained(path: Path, error: sqlite3.DatabaseError) -> PgraphError:
    if getattr(error, "sqlite_errorname", "").startswith(_PASSING):
        return Stopped(f"{path}: {error}. What was stored is kept: check the disk, then resume with the same --out.")
    return InputError(f"{path}: the database is damaged: {error}. Put back a copy of it, or give a new --out.")


def _require_known_format(db: Database, path: Path) -> None:
    if db.table_names() and migrations.migrations_table not in db.table_names():
        raise InputError(f"{path}: this database is not pgraph's.")
    applied = {migration.name for migration in migrations.applied(db)}
    if applied - {migration.name for migration in migrations.pending(Database(memory=True))}:
        raise InputError(f"{path}: a newer pgraph wrote this run. Upgrade pgraph to open it.")


def require_room(file: str) -> None:
    """Before a call that costs or changes something: on a full disk, its result would be lost."""
    if file and (disk := shutil.disk_usage(file)).free < min(_ROOM, disk.total / 2):
        raise Stopped(f"{file}: the disk is nearly full. Free some space, then resume with the same --out.")


def to_column(value: Any) -> str:
    """JSON in which lone surrogates, which SQLite refuses, are escaped, and keys keep their types."""
    return storable(compact_json(_with_text_keys(value)))


def _with_text_keys(value: Any) -> Any:
    if isinstance(value, dict):
        if _PAIRS in value or not all(isinstance(key, str) for key in value):
            return {_PAIRS: [[key, _with_text_keys(each)] for key, each in value.items()]}
        return {key: _with_text_keys(each) for key, each in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value


def _with_own_keys(found: dict[str, Any]) -> dict[Any, Any]:
    return dict(found[_PAIRS]) if _PAIRS in found else found


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def from_column(text: str) -> Any:
    try:
        return json.loads(text, object_hook=_with_own_keys if _PAIRS in text else None)
    except (ValueError, TypeError):
        raise InputError(f"The run's {DATABASE} is damaged: {str(text)[:60]!r} is not JSON.") from None
