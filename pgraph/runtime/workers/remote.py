"""Episodes whose world is on a worker."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import wraps
from itertools import count
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Agent, Episode
from pgraph.core.model import Ask
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.tools.tool import Functions, Tool
from pgraph.core.world import World
from pgraph.errors import InputError, Stopped
from pgraph.runtime.resume.file_access import announce
from pgraph.runtime.runner import Runner
from pgraph.runtime.tools.outcome import Outcome, Relayed
from pgraph.runtime.tools.typed_results import decode
from pgraph.runtime.workers.cluster import LOOK_SECONDS, Cluster
from pgraph.runtime.workers.host import Asking, WorkerLost

_TRIES = 4
_HOOKS = ("risk", "verify", "undo")
_numbers = count()


class RemoteRunner(Runner):
    async def episode(self, agent: Agent, task: Task, purpose: Purpose, repeat: int = 0) -> Episode:
        """One that loses its worker is run again, as a resumed run would: replies and real reads are replayed."""
        for _ in range(_TRIES):
            try:
                return await super().episode(agent, task, purpose, repeat)
            except WorkerLost as loss:
                self.progress.trouble(f"{loss} Its episodes go to another.")
                await asyncio.sleep(LOOK_SECONDS)
        raise Stopped(
            f"Task {task.id!r} lost its worker {_TRIES} times. A tool may crash its process, or use up the memory."
        )


class RemoteWorld(World):
    def __init__(self, env: Environment, cluster: Cluster, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._cluster, self._number, self._worker = cluster, next(_numbers), ""
        self._described = env.open(task).toolbox()
        writes = [name for name, tool in self._described.items() if tool.declared.effect != "read"]
        if writes and not env.simulated:
            raise InputError(
                f"A worker that is lost could leave a call of {', '.join(writes)} in doubt. "
                "Real writes run in one process: leave out --workers and --scheduler."
            )

    def tools(self) -> Functions:
        return list(map(self._remote_tool, self._described.values()))

    async def start(self) -> str:
        self._worker = await self._cluster.take()
        await self._cluster.join(self._worker)
        text: str = await self._result("start", self.task)
        return text

    async def score(self, episode: Episode) -> Any:
        return await self._result("tell", "score", episode)

    def close(self) -> None:
        if self._worker:
            self._cluster.release(self._worker, self._number)

    def _remote_tool(self, tool: Tool) -> Tool:
        def remote(function: Callable[..., Any], hook: str | None = None) -> Callable[..., Any]:
            @wraps(function)  # hooks are called by their signatures
            async def call(**arguments: Any) -> Any:
                return _output(await self._result("tell", "call", tool.spec.name, hook, arguments))

            return call

        hooks: dict[str, Any] = {
            name: remote(hook, name) for name in _HOOKS if callable(hook := getattr(tool.declared, name))
        }
        return Tool(tool.spec, remote(tool.function), replace(tool.declared, **hooks))

    async def _result(self, method: str, *arguments: Any) -> Any:
        event = await self._cluster.call(self._worker, method, self._number, *arguments)
        while isinstance(event, Asking):
            event = await self._cluster.call(self._worker, "tell", self._number, "answer", await self.ask(*event))
        self.over, self.offered = event.over, event.offered
        for access in event.files:
            announce(access)
        return event.value


def _output(outcome: Outcome) -> Any:
    if outcome.kind:
        raise Relayed(outcome)
    with suppress(ValueError):
        return outcome.output if outcome.typed is None else decode(outcome.typed)
    return outcome.output
