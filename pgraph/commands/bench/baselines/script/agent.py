"""A Python policy as an agent. Each episode has a sandboxed process of its own, so none learns from another."""

import asyncio
import json
import socket
import threading
import weakref
from concurrent.futures import Future
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from pgraph.commands.bench.baselines.script import SCRIPT
from pgraph.core.episode import Situation, Step
from pgraph.core.model import Request
from pgraph.core.text import digest
from pgraph.envs.sandbox import Channel, Limits, Ran, Workspace

_DRIVER = Path(__file__).with_name("driver.py").read_text()
_LIMITS = Limits(cpu_seconds=60)
_LONGEST_MESSAGE = 4 << 20
MOST_QUESTIONS = 5
"""To the solver's model, between two tool calls."""


class Message(BaseModel):
    """From the policy: a call, a question for the model, its answer, or why it failed."""

    tool: str | None = None
    arguments: dict[str, Any] = {}
    prompt: str | None = None
    answer: str = ""
    fault: str = ""
    printed: str = ""


class PolicyProcess:
    """It ends when it is dropped, since an agent is not told that its episode is over."""

    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._channel, self._ran = Channel(theirs.fileno()), Future[Ran]()
        threading.Thread(target=_run, args=(theirs, self._channel, self._ran), daemon=True).start()
        weakref.finalize(self, _abandon, self._socket, self._channel)

    async def exchange(self, message: dict[str, Any]) -> Message:
        loop, line = asyncio.get_running_loop(), bytearray()
        self._channel.is_our_turn = False
        with suppress(ConnectionError):
            await loop.sock_sendall(self._socket, f"{json.dumps(message)}\n".encode())
            while part := await loop.sock_recv(self._socket, 1 << 16):
                line += part
                if len(line) > _LONGEST_MESSAGE:
                    return Message(fault=f"The policy sent more than {_LONGEST_MESSAGE >> 20} MB at once.")
                if line.endswith(b"\n"):
                    self._channel.is_our_turn = True
                    return _read(line)
        ran = await asyncio.wrap_future(self._ran)
        return Message(fault=f"The policy's process ended: {ran.failure or 'it left'}. {ran.output}".strip())


def _read(line: bytearray) -> Message:
    try:
        return Message.model_validate_json(line)
    except ValidationError:
        return Message(fault="The policy sent something that is no call and no answer.")


def _run(theirs: socket.socket, channel: Channel, ran: Future[Ran]) -> None:
    ran.set_running_or_notify_cancel()
    try:
        with theirs, closing(Workspace(SCRIPT, _LIMITS)) as workspace:
            ran.set_result(workspace.run(f"{_DRIVER}\nmain({channel.descriptor})", channel=channel))
    except Exception as error:  # noqa: BLE001 - raised again where the episode waits
        ran.set_exception(error)


def _abandon(ours: socket.socket, channel: Channel) -> None:
    channel.is_abandoned = True
    ours.close()


@dataclass(frozen=True)
class ScriptAgent:
    source: str
    has_model: bool

    @property
    def key(self) -> str:
        return f"{SCRIPT}:{digest([self.source, self.has_model])}"

    async def decide(self, situation: Situation) -> Step:
        process = situation.cache.get(self)
        if not isinstance(process, PolicyProcess):
            process = situation.cache[self] = PolicyProcess()
        message = await process.exchange(self._news(situation))
        printed, questions = message.printed, 0
        while message.prompt is not None and questions < MOST_QUESTIONS:
            questions += 1
            message = await process.exchange(await self._reply(situation, message.prompt))
            printed += message.printed
        step = Step(auto=not (questions and self.has_model), computed={"printed": printed} if printed else {})
        if message.prompt is not None:
            message.fault = f"The policy asked more than {MOST_QUESTIONS} questions in a row."
        if message.fault:
            step.ends, step.text, step.faults = "failed", message.fault, [message.fault]
        elif message.tool:
            step.tool, step.arguments = message.tool, message.arguments
        else:
            step.ends, step.text = "done", message.answer
        return step

    def _news(self, situation: Situation) -> dict[str, Any]:
        episode = situation.episode
        if not episode.steps:
            tools = {name: list(spec.parameters.get("properties", ())) for name, spec in situation.tools.items()}
            return {"source": self.source, "task": episode.input, "facts": episode.facts, "tools": tools}
        step = episode.steps[-1]
        if step.error:
            return {"error": step.observation}
        result: Any = step.observation
        if result.startswith(("{", "[")):
            with suppress(ValueError):
                result = json.loads(result)
        return {"result": result, "facts": step.facts}

    async def _reply(self, situation: Situation, prompt: str) -> dict[str, Any]:
        if not self.has_model:
            return {"error": "There is no model to ask in this run."}
        reply = await situation.ask("solver", Request([{"role": "user", "content": prompt}]))
        return {"error": reply.fault} if reply.fault else {"result": reply.text}
