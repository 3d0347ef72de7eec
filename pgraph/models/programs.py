"""Running a program that may call a model: with no provider's key, and with nothing of it left after a stop."""

import asyncio
import os
import re
import signal
from asyncio.subprocess import Process
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from pgraph.core.model import Refused
from pgraph.documents.files import MAX_BYTES

_SECONDS_BETWEEN_LOOKS = 0.1
_PROVIDER_KEY = re.compile(r"_(API_?KEY|API_TOKEN|AUTH_TOKEN|AD_TOKEN)$|^AWS_BEARER_TOKEN|^HF_TOKEN$")
"""An agent that finds one bills it, outside the budget."""


def withheld_keys(passed: Collection[str]) -> list[str]:
    return sorted(name for name in os.environ if _PROVIDER_KEY.search(name) and name not in passed)


async def run_program(
    words: Sequence[str], text: bytes, passed: Collection[str], variables: Mapping[str, str], folder: Path | None = None
) -> tuple[int, bytes, bytes]:
    """Its exit code, output and errors. These are files, since a child that it leaves would hold a pipe open."""
    withheld = withheld_keys(passed)
    environment = {name: value for name, value in os.environ.items() if name not in withheld} | dict(variables)
    with TemporaryFile() as given, TemporaryFile() as output, TemporaryFile() as errors:
        given.write(text)
        given.seek(0)
        process = await asyncio.create_subprocess_exec(
            *words, stdin=given, stdout=output, stderr=errors, env=environment, cwd=folder, start_new_session=True
        )
        try:
            code = await _exit_code(process, [output, errors])
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # an agent's own children would go on spending
            await process.wait()
            raise
        return code, os.pread(output.fileno(), MAX_BYTES, 0), os.pread(errors.fileno(), MAX_BYTES, 0)


async def _exit_code(process: Process, outputs: list[IO[bytes]]) -> int:
    code = None
    while code is None:
        with suppress(TimeoutError):
            code = await asyncio.wait_for(process.wait(), _SECONDS_BETWEEN_LOOKS)
        if any(os.fstat(file.fileno()).st_size > MAX_BYTES for file in outputs):
            raise Refused(f"the program printed more than {MAX_BYTES // 1_000_000} MB.")
    return code
