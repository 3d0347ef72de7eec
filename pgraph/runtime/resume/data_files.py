"""The user's source files and the files that they read, so that a resumed run can name those that have changed.

A file that the run itself writes is its state, such as a log or a ledger, and is not compared.
"""

import hashlib
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pgraph.errors import PgraphError
from pgraph.runtime.resume.file_access import Access, listening
from pgraph.runtime.resume.own_code import is_own_file
from pgraph.runtime.resume.sources import loaded_sources, source_of, with_neighbours
from pgraph.store.records import Records

_RECORD = "data_files"
_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/")
_LARGEST_READ = 2**26
"""A larger file is compared by its size and time."""


class DataFiles:
    def __init__(self, records: Records) -> None:
        self._records = records
        stored = records.get(_RECORD) or {"folder": "", "digests": {}}
        self._digests: dict[Path, str | None] = {
            (Path(name) if Path(name).exists() else Path(stored["folder"], name)).absolute(): each
            for name, each in stored["digests"].items()
        }
        """None for a file that the run writes."""
        self._unseen_writes: dict[Path, object] = {}
        """Files that a library may write with no word to Python, each as it was."""
        self._searched: set[Path] = set()
        self._started = time.time_ns()
        self._is_saved = True
        self._modules: int | None = None
        """How many were loaded at the last look. None unless files are watched."""

    def changed(self) -> list[str]:
        return [_shown(path) for path, was in self._digests.items() if was and path.is_file() and _digest(path) != was]

    def forget(self, names: list[str]) -> None:
        self._digests = {path: was for path, was in self._digests.items() if _shown(path) not in names}
        self._is_saved = False

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._modules = 0
        try:
            with listening(self._notice):
                self.save()
                yield
        finally:
            with suppress(PgraphError):  # a full disk must not hide the first cause
                self.save()

    def save(self) -> None:
        """Before anything that rests on the files is stored."""
        if self._modules not in (None, len(sys.modules)):
            self._modules = len(sys.modules)
            self._note_sources()
        for path, was in list(self._unseen_writes.items()):
            if _state(path) != was:
                del self._unseen_writes[path]
                self._written(path)
        if not self._is_saved:
            self._is_saved = True
            digests = {_shown(path): each for path, each in self._digests.copy().items()}
            self._records.set(_RECORD, {"folder": str(Path.cwd()), "digests": digests})

    def _note_sources(self) -> None:
        new = {path: source for path, source in loaded_sources() if path not in self._searched}
        self._searched.update(new)
        for path, source in (with_neighbours(new) | new).items():
            if path not in self._digests and _is_data(path):
                self._digests[path], self._is_saved = source.digest, False
            for name in source.names:
                with suppress(OSError):  # most are no paths
                    self._read(Path(name).absolute(), may_write=True)
                    self._read(path.parent / name, may_write=True)

    def _notice(self, access: Access) -> None:
        if access.kind == "write":
            self._written(access.path)
        else:
            self._read(access.path, may_write=access.kind == "database")

    def _read(self, path: Path, may_write: bool = False) -> None:
        if path not in self._digests and _is_data(path) and path.stat().st_ctime_ns <= self._started:
            self._digests[path], self._is_saved = _digest(path), False
        if may_write and self._digests.get(path):
            self._unseen_writes.setdefault(path, _state(path))

    def _written(self, path: Path) -> None:
        if self._digests.get(path):
            self._digests[path], self._is_saved = None, False


def _is_data(path: Path) -> bool:
    """Hidden files hold keys and caches."""
    is_hidden = path.name.startswith(".") or (
        str(path).startswith(f"{Path.home()}{os.sep}.") and not path.is_relative_to(Path.cwd())
    )
    is_system = str(path).startswith(_SYSTEM) and not (path.is_relative_to(Path.cwd()) or path.suffix == ".py")
    return not (is_hidden or is_system) and path.is_file() and is_own_file(str(path))


def _digest(path: Path) -> str:
    if path.suffix == ".py":
        return source_of(path).digest
    try:
        if path.stat().st_size > _LARGEST_READ:
            return str(_state(path))
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:20]
    except OSError:
        return "unreadable"


def _state(path: Path) -> list[tuple[int, int]]:
    """A database may be written in its log alone."""
    found = []
    for each in (path, path.with_name(f"{path.name}-wal")):
        with suppress(OSError):
            if (status := each.stat()).st_size:
                found.append((status.st_size, status.st_mtime_ns))
    return found


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
