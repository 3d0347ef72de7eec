"""A TextArena game for one player."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any

import textarena

from pgraph.core.environment import Environment
from pgraph.envs.harnesses.game import Game
from pgraph.envs.harnesses.rewards import Rewards

_drawing = Lock()


def named(name: str) -> Callable[[], Any]:
    return partial(textarena.make, name)


def environment(made: Any, make: Callable[[], Any] | None, rewards: Rewards | None) -> Environment:
    """A game gives -1 for a move against its rules, and otherwise the share of it that was solved."""
    return ArenaGame.environment(made, make, rewards or Rewards(-1, 1), "")


class ArenaGame(Game):
    _seen = ""
    _draws: Any = None

    async def start(self) -> str:
        self._draws = random.Random(self.seed).getstate()
        with self._own_draws():
            self._game = self._make()
            self._game.reset(num_players=1, seed=self.seed)
            return self._news()

    def step(self, command: str) -> str:
        """Make one move, in the form that the rules give, and see what follows."""
        with self._own_draws():
            self.over, _ = self._game.step(action=command)
            news = self._news()
            if self.over:
                self.reward = float(self._game.close()[0][0])
        return news

    def _news(self) -> str:
        """Some games repeat all that was said so far."""
        earlier, self._seen = self._seen, str(self._game.get_observation()[1])
        return self._seen.removeprefix(earlier).strip()

    @contextmanager
    def _own_draws(self) -> Iterator[None]:
        """Games draw from Python's one generator, so those that run at once would change each other's course."""
        with _drawing:
            before = random.getstate()
            random.setstate(self._draws)
            try:
                yield
            finally:
                self._draws = random.getstate()
                random.setstate(before)
