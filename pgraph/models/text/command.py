"""`command:PROGRAM ARGS`: the request goes to a program's standard input, and its output is the reply."""

import asyncio
import os
import shlex
import shutil
import signal
from asyncio.subprocess import PIPE
from contextlib import suppress
from pathlib import Path

from pgraph.core.model import Price, Refused, Role
from pgraph.core.privacy import redact_command
from pgraph.documents.files import MAX_BYTES, encoded
from pgraph.errors import InputError
from pgraph.models.text.base import TextModel
from pgraph.models.text.exchanges import Exchange, decoded

_SHOWN_OF_AN_ERROR = 400


class CommandModel(TextModel):
    def __init__(self, name: str, role: Role, run: Path | None, price: Price | None, timeout: float) -> None:
        super().__init__(redact_command(name), role, run, price)
        self._timeout = timeout
        try:
            self._words = shlex.split(name.partition(":")[2])
        except ValueError as error:
            raise InputError(f"The {role} model {self.name!r} cannot be split into words: {error}.") from None
        if not self._words:
            raise InputError(f"The {role} model {self.name!r} names no program. Write it as 'command:PROGRAM ARGS'.")
        if not shutil.which(self._words[0]):
            raise InputError(f"The {role} model {self.name!r}: there is no program {self._words[0]!r} that can be run.")

    async def answer(self, exchange: Exchange, text: str) -> str:
        try:
            code, output, errors = await self._run_program(encoded(text))
            reply = decoded(output)
        except TimeoutError:
            setting = "model" if self._role == "solver" else f"{self._role}_model"
            raise Refused(f"no reply within {self._timeout:g} s. Allow more with --set {setting}.timeout=N.") from None
        except OSError as error:
            raise Refused(f"the program could not be started: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise Refused("the program's output is not UTF-8.") from None
        if code or not reply.strip():
            cause = f"ended with code {code}" if code else "printed nothing"
            said = (errors or output).decode(errors="replace").strip()[-_SHOWN_OF_AN_ERROR:]
            raise Refused(f"the program {cause}. {said}".strip())
        return reply

    async def _run_program(self, request: bytes) -> tuple[int, bytes, bytes]:
        process = await asyncio.create_subprocess_exec(
            *self._words, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        assert process.stdin and process.stdout and process.stderr
        reading = [asyncio.create_task(_all_of(stream)) for stream in (process.stdout, process.stderr)]
        try:
            async with asyncio.timeout(self._timeout):
                process.stdin.write(request)
                process.stdin.close()
                output, errors = await asyncio.gather(*reading)
                return await process.wait(), output, errors
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # an agent's own children would go on spending
            for task in reading:
                task.cancel()
            await asyncio.wait(reading)
            await process.communicate()
            raise


async def _all_of(stream: asyncio.StreamReader) -> bytes:
    try:
        await stream.readexactly(MAX_BYTES + 1)
    except asyncio.IncompleteReadError as end:
        return end.partial
    raise Refused(f"the program printed more than {MAX_BYTES // 1_000_000} MB.")
