"""Keeping enough of a budget for the final test, judged by what episodes have cost so far."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from pgraph.core.episode import Episode
from pgraph.core.model import Usage
from pgraph.runtime.llm.budget import Budget

_MARGIN = 1.3
_FEWEST = 12
"""A smaller batch, such as a few failed tasks, is averaged with the episodes before it."""


@dataclass
class Reserve:
    budget: Budget
    test_tasks: int
    _first: tuple[float, float] | None = None
    """Calls and dollars for an episode of the starting graph, which stands in for ReAct."""
    _dearest: tuple[float, float] = (0.0, 0.0)
    _recent: list[Episode] = field(default_factory=list)

    def observe(self, episodes: Sequence[Episode]) -> None:
        self._recent = episodes = [*self._recent, *episodes][-max(_FEWEST, len(episodes)) :]
        total = sum((used for episode in episodes for used in episode.usage.values()), Usage())
        calls, usd = total.calls / len(episodes), total.usd / len(episodes)
        self._first = self._first or (calls, usd)
        self._dearest = max(calls, self._dearest[0]), max(usd, self._dearest[1])
        self.budget.held_back = _times(self._first, self.test_tasks * _MARGIN) + self.cost_of(self.test_tasks * _MARGIN)

    def cost_of(self, episodes: float) -> Usage:
        return _times(self._dearest, episodes)

    def release(self) -> None:
        self.budget.held_back = Usage()


def _times(cost: tuple[float, float], episodes: float) -> Usage:
    return Usage(calls=math.ceil(cost[0] * episodes), usd=cost[1] * episodes)
