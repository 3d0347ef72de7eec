"""`external`: the run writes each request to a file and stops, until `pgraph reply` has stored the answer."""

import asyncio
import shlex
from pathlib import Path

from pgraph.core.model import Price, Request, Role
from pgraph.errors import Stopped
from pgraph.models.text.base import TextModel
from pgraph.models.text.exchanges import ReplyFiles, free_request_file, read_reply, waiting_in
from pgraph.models.text.plain import as_text
from pgraph.models.text.workplace import workplace_of


class AwaitingReply(Stopped):
    """Takes the folder that `--out` names, and then its parts that wait, if it has parts."""

    def __str__(self) -> str:
        """Worded late, since requests that were asked at once are written after the first has raised this."""
        out, *parts = map(Path, self.args)
        lines = ["The run waits for a reply. Read each request, write the reply in a file, and store it:"]
        for run in parts or [out]:
            if (folder := workplace_of(run)).is_dir():
                lines += [f"  Workbench: {folder}", "    Have its request.md answered there, or answer here:"]
            for path, exchange in waiting_in(run).items():
                lines += [f"  {path}", f"    pgraph reply {shlex.quote(str(run))} FILE --id {exchange.id}"]
        return "\n".join([*lines, how_to_go_on(out)])


def how_to_go_on(run: Path) -> str:
    return f"To go on, give the same command again (with --out {shlex.quote(str(run))}, unless it is import or learn)."


class ExternalModel(TextModel):
    def __init__(self, name: str, role: Role, run: Path, price: Price | None) -> None:
        super().__init__(name, role, run, price or Price(0, 0))
        self._folder = run
        self._shown: set[ReplyFiles] = set()

    async def admit(self, request: Request) -> None:
        exchange = self.exchange(request)
        for path, waiting in waiting_in(self._folder).items():
            # What an earlier start left is written again, if it is still asked.
            if waiting.id.startswith(self._role) and waiting not in self._shown:
                path.unlink()
        if exchange.reply.exists() or self._submitted():
            return
        if exchange not in self._shown:
            exchange.write_request(as_text(request), free_request_file(self._folder))
            self._shown.add(exchange)
        await asyncio.sleep(0)  # so that requests that are asked at once wait together
        raise AwaitingReply(str(self._folder))

    async def answer(self, exchange: ReplyFiles, text: str) -> str:
        return read_reply(exchange.reply)
