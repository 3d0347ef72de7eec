"""Two graphs' episodes on the same task, and what a list of such pairs says."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pgraph.core.episode import Episode
from pgraph.core.task import Task

_CLEARLY_FEWER = 0.9
"""The share of one graph's tokens below which another's are clearly fewer."""


class Pair(NamedTuple):
    task: Task
    retained: Episode
    candidate: Episode

    @property
    def difference(self) -> float:
        is_spoiled = self.candidate.is_spoiled or self.retained.is_spoiled
        return 0 if is_spoiled else self.candidate.score - self.retained.score


def gain(pairs: Sequence[Pair]) -> float:
    """Rounded, so that the order of a sum cannot turn a tie into a loss."""
    return round(sum(pair.difference for pair in pairs), 9)


def tokens(episode: Episode) -> int:
    """The agent's own. A judge's and a simulated user's are the environment's."""
    return sum(used.tokens for role, used in episode.usage.items() if role not in ("judge", "user"))


def saving(pairs: Sequence[Pair]) -> int:
    """1 if the candidate spends clearly fewer tokens, -1 if the retained graph does, and otherwise 0.

    Tasks on which either scores nothing do not count, since giving up early is no saving.
    """
    pairs = [pair for pair in pairs if pair.retained.score and pair.candidate.score]
    before, after = sum(tokens(pair.retained) for pair in pairs), sum(tokens(pair.candidate) for pair in pairs)
    if after < _CLEARLY_FEWER * before:
        return 1
    return -1 if before < _CLEARLY_FEWER * after else 0


def cross_section(pairs: Sequence[Pair], most: int) -> list[Pair]:
    """Some of the pairs whose scores differ, with wins and losses in proportion."""
    ranked = sorted((pair for pair in pairs if pair.difference), key=lambda pair: pair.difference)
    count = min(most, len(ranked))
    return [ranked[(2 * index + 1) * len(ranked) // (2 * count)] for index in range(count)]


def is_repeat(first: Episode, second: Episode) -> bool:
    """Word for word. Call ids and timings do not count."""

    def content(episode: Episode) -> object:
        return episode.score, [(step.advice, step.text, step.call, step.observation) for step in episode.steps]

    return content(first) == content(second)


def chunks(tasks: Sequence[Task], first: int) -> Iterator[Sequence[Task]]:
    """Each is twice all before it, so there are few waits. None depends on concurrency or on timing."""
    done = 0
    while chunk := tasks[done : 3 * done or first]:
        yield chunk
        done += len(chunk)
