"""Scored episodes, alone or in batches. One that is already stored is not run again."""

from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from pgraph.core.attachment import Attachment
from pgraph.core.environment import Environment
from pgraph.core.episode import Agent, Episode, Situation
from pgraph.core.model import ENVIRONMENT_ROLES, Ask, Reply, Request, Role, Usage
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.text import digest
from pgraph.core.tools.tool import Tool, toolbox
from pgraph.core.world import World
from pgraph.errors import PgraphError, Spoiled
from pgraph.runtime.concurrency import map_concurrently
from pgraph.runtime.episode_loop import run_episode
from pgraph.runtime.limits import EpisodeLimits, require_prices
from pgraph.runtime.llm.gallery import Gallery
from pgraph.runtime.llm.gateway import ModelGateway
from pgraph.runtime.outages import blamed
from pgraph.runtime.outlines import outline
from pgraph.runtime.resume.data_files import DataFiles
from pgraph.runtime.scorer import score
from pgraph.runtime.tools.breakage import Breakage
from pgraph.runtime.tools.dispatch import Calls
from pgraph.runtime.tools.gateway import ToolGateway
from pgraph.runtime.tools.guards import DEFAULT_GUARDS, Guards
from pgraph.runtime.tools.live import RequestCalls
from pgraph.runtime.tools.oversight import StoredOversight
from pgraph.runtime.tools.rate_limits import RateLimits
from pgraph.runtime.tools.scored import ScoredCalls
from pgraph.runtime.tools.simulated import SimulatedCalls
from pgraph.runtime.user_code import call, clock_stopped
from pgraph.store.journal import CallPosition, Journal
from pgraph.store.records import Records

_WITHHELD = ("filtered", "refused", "overflow", "rejected")
"""The endings that asking again would meet again."""


class _TimedOut(PgraphError):
    """The episode is neither scored nor stored."""


