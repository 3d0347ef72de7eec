"""A game that is played with one tool, `step(command)`. Each seed is a task."""

from abc import abstractmethod
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import Functions
from pgraph.core.world import World
from pgraph.envs.harnesses.rewards import Rewards

_SEEDS = 1000


class Game(World):
    reward = 0.0

    def __init__(self, make: Callable[[], Any], rewards: Rewards, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._make, self._rewards, self.seed = make, rewards, task.data["seed"]

    @classmethod
    def environment(cls, made: Any, make: Callable[[], Any] | None, rewards: Rewards, about: str) -> Environment:
        return Environment(
            tasks=[Task(id=f"seed-{seed}", input="Play the game.", data={"seed": seed}) for seed in range(_SEEDS)],
            world=partial(cls, make or partial(deepcopy, made), rewards),
            description=f"Play a game, one command at a time, until it is over.\n\n{about}".strip(),
            simulated=True,
            split=(60, 30, 60),
            max_steps=50,
        )

    def tools(self) -> Functions:
        return [self.step]

    @abstractmethod
    def step(self, command: str) -> str: ...

    def score(self, episode: Episode) -> Score:
        feedback = f"The reward was {self.reward:g}." + ("" if self.over else " The game was not played to its end.")
        return Score(self._rewards.score(self.reward), feedback, {"reward": self.reward})
