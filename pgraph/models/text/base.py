"""What the text models share: numbered files, and tokens counted by an estimate."""

from abc import abstractmethod
from functools import cached_property
from pathlib import Path

from pgraph.core.model import Model, Price, Reply, Request, Role, estimated_tokens
from pgraph.documents.files import write_text
from pgraph.models.text.exchanges import FOLDER, ReplyFiles, exchanges_in, read_reply
from pgraph.models.text.plain import as_text
from pgraph.models.text.workplace import Workplace

_CALLING_ROLES = ("solver", "router", "planner", "validator")
"""The others have no tools, and are asked just as a hosted model is."""


class TextModel(Model):
    def __init__(self, name: str, role: Role, run: Path | None, price: Price | None) -> None:
        self.name, self.price = name, price
        self.tool_format = "json" if role in _CALLING_ROLES else "native"
        self.notes = [f"The {role}'s tokens are estimated from the length of its texts: {name} reports none."]
        self._role, self._run = role, run
        self.workplace: Workplace | None = None
        """Set for as long as requests may be answered there."""

    @abstractmethod
    async def answer(self, exchange: ReplyFiles, text: str) -> str:
        """The reply to a request that has none in the run folder."""

    async def complete(self, request: Request) -> Reply:
        exchange, text = self.exchange(request), as_text(request)
        if self._run and exchange.reply.exists():
            answer = read_reply(exchange.reply)
        else:
            answer = self._submitted() or await self.answer(exchange, text)
            if self._run:
                write_text(exchange.reply, answer)
        message = {"role": "assistant", "content": answer}
        read, written = self.workplace.further_bytes() if self.workplace else (0, 0)
        tokens = estimated_tokens(text + " " * read), estimated_tokens(answer + " " * written)
        return Reply(message, "complete", *tokens)

    def _submitted(self) -> str | None:
        return self.workplace.submitted() if self.workplace else None

    def exchange(self, request: Request) -> ReplyFiles:
        """A request is numbered when it is first asked, and keeps its number when the run is resumed."""
        if request.id not in self._exchanges:
            number = 1 + max((each.number for each in self._exchanges.values()), default=0)
            exchange = ReplyFiles((self._run or Path()) / FOLDER, f"{self._role}-{number:03}", request.id)
            if self._run:
                exchange.write_request(as_text(request))
            self._exchanges[request.id] = exchange
        return self._exchanges[request.id]

    @cached_property
    def _exchanges(self) -> dict[str, ReplyFiles]:
        """Read at the first request, when the run holds its folder's lock."""
        earlier = exchanges_in(self._run / FOLDER, self._role) if self._run else []
        return {exchange.digest or exchange.id: exchange for exchange in earlier}
