"""Episodes of the user's own agent: pgraph gives it a guide, and gets back its score."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pgraph.agents.advice import Adviser
from pgraph.agents.options import without_guide
from pgraph.agents.solver import Solver
from pgraph.core.attachment import ATTACHMENTS, Attachment
from pgraph.core.episode import Agent, Episode, Situation
from pgraph.core.model import Reply, Request, Role, no_model
from pgraph.core.privacy import redact
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH, finish
from pgraph.core.world import BareWorld, World
from pgraph.errors import InputError, PgraphError, Spoiled, Stopped, blame
from pgraph.runtime.external.episode import fill_in, messages_and_score
from pgraph.runtime.external.episode_guide import EpisodeGuide
from pgraph.runtime.external.images import WatchedImages
from pgraph.runtime.external.program import answer_of
from pgraph.runtime.external.usage import Account, Meter
from pgraph.runtime.llm.gallery import Gallery
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.resume.changes import AGENT_FAILED
from pgraph.runtime.runner import Runner
from pgraph.runtime.scorer import score
from pgraph.runtime.tools.outcome import success
from pgraph.runtime.user_code import call

_ATTACHMENT = "attachment"
_EPISODE = "your_agent"
"""Its calls cannot be seen from here, so where they may be real writes, the whole episode is journaled as one."""
_IN_DOUBT = "was interrupted in an episode with real writes"
_AGAIN = "must run its finished episodes again for new scores, which repeats their real writes,"
_CUT_SHORT = "The episode was interrupted after a real write, and was not run again."


@dataclass(frozen=True)
class OwnAgentRunner(Runner):
    meter: Meter = field(kw_only=True)
    folder: Path | None = field(kw_only=True)
    passed_keys: Sequence[str] = field(default=(), kw_only=True)
    """The providers' keys that an agent which is a program may have."""

    @property
    def attachment(self) -> Attachment:
        """As it showed in the run's first episode."""
        return ATTACHMENTS[self.records.get(_ATTACHMENT) or self.env.attachment.name]

    async def batch(
        self, agent: Agent, tasks: Sequence[Task], purpose: Purpose, repeat: int = 0, *, outlined: bool = False
    ) -> list[Episode]:
        """Asks about every episode in doubt first, since a stop for one would interrupt others."""
        waiting, key = [], self._solver(agent).key
        for task in tasks:
            try:
                self._has_written(task, repeat, key)
            except Stopped as stop:
                waiting.append(stop)
        if waiting:
            raise waiting[0]
        return await super().batch(agent, tasks, purpose, repeat, outlined=outlined)

    def _solver(self, agent: Agent) -> Solver:
        if not isinstance(agent, Solver):
            raise InputError("Your own agent can only be advised. A method that takes its place cannot run it.")
        if isinstance(self.models.models.get("guide"), NoModel):
            return replace(agent, adviser=without_guide(agent.adviser))
        return agent

    async def episode(self, agent: Agent, task: Task, purpose: Purpose, repeat: int = 0) -> Episode:
        agent = self._solver(agent)
        if stored := self.records.episode(task.id, repeat, agent.key):
            return stored
        try:
            if self._has_written(task, repeat, agent.key):
                episode = replace(Episode.of(task), status="spoiled", cause=_CUT_SHORT)
            else:
                episode = await self._advised(agent.adviser, task, repeat, _call_key(task, repeat, agent.key))
        except Spoiled as cause:
            episode = replace(Episode.of(task), status="spoiled", cause=str(cause))
            self.progress.trouble(f"Task {task.id!r} is left out. {cause}")
        except (_Crashed, InputError):
            self.records.set(AGENT_FAILED, True)
            raise
        await self._store(episode, repeat, agent.key, purpose)
        if self._writes:
            self.journal.end_tool(
                _call_key(task, repeat, agent.key), _EPISODE, {"task": task.id}, success(None).stored()
            )
        return episode

    @property
    def _writes(self) -> bool:
        return bool(self.env.allow_writes) and not self.env.simulated

    def _has_written(self, task: Task, repeat: int, agent: str) -> bool:
        """Whether an interrupted try of the episode left a real write, as a person says. Raises Stopped."""
        if not self._writes:
            return False
        begun, outcome = self.journal.tool_call(key := _call_key(task, repeat, agent))
        if not begun or self.records.episode(task.id, repeat, agent):
            return False
        if outcome:
            self._require_leave_to_repeat(begun)
            return False
        question = self.journal.questions.ask(f"{key}:doubt:{begun}", "doubt", _EPISODE, {"task": task.id}, _IN_DOUBT)
        if question.answer is None:
            raise Stopped(question.describe(self.folder))
        return question.answer

    def _require_leave_to_repeat(self, begun: int) -> None:
        """A finished episode lost its score to a change. One answer holds for all that lost theirs to this one."""
        key = digest([_EPISODE, "again", begun, self.records.get("identity")])
        question = self.journal.questions.ask(key, "approval", _EPISODE, {}, _AGAIN)
        if question.answer is None:
            raise Stopped(question.describe(self.folder))
        if not question.answer:
            raise Stopped(
                f"{question.by} said not to repeat the finished episodes' real writes, so the run cannot go on."
            )

    async def _advised(self, adviser: Adviser, task: Task, repeat: int, key: str) -> Episode:
        episode, world = Episode.of(task), self.env.open(task)
        images = WatchedImages(task.images)
        async with self.meter.episode(episode, repeat) as account:
            guide = self._guide(adviser, world, episode, repeat, account, images)
            if self._writes:
                self.journal.begin_tool(key, _EPISODE, {"task": task.id}, self.journal.tool_call(key)[0] + 1)
            result = await self._call_agent(images.given_with(world.task), guide)
            if guide.conversation:
                account.waive()
        is_program = not callable(self.env.agent)
        messages, outcome = (None, None) if is_program else messages_and_score(result)
        fill_in(episode, guide, messages)
        if images.are_missed and not guide.conversation:
            raise InputError(
                f"Task {task.id!r} has an image, and your agent never read `task.images`, so its model saw only the "
                "label. Send the images along, or give its client `guide.base_url`, which attaches them."
            )
        if not self.records.get(_ATTACHMENT):
            self.records.set(_ATTACHMENT, guide.attachment.name)
        if isinstance(result, _GaveUp):
            episode.status, episode.answer, episode.cause = "failed", "", result.cause
            return episode
        if is_program:
            episode.answer = result or episode.answer
        scored = await score(world if is_program else _Reported(task, outcome), episode, self.threads)
        episode.score, episode.feedback, episode.measures = scored
        return episode

    def _guide(
        self, adviser: Adviser, world: World, episode: Episode, repeat: int, account: Account, images: WatchedImages
    ) -> EpisodeGuide:
        tools = world.toolbox()
        specs = {name: replace(tool.spec, only_reads=tool.declared.effect == "read") for name, tool in tools.items()}
        gallery = Gallery(world.task, episode, self.models.models, no_model)

        async def ask(role: Role, request: Request, step: int | None = None) -> Reply:
            request = gallery.with_images(role, request) if images.are_missed and role == "solver" else request
            gallery.require_sight(role, request)
            return await self._ask(episode, repeat, role, request, step)

        situation = Situation(self.env.description, specs, episode, ask, self.max_steps)
        answer_tool = None if tools[FINISH].function is finish else FINISH
        loop, model = asyncio.get_running_loop(), self.models.models["solver"]
        return EpisodeGuide(
            adviser, situation, loop, answer_tool, account=account, model=model, ask=ask, simulated=self.env.simulated
        )

    async def _call_agent(self, task: Task, guide: EpisodeGuide) -> Any:
        agent = self.env.agent
        assert agent
        function = agent if callable(agent) else partial(answer_of, agent, self.passed_keys)
        try:
            return await call(partial(function, task, guide), self.threads)
        except PgraphError:
            raise
        except (Exception, SystemExit) as error:
            guide.given()
            if guide.proxy and guide.proxy.fault:
                return _GaveUp(guide.proxy.fault)
            raise _Crashed(
                f"Your agent failed on task {task.id!r}: {redact(blame(error))}\n"
                "Finished episodes are kept. Mend the cause, then resume with --out and the run's folder."
            ) from error
        finally:
            guide.close()


def _call_key(task: Task, repeat: int, agent: str) -> str:
    return digest([_EPISODE, task.id, repeat, agent])


class _Crashed(Stopped):
    """An outage and a bug look alike from here. Neither may become a score."""


@dataclass
class _GaveUp:
    """The agent gave up after a fault such as a content filter. Asking again would meet the same."""

    cause: str


class _Reported(BareWorld):
    """Lets a reported score pass the checks that any other does."""

    def __init__(self, task: Task, outcome: Any) -> None:
        super().__init__(task, no_model, ())
        self._outcome = outcome

    def score(self, episode: Episode) -> Any:
        return self._outcome
