"""A Gymnasium environment whose actions are text or a few numbers."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

from pgraph.core.environment import Environment
from pgraph.core.text import clip, compact_json
from pgraph.core.tools.declaration import ToolError
from pgraph.core.values import as_data
from pgraph.envs.harnesses.game import Game
from pgraph.envs.harnesses.rewards import Rewards
from pgraph.errors import InputError

_LONGEST_RULES = 3000


def named(name: str) -> Callable[[], Any]:
    modes = gymnasium.make(name).metadata.get("render_modes", ())
    return partial(gymnasium.make, name, render_mode="ansi") if "ansi" in modes else partial(gymnasium.make, name)


def environment(made: Any, make: Callable[[], Any] | None, rewards: Rewards | None) -> Environment:
    if not isinstance(made.action_space, gymnasium.spaces.Text | gymnasium.spaces.Discrete):
        raise InputError(f"The game's actions must be Text or Discrete, and are {made.action_space}.")
    rules = clip(inspect.cleandoc(type(made.unwrapped).__doc__ or ""), _LONGEST_RULES)
    return GymnasiumGame.environment(made, make, rewards or Rewards(), rules)


class GymnasiumGame(Game):
    _game: Any = None

    async def start(self) -> str:
        self._game = self._make()
        return self._shown(self._game.reset(seed=self.seed)[0])

    def step(self, command: str) -> str:
        """Make one move, and see what follows."""
        observation, reward, is_ended, is_cut, _ = self._game.step(self._action(command))
        self.reward, self.over = self.reward + float(reward), bool(is_ended or is_cut)
        return self._shown(observation)

    def close(self) -> None:
        if self._game:
            self._game.close()

    def _action(self, command: str) -> str | int:
        if isinstance(space := self._game.action_space, gymnasium.spaces.Text):
            return command
        numbers = range(int(space.start), int(space.start + space.n))
        if command.strip() not in map(str, numbers):
            raise ToolError(f"a command is a number from {numbers[0]} to {numbers[-1]}")
        return int(command)

    def _shown(self, observation: Any) -> str:
        if isinstance(observation, str):
            return observation
        text = compact_json(as_data(observation))  # numpy prints only the corners of a large array
        return f"Observation: {text}\n{self._game.render()}" if self._game.render_mode == "ansi" else text
