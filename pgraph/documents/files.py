"""Reading and writing users' files: within a size limit, through gzip, and never by halves."""

import errno
import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from pgraph.errors import InputError, Stopped
from pgraph.secrecy import SEAL_START, seal, unseal

MAX_BYTES = 20_000_000


def file_ending(path: Path) -> str:
    """In lower case and without any `.gz`: `.csv` for `Tasks.CSV.gz`."""
    return Path(unpacked_name(path)).suffix.lower()


def unpacked_name(path: Path) -> str:
    return path.stem if _is_gzip(path) else path.name


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    with _opened(path, limit) as file:
        raw = file.read(limit + 1)
    _require_size(path, len(raw), limit)  # a pipe tells no size beforehand
    return _unsealed(raw, path)


def _unsealed(raw: bytes, path: Path) -> bytes:
    if SEAL_START.encode() not in raw:
        return raw
    try:
        return unseal(raw.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return _decoded(read_bytes(path, limit), path)


def as_prose(text: str, path: Path) -> str:
    """The file's text with plain line ends, if it has anything to read."""
    if not text.strip():
        raise InputError(f"{path}: the file is empty.")
    if "\0" in text:
        raise InputError(f"{path}: this is not text in UTF-8. Save the file as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path, limit: int = MAX_BYTES) -> Iterator[str]:
    with _opened(path, limit) as file:
        for number, raw in enumerate((line for chunk in file for line in chunk.splitlines()), 1):
            yield _decoded(raw, path, number)


@contextmanager
def _opened(path: Path, limit: int) -> Iterator[BufferedIOBase]:
    """A file that ends in `.gz` is unpacked, and the limit holds for what comes out."""
    try:
        with gzip.open(path) if _is_gzip(path) else path.open("rb") as file:
            _require_size(path, path.stat().st_size, limit)
            if _is_gzip(path):
                _require_size(path, file.seek(limit + 1), limit)  # measures it without holding it
                file.seek(0)
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file: {error}.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from None


def _require_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{path}: the file is larger than the limit of {limit // 1_000_000:,} MB.")


def _decoded(raw: bytes, path: Path, first_line: int = 1) -> str:
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        raise InputError(f"{path}:{line}: the text is not UTF-8. Save the file as UTF-8.") from None


def write_text(path: Path, text: str) -> None:
    write_bytes(path, [encoded(text)])


def encoded(text: str) -> bytes:
    """Text as a file gets it."""
    return seal(text).encode(errors="backslashreplace")


def write_bytes(path: Path, pieces: Iterable[bytes]) -> Path:
    """Write through a temporary file, so that a crash never leaves half of one."""
    partial = path.parent / f".{path.name}.partial"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as raw, gzip.GzipFile("", "wb", fileobj=raw) if _is_gzip(path) else raw as file:
            file.writelines(pieces)
        return partial.replace(path)
    except OSError as error:
        kind = Stopped if error.errno in (errno.ENOSPC, errno.EDQUOT) else InputError
        raise kind(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def well_formed(text: str) -> str:
    """JSON can hold half of an emoji, as when a text was cut short. UTF-8 and pydantic cannot."""
    return text.encode(errors="replace").decode()
