"""Running the episodes of training within its limits, with enough kept back for validation and the test."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pgraph.core.episode import Agent, Episode
from pgraph.core.model import Usage
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.budget import Budget, TrainingLimit
from pgraph.runtime.runner import Runner

STEPS = "training_steps"
"""In a run's records: the steps of all episodes that training has run."""
_MARGIN = 1.3
_FEWEST = 12
"""A smaller batch, such as a few failed tasks, is averaged with the episodes before it."""


@dataclass
class TrainingRunner:
    runner: Runner
    budget: Budget
    agent_of: Callable[[Graph], Agent]
    mode: str
    validation_tasks: int
    test_tasks: int
    most_steps: int | None = None
    used: dict[str, Task] = field(default_factory=dict)
    """The tasks that training has run or shown, by id."""
    _first: Usage | None = None
    """What the test costs with the starting graph, which stands in for ReAct."""
    _dearest: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Calls, tokens and dollars for an episode."""
    _recent: list[Episode] = field(default_factory=list)

    async def __call__(self, graph: Graph, tasks: Sequence[Task], purpose: Purpose, repeat: int) -> list[Episode]:
        purpose = purpose._replace(graph=graph.digest, mode=self.mode)
        episodes = await self.play(self.agent_of(graph), tasks, purpose, repeat)
        self._keep_back_the_test(episodes)
        return episodes

    async def play(self, agent: Agent, tasks: Sequence[Task], purpose: Purpose, repeat: int = 0) -> list[Episode]:
        """Under a limit on steps, only as many episodes begin at once as could all run to their full length."""
        self.used |= {task.id: task for task in tasks}
        if self.most_steps is not None:
            new = [task for task in tasks if not self.runner.records.episode(task.id, repeat, agent.key)]
            while new:
                room = self.require_room(1, purpose)
                await self.runner.batch(agent, new[:room], purpose, repeat)
                new = new[room:]
        return await self.runner.batch(agent, tasks, purpose, repeat)

    def stored(self, graph: Graph, tasks: Sequence[Task]) -> list[Episode]:
        """Its episodes on those of the tasks that it has run."""
        key = self.agent_of(graph).key
        return [episode for task in tasks if (episode := self.runner.records.episode(task.id, 0, key))]

    def count(self, episode: Episode) -> None:
        """A world whose calls take several steps of its own reports them as the measure `steps`."""
        self.runner.records.set(STEPS, self.steps + int(episode.measures.get("steps", len(episode.steps))))

    @property
    def steps(self) -> int:
        return int(self.runner.records.get(STEPS) or 0)

    def steps_left(self, purpose: Purpose) -> int | None:
        if self.most_steps is None:
            return None
        kept = 0 if purpose.phase == "validate" else self.validation_tasks * self.runner.max_steps
        return max(0, self.most_steps - self.steps - kept)

    def require_room(self, episodes: int, purpose: Purpose) -> int:
        """Returns how many may begin."""
        left = self.steps_left(purpose)
        if (room := episodes if left is None else left // self.runner.max_steps) < episodes:
            raise TrainingLimit(
                f"Training has used {self.steps:,} of its {self.most_steps:,} steps. What is left cannot buy an "
                f"episode of up to {self.runner.max_steps:,} steps beside a validation."
            )
        return room

    def cost_of(self, episodes: float) -> Usage:
        """By the dearest batch so far."""
        calls, tokens, usd = (each * episodes for each in self._dearest)
        return Usage(math.ceil(calls), math.ceil(tokens), usd=usd)

    def _keep_back_the_test(self, episodes: Sequence[Episode]) -> None:
        self._recent = episodes = [*self._recent, *episodes][-max(_FEWEST, len(episodes)) :]
        total = sum((used for episode in episodes for used in episode.usage.values()), Usage())
        calls, tokens, usd = (each / max(1, len(episodes)) for each in (total.calls, total.tokens, total.usd))
        self._dearest = max(calls, self._dearest[0]), max(tokens, self._dearest[1]), max(usd, self._dearest[2])
        test = self.cost_of(self.test_tasks * _MARGIN)
        self._first = self._first or test
        self.budget.held_back = self._first + test
