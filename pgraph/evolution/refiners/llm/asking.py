"""Asking the refiner model: with a shorter prompt if it overflows, and again with the cause if its reply is faulty."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pgraph.core.model import Message, Reply, Request
from pgraph.core.text import clip
from pgraph.errors import InputError
from pgraph.evolution.parts import Evidence
from pgraph.evolution.refiners.llm import PROMPTS

_SHRINKING = (1, 2, 4, 16, 64)


@dataclass
class Inquiry:
    evidence: Evidence
    prompt: Callable[[int], str]
    """Takes the characters that it should fit."""
    characters: int
    schema: dict[str, Any] | None = None
    reply_tokens: int | None = None
    _fault: tuple[Reply, str] | None = field(default=None, init=False)

    async def ask(self) -> Reply:
        for divisor in _SHRINKING:
            request = Request(
                self._messages(self.characters // divisor), schema=self.schema, reply_tokens=self.reply_tokens
            )
            reply = await self.evidence.ask(request)
            if reply.ending != "overflow":
                return reply
        raise InputError("The graph, the tools and the shortened trajectories do not fit the refiner model's window.")

    def send_back(self, reply: Reply, cause: str) -> None:
        """The next request shows this reply and its fault, in place of any earlier one."""
        self._fault = reply, cause

    def _messages(self, characters: int) -> list[Message]:
        messages = [{"role": "user", "content": self.prompt(characters)}]
        if self._fault:
            reply, cause = self._fault
            messages.append({"role": "assistant", "content": clip(reply.text, characters // 2) or "(empty)"})
            messages.append({"role": "user", "content": PROMPTS.render("retry", cause=cause)})
        return messages
