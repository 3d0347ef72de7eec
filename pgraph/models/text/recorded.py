"""`recorded:DIR`: the replies that an earlier run kept, so that it can be replayed with no key."""

import asyncio
from pathlib import Path

from pgraph.core.model import Price, Request, Role
from pgraph.core.progress import Progress
from pgraph.errors import InputError
from pgraph.models.text.base import TextModel
from pgraph.models.text.exchanges import FOLDER, ReplyFiles, exchanges_in, read_reply


class RecordingOver(InputError):
    pass


class RecordedModel(TextModel):
    """A request gets the reply that was recorded for the very same request, or else the reply of its turn."""

    def __init__(self, name: str, role: Role, run: Path | None, price: Price | None, progress: Progress) -> None:
        super().__init__(name, role, run, price or Price(0, 0))
        self.notes = [f"The {role}'s replies are recorded ones, from {name}.", *self.notes]
        self._progress = progress
        self._folder = Path(name.partition(":")[2]).expanduser()
        if not self._folder.is_dir():
            raise InputError(f"The {role} model {name!r}: there is no folder {self._folder}.")
        if (self._folder / FOLDER).is_dir():
            self._folder /= FOLDER
        self._recorded = [each for each in exchanges_in(self._folder, role) if each.reply.exists()]

    async def admit(self, request: Request) -> None:
        self._recording_for(self.exchange(request))

    async def answer(self, exchange: ReplyFiles, text: str) -> str:
        await asyncio.sleep(0)  # requests that are asked at once take their turns before any follow-up does
        recorded = self._recording_for(exchange)
        if recorded.digest not in ("", exchange.digest) and not self.workplace:  # a draft stands by itself
            self._progress.note(f"This run's request differs from {recorded.request}, whose reply it is given.")
        return read_reply(recorded.reply)

    def _recording_for(self, exchange: ReplyFiles) -> ReplyFiles:
        if same := [each for each in self._recorded if each.digest == exchange.digest]:
            return same[0]
        if exchange.number > len(self._recorded):
            raise RecordingOver(
                f"{self._folder}: the recorded replies have run out. The run asks for reply {exchange.number} of the "
                f"{self._role}, and there are {len(self._recorded)} files named like {self._role}-001-reply.md. "
                "Give the settings of the recorded run, or fewer --rounds."
            )
        return self._recorded[exchange.number - 1]
