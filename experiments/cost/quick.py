"""A runner for simulated models. It plays and replays as pgraph's does, with no database, guard, budget or retry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from experiments.cost.procedures import Procedure
from pgraph import Episode, Model, Reply, Request, Task
from pgraph.core.episode import Agent, Situation
from pgraph.core.model import Role, Usage
from pgraph.core.purpose import Purpose
from pgraph.runtime.llm.budget import Budget
from pgraph.runtime.runner import Runner
from pgraph.runtime.tools.outcome import success, tell
from pgraph.store.journal import CallPosition


@dataclass
class QuickGateway:
    models: Mapping[Role, Model]
    budget: Budget
    _replies: dict[tuple[CallPosition, Role, int], Reply] = field(default_factory=dict)

    async def ask(self, role: Role, request: Request, at: CallPosition) -> Reply:
        # Call ids tell apart the replies that have the same text.
        said = tuple((each["content"], each.get("tool_call_id")) for each in request.messages)
        key = (at, role, hash(said))
        if key not in self._replies:
            self._replies[key] = await self.models[role].complete(request)
            self.budget.spent[role] = self.budget.spent.get(role, Usage()) + Usage.of(self._replies[key])
        return self._replies[key]


@dataclass(frozen=True, kw_only=True)
class QuickRunner(Runner):
    procedure: Procedure
    _played: dict[tuple[str, int, str], Episode] = field(default_factory=dict)

    @classmethod
    def like(cls, runner: Runner, budget: Budget, procedure: Procedure) -> "QuickRunner":
        parts = {each.name: getattr(runner, each.name) for each in fields(runner)}
        return cls(**{**parts, "models": QuickGateway(runner.models.models, budget)}, procedure=procedure)

    async def batch(
        self, agent: Agent, tasks: Sequence[Task], purpose: Purpose, repeat: int = 0, **_: Any
    ) -> list[Episode]:
        return [await self.episode(agent, task, purpose, repeat) for task in tasks]

    async def episode(self, agent: Agent, task: Task, purpose: Purpose, repeat: int = 0) -> Episode:
        key = (task.id, repeat, agent.key)
        if key not in self._played:
            self._played[key] = await self._new_episode(agent, task, repeat)
        return self._played[key]

    async def _new_episode(self, agent: Agent, task: Task, repeat: int) -> Episode:
        episode = Episode.of(task)

        async def ask(role: Role, request: Request) -> Reply:
            reply = await self.models.ask(role, request, CallPosition(task.id, repeat, len(episode.steps)))
            episode.usage[role] = episode.usage.get(role, Usage()) + Usage.of(reply)
            return reply

        situation = Situation(self.env.description, self.procedure.specs, episode, ask, self.max_steps)
        while episode.status == "running":
            step = await agent.decide(situation)
            tell(step, success(self.procedure.output(task, step.tool or "")))
            episode.steps.append(step)
            episode.facts |= step.facts
            if step.is_last:
                episode.status = "done"
            elif len(episode.steps) == self.max_steps:
                episode.status = "step_limit"
                episode.cause = f"The episode reached its limit of {self.max_steps} steps."
        episode.score, episode.feedback = self.procedure.score(task, episode)[:2]
        return episode
