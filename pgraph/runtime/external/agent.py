"""Episodes of the user's own agent: pgraph gives it advice, and gets back its messages and score."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pgraph.agents.advice import Advice, Adviser
from pgraph.agents.options import without_guide
from pgraph.agents.solver import Solver
from pgraph.core.chat.transcript import Transcript
from pgraph.core.episode import Agent, Episode, Situation
from pgraph.core.model import no_model
from pgraph.core.privacy import redact
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH, finish
from pgraph.core.world import Workbench
from pgraph.errors import InputError, PgraphError, Stopped, blame
from pgraph.runtime.external.guide import Guide
from pgraph.runtime.external.usage import Account, Meter
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.resume.changes import AGENT_FAILED
from pgraph.runtime.runner import Runner
from pgraph.runtime.scorer import score
from pgraph.runtime.tools.outcome import success
from pgraph.runtime.user_code import call

_EPISODE = "your_agent"
"""Its calls cannot be seen from here, so where they may be real writes, the whole episode is journaled as one."""
_IN_DOUBT = "was interrupted in an episode with real writes"
_AGAIN = "must run its finished episodes again for new scores, which repeats their real writes,"
_CUT_SHORT = "The episode was interrupted after a real write, and was not run again."


@dataclass
class _MeteredGuide(Guide):
    account: Account = field(kw_only=True, repr=False)

    def record_usage(
        self, *, input_tokens: int = 0, output_tokens: int = 0, usd: float | None = None, calls: int = 1
    ) -> None:
        """Raises Stopped if the budget can buy no more."""
        self.account.record(input_tokens, output_tokens, usd, calls)


@dataclass(frozen=True)
class OwnAgentRunner(Runner):
    meter: Meter = field(kw_only=True)
    folder: Path | None = field(kw_only=True)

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
        episode, world, asked = Episode.of(task), self.env.open(task), _Asked()
        tools = world.toolbox()
        specs = {name: tool.spec for name, tool in tools.items()}
        situation = Situation(self.env.description, specs, episode, partial(self._ask, episode, repeat))
        async with self.meter.episode(episode, repeat) as account:
            guide = _MeteredGuide(
                adviser,
                situation,
                asyncio.get_running_loop(),
                tools[FINISH].function is not finish,
                asked.add,
                account=account,
            )
            if self._writes:
                self.journal.begin_tool(key, _EPISODE, {"task": task.id}, self.journal.tool_call(key)[0] + 1)
            transcript, outcome = _read(await self._call_agent(world.task, guide, asked), task)

        for step in transcript.steps:
            if step.error:
                step.observation = redact(step.observation)
        guide.follow(episode, transcript.steps)
        if episode.actions and not asked.futures:
            raise InputError(
                f"Your agent never asked for advice on task {task.id!r}, so no graph could change what it does. "
                "Send `guide.with_advice(messages)` to its model at each step."
            )
        transcript.end(episode)
        for position, advice in asked.given().items():
            if position < len(episode.steps):
                episode.steps[position].advice = advice.text
        episode.score, episode.feedback, episode.measures = await score(_Reported(task, outcome), episode, None)
        return episode

    async def _call_agent(self, task: Task, guide: Guide, asked: "_Asked") -> Any:
        assert self.env.agent
        try:
            result = await call(partial(self.env.agent, task, guide), self.threads)
        except PgraphError:
            raise
        except (Exception, SystemExit) as error:
            asked.given()
            raise _Crashed(
                f"Your agent failed on task {task.id!r}: {redact(blame(error))}\n"
                "Finished episodes are kept. Mend the cause, then resume with --out and the run's folder."
            ) from error
        finally:
            asked.close()
        return result


def _call_key(task: Task, repeat: int, agent: str) -> str:
    return digest([_EPISODE, task.id, repeat, agent])


class _Crashed(Stopped):
    """An outage and a bug look alike from here. Neither may become a score."""


class _Asked:
    """The advice that one episode asked for, from whichever thread."""

    def __init__(self) -> None:
        self.futures: list[tuple[int, Future[Advice]]] = []
        self._closed = False

    def add(self, position: int, advice: Future[Advice]) -> None:
        self.futures.append((position, advice))
        if self._closed:
            advice.cancel()

    def close(self) -> None:
        """After an interrupt, the agent's thread must not wait for a loop that is itself waiting for the thread."""
        self._closed = True
        for _, advice in self.futures:
            advice.cancel()

    def given(self) -> dict[int, Advice]:
        """By position. Raises what the guide did, such as at the budget's end, even if the agent caught that."""
        return {position: each.result() for position, each in self.futures if each.done() and not each.cancelled()}


class _Reported(Workbench):
    """Lets a reported score pass the checks that any other does."""

    def __init__(self, task: Task, outcome: Any) -> None:
        super().__init__(task, no_model, ())
        self._outcome = outcome

    def score(self, episode: Episode) -> Any:
        return self._outcome


def _read(result: Any, task: Task) -> tuple[Transcript, Any]:
    try:
        if not isinstance(result, tuple) or len(result) not in (2, 3):
            raise ValueError("it must return `messages, score` or `messages, score, feedback`")
        return Transcript(result[0]), result[1:] if result[2:] else result[1]
    except ValueError as error:
        raise InputError(f"What your agent returned for task {task.id!r} cannot be read: {error}.") from None