@dataclass(frozen=True)
class Runner:
    env: Environment
    models: ModelGateway
    journal: Journal
    records: Records
    threads: Executor | None
    concurrency: int
    max_steps: int
    progress: Progress
    guards: Guards = DEFAULT_GUARDS
    retries: int | None = None
    files: DataFiles | None = None
    is_scored: bool = True
    """If not, its one episode is a request that is carried out for its effects."""
    rates: RateLimits = field(default_factory=RateLimits)
    breakage: Breakage = field(default_factory=Breakage)
    attempt: Literal["only", "first", "second"] = "only"
    """A timer may run out because the machine is busy, so a batch then plays a simulated episode again, alone."""

    def __post_init__(self) -> None:
        require_prices(self.guards, self.models.models)

    @property
    def attachment(self) -> Attachment:
        return self.env.attachment

    async def batch(
        self, agent: Agent, tasks: Sequence[Task], purpose: Purpose, repeat: int = 0, *, outlined: bool = False
    ) -> list[Episode]:
        """Episodes of one `repeat` share the replies to identical requests. Another number draws afresh."""

        async def one(runner: Runner, task: Task) -> Episode:
            episode = await runner.episode(agent, task, purpose, repeat)
            self.breakage.see(episode, purpose, agent.key)
            self.progress.advance()
            return outline(episode) if outlined else episode

        async def unless_timed_out(task: Task) -> Episode | None:
            with suppress(_TimedOut):
                return await one(first, task)
            return None

        self.progress.stage(purpose.label, len(tasks))
        first, second = replace(self, attempt="first"), replace(self, attempt="second")
        with self.breakage.checked(self.records, self.journal):
            episodes = await map_concurrently(unless_timed_out, tasks, self.concurrency)
            return [episode or await one(second, task) for episode, task in zip(episodes, tasks, strict=True)]

    async def episode(self, agent: Agent, task: Task, purpose: Purpose, repeat: int = 0) -> Episode:
        stored = self.records.episode(task.id, repeat, agent.key)
        return stored or await self.play(agent, task, Episode.of(task), purpose, repeat)

    async def play(self, agent: Agent, task: Task, episode: Episode, purpose: Purpose, repeat: int = 0) -> Episode:
        """Fills in a new episode, so that after a stop its caller has the steps so far."""
        try:
            await self._play(agent, task, episode, repeat)
        except Spoiled as cause:
            if not self.is_scored:
                raise
            episode.status, episode.cause, episode.answer = "spoiled", str(cause), ""
            self.progress.trouble(f"Task {task.id!r} is left out. {cause}")
        await self._store(episode, repeat, agent.key, purpose)
        return episode

    async def _play(self, agent: Agent, task: Task, episode: Episode, repeat: int) -> None:
        key = agent.key
        ask = partial(self._ask, episode, repeat)
        async with self._world(task, ask) as (world, tools):
            # A simulated episode is played again from its start, with a new clock.
            journal = None if self.env.simulated else self.journal
            limits = EpisodeLimits(self.guards, journal, digest([task.id, repeat, key]), self.is_scored)
            specs = {
                name: replace(tool.spec, only_reads=tool.declared.effect == "read") for name, tool in tools.items()
            }
            limited = Gallery(task, episode, self.models.models, partial(limits.ask, ask, self.models.models)).ask
            situation = Situation(self.env.description, specs, episode, limited, self.max_steps, task.messages)
            if not self.is_scored:
                situation = replace(situation, oversight=StoredOversight(self.journal.questions, episode))
            gateway = self._tool_gateway(tools, task, repeat, key, limits)
            with closing(gateway):
                await run_episode(agent, situation, world, gateway, self.max_steps)
            if self.is_scored:
                self._require_the_agents_own(episode, limits)
            episode.score, episode.feedback, episode.measures = await score(world, episode, self.threads)

    def _require_the_agents_own(self, episode: Episode, limits: EpisodeLimits) -> None:
        if self.attempt == "first" and self.env.simulated and limits.has_timed_out:
            raise _TimedOut
        if self.attempt == "second" and episode.steps:
            episode.steps[0].troubles.append("episodes run again after a timeout")
        if any(step.approval.get("approved") is False for step in episode.steps):
            raise Spoiled(episode.cause)

    async def _store(self, episode: Episode, repeat: int, agent: str, purpose: Purpose) -> None:
        if self.files:
            self.files.save()
        self.records.add_episode(episode, repeat, agent, purpose)
        if self.records.on_episode:
            await self.records.on_episode(episode, purpose)

    @asynccontextmanager
    async def _world(self, task: Task, ask: Ask) -> AsyncIterator[tuple[World, Mapping[str, Tool]]]:
        with blamed(f"The tools of task {task.id!r} could not be built"):
            world = await call(partial(self.env.build, task, ask), None)
            tools = toolbox(await call(world.tools, None))
        try:
            yield world, tools
        finally:
            with blamed(f"The world failed to close on task {task.id!r}"):
                await call(world.close, None)

    async def _ask(self, episode: Episode, repeat: int, role: Role, request: Request, step: int | None = None) -> Reply:
        at = CallPosition(episode.task_id, repeat, len(episode.steps) if step is None else step)
        with clock_stopped():
            reply = await self.models.ask(role, request, at)
        episode.usage[role] = episode.usage.get(role, Usage()) + Usage.of(reply)
        if role not in ENVIRONMENT_ROLES:
            episode.seconds += reply.seconds
        elif reply.ending in _WITHHELD:
            raise Spoiled(f"The {role} model met {reply.fault.rstrip('.')}.")
        return reply

    def _tool_gateway(
        self, tools: Mapping[str, Tool], task: Task, repeat: int, agent: str, limits: EpisodeLimits
    ) -> ToolGateway:
        if self.env.simulated:
            return ToolGateway(tools, self.threads, SimulatedCalls(self.guards, limits), rates=self.rates)
        # Reads are shared between agents. After a write, what an episode sees is its own.
        only_reads = all(tool.declared.effect == "read" for tool in tools.values())
        scope = digest([task.id, repeat, None if only_reads else agent])
        if self.is_scored:
            calls: Calls = ScoredCalls(self.guards, limits, self.journal, self.env.tools_vary, self.retries)
        else:
            calls = RequestCalls(self.guards, limits, self.journal)
        return ToolGateway(tools, self.threads, calls, scope, self.rates)
