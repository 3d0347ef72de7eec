"""The folder in which a program or a person works. Nothing in it leads to the run, whose tasks it must not see."""

import asyncio
import json
import secrets
import shlex
import shutil
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pgraph.documents.files import read_text, write_text
from pgraph.errors import InputError, PgraphError
from pgraph.evolution.workbench.library import Answer, Archive
from pgraph.models.text.workplace import workplace_of

REQUEST, NOTES = "request.md", "notes.md"
_MAIL = ".mail"
_PAUSE = 0.02


class WorkFolder:
    def __init__(self, path: Path) -> None:
        self.path, self._mail = path, path / _MAIL
        self._link = path.parent.with_name("workbench-runs") / path.name

    @classmethod
    def of(cls, run: Path) -> "WorkFolder":
        return cls(workplace_of(run))

    @classmethod
    def here(cls) -> "WorkFolder":
        if not (folder := cls(Path.cwd()))._link.is_file():
            raise InputError(f"This is no workbench. Give this command in the folder that holds a refiner's {REQUEST}.")
        return folder

    @property
    def run(self) -> Path:
        return Path(read_text(self._link))

    def lay_out(self, run: Path, conversation: str, files: dict[str, str]) -> None:
        """What was edited in this conversation stays, when a run is started again before it is over."""
        marker = self._mail / conversation
        if not marker.exists():
            self.remove()
            for name, text in files.items():
                write_text(self.path / name, text)
            write_text(marker, "")
        write_text(self._link, str(run.absolute()))
        package = shlex.quote(str(Path(__file__).parents[3]))
        start = (
            f'PYTHONPATH={package}${{PYTHONPATH:+:$PYTHONPATH}} exec {shlex.quote(sys.executable)} -P -m pgraph "$@"'
        )
        write_text(self.path / "pgraph", f'#!/bin/sh\ncd "$(dirname "$0")" && {start}\n')
        (self.path / "pgraph").chmod(0o700)
        self.path.chmod(0o700)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._link.unlink(missing_ok=True)

    def read(self, name: str) -> str:
        return read_text(self.path / name) if (self.path / name).exists() else ""

    def turn(self) -> FileLock:
        """Commands that are given at once take turns."""
        return FileLock(self._mail / "turn")

    @asynccontextmanager
    async def attended(self, library: Archive) -> AsyncIterator[None]:
        """While a run waits for its program, it answers the commands. They come as files, which any sandbox allows."""
        with FileLock(self._mail / "attended"):
            answering = asyncio.create_task(self._attend(library))
            try:
                yield
            finally:
                answering.cancel()
                await asyncio.wait([answering])
        if not answering.cancelled():
            answering.result()

    async def _attend(self, library: Archive) -> None:
        while True:
            for call in sorted(self._mail.glob("*.call")):
                answer = Answer("The run has failed. Stop here.", is_refusal=True)
                try:
                    answer = await library.serve(*json.loads(read_text(call)))
                except PgraphError as error:
                    answer = Answer(library.cleaned(str(error)), is_refusal=True)
                finally:
                    call.unlink()
                    write_text(call.with_suffix(".answer"), json.dumps(answer))
            await asyncio.sleep(_PAUSE)

    @property
    def is_attended(self) -> bool:
        try:
            with FileLock(self._mail / "attended", blocking=False):
                return False
        except Timeout:
            return True

    def send(self, tool: str, arguments: dict[str, Any]) -> Answer:
        answer = self._mail / f"{secrets.token_hex(8)}.answer"
        write_text(answer.with_suffix(".call"), json.dumps([tool, arguments]))
        while not answer.exists():
            if not self.is_attended:
                raise PgraphError("The run has stopped.")
            time.sleep(_PAUSE)
        return Answer(*json.loads(read_text(answer)))
