"""Requests and replies as numbered files in a run folder, and the requests that wait there for a reply."""

import json
import re
from itertools import count
from pathlib import Path
from typing import NamedTuple

from pgraph.documents.files import read_bytes, write_text
from pgraph.errors import InputError

FOLDER = "replies"
_HEADING = re.compile(r"<!-- pgraph request ([a-z]+-\d+), digest (\w+) -->\n")


class ReplyFiles(NamedTuple):
    """One request and its reply, such as `refiner-001-request.md` and `refiner-001-reply.md`."""

    folder: Path
    id: str
    digest: str = ""

    @property
    def request(self) -> Path:
        return self.folder / f"{self.id}-request.md"

    @property
    def reply(self) -> Path:
        return self.folder / f"{self.id}-reply.md"

    @property
    def number(self) -> int:
        return int(self.id.rpartition("-")[2])

    def write_request(self, text: str, path: Path | None = None) -> None:
        write_text(path or self.request, f"<!-- pgraph request {self.id}, digest {self.digest} -->\n\n{text}")


def exchanges_in(folder: Path, role: str) -> list[ReplyFiles]:
    """In the order in which they were asked. A recording may hold the replies alone."""
    name = re.compile(rf"({role}-\d+)-(request|reply)\.md")
    ids = {match[1] for path in folder.glob("*.md") if (match := name.fullmatch(path.name))}
    found = [_headed(folder / f"{id}-request.md", folder) or ReplyFiles(folder, id) for id in ids]
    return sorted(found, key=lambda exchange: exchange.number)


def waiting_in(run: Path) -> dict[Path, ReplyFiles]:
    """The requests that wait for a reply, by the file that shows each."""
    found = [(exchange, path) for path in run.glob("request*.md") if (exchange := _headed(path, run / FOLDER))]
    return {path: exchange for exchange, path in sorted(found)}


def free_request_file(run: Path) -> Path:
    paths = (run / ("request.md" if number == 1 else f"request-{number}.md") for number in count(1))
    return next(path for path in paths if not path.exists())


def read_reply(path: Path) -> str:
    text = _read(path)
    if not text.strip():
        raise InputError(f"{path}: the file is empty. It should hold the reply.")
    if _HEADING.match(text):
        raise InputError(f"{path}: this is a request. Give the file that holds the reply to it.")
    return text


def decoded(raw: bytes) -> str:
    """UTF-8, or the UTF-16 that PowerShell writes, with line ends of any kind."""
    return re.sub(r"\r\n?", "\n", raw.decode(json.detect_encoding(raw)))


def _read(path: Path) -> str:
    try:
        return decoded(read_bytes(path))
    except UnicodeDecodeError:
        raise InputError(f"{path}: the text is neither UTF-8 nor UTF-16. Save the file as UTF-8.") from None


def _headed(path: Path, folder: Path) -> ReplyFiles | None:
    match = _HEADING.match(_read(path)) if path.is_file() else None
    return ReplyFiles(folder, *match.groups()) if match else None
