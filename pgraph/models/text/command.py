"""`command:PROGRAM ARGS`: the request goes to a program's standard input, and its output is the reply."""

import asyncio
import os
import shlex
import shutil
from pathlib import Path

from pgraph.core.model import Refused, Role, setting_of
from pgraph.core.privacy import redact_command
from pgraph.documents.files import encoded
from pgraph.errors import InputError
from pgraph.models.programs import run_program, withheld_keys
from pgraph.models.spec import ModelSpec
from pgraph.models.text.base import TextModel
from pgraph.models.text.exchanges import ReplyFiles, decoded
from pgraph.models.text.workplace import workplace_of

_TIMEOUT = 1800.0
"""A coding agent takes far longer than one call of a model."""
_SHOWN_OF_AN_ERROR = 400


class CommandModel(TextModel):
    def __init__(self, spec: ModelSpec, role: Role, run: Path | None) -> None:
        super().__init__(redact_command(spec.name), role, run, spec.price)
        self._timeout = spec.timeout if "timeout" in spec.model_fields_set else _TIMEOUT
        self._passed, self._setting = spec.pass_env, setting_of(role)
        try:
            self._words = shlex.split(spec.name.partition(":")[2])
        except ValueError as error:
            raise InputError(f"The {role} model {self.name!r} cannot be split into words: {error}.") from None
        if not self._words:
            raise InputError(f"The {role} model {self.name!r} names no program. Write it as 'command:PROGRAM ARGS'.")
        if not shutil.which(self._words[0]):
            raise InputError(f"The {role} model {self.name!r}: there is no program {self._words[0]!r} that can be run.")

    async def answer(self, exchange: ReplyFiles, text: str) -> str:
        """What the program handed in at its workplace counts, however it then ended."""
        try:
            printed = await self._printed(text)
        except Refused:
            if submitted := self._submitted():
                return submitted
            raise
        return self._submitted() or printed

    async def _printed(self, text: str) -> str:
        try:
            code, output, errors = await self._run_program(encoded(text))
            reply = decoded(output)
        except TimeoutError:
            fix = f"Allow more with --set {self._setting}.timeout=N."
            raise Refused(f"no reply within {self._timeout:g} s. {fix}") from None
        except OSError as error:
            raise Refused(f"the program could not be started: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise Refused("the program's output is not UTF-8.") from None
        if code or not reply.strip():
            cause = f"ended with code {code}" if code else "printed nothing"
            # `claude -p` prints the cause as its output, and mere warnings as errors.
            said = [each.decode(errors="replace").strip()[-_SHOWN_OF_AN_ERROR:] for each in (output, errors)]
            raise Refused(" ".join(filter(None, [f"the program {cause}.", *said, self._note_on_keys()])))
        return reply

    def _note_on_keys(self) -> str:
        if not (withheld := withheld_keys(self._passed)):
            return ""
        return f"(It was not given {', '.join(withheld)}. Pass one on with --set {self._setting}.pass_env=NAME.)"

    async def _run_program(self, request: bytes) -> tuple[int, bytes, bytes]:
        words, folder = self._words, workplace_of(self._run) if self.workplace and self._run else None
        if folder:  # the user's relative paths must hold there too
            program = str(Path(shutil.which(words[0]) or words[0]).absolute())
            words = [program, *(str(Path(word).absolute()) if _is_file(word) else word for word in words[1:])]
        async with asyncio.timeout(self._timeout):
            return await run_program(words, request, self._passed, {"PWD": str(folder)} if folder else {}, folder)


def _is_file(word: str) -> bool:
    return os.path.isfile(word)  # noqa: PTH113 - `is_file` raises on a long name
