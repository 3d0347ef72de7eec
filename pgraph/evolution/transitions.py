"""Trajectories as moves from one tool to the next, which is what both refiners reason about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any, NamedTuple

from pgraph.core.episode import Episode
from pgraph.core.tools.tool import FINISH
from pgraph.graph.ledger import FactLedger


class Transition(NamedTuple):
    task: str
    source: str | None
    """The tool called before, or None at the beginning."""
    target: str
    facts: dict[str, Any]
    """What was known when the target was chosen."""
    score: float
    """Of the whole episode."""
    arguments: dict[str, Any]
    """Of the target's call."""


class MoveTally(NamedTuple):
    source: str | None
    target: str
    episodes: int
    score: float


def transitions(episode: Episode) -> Iterator[Transition]:
    source, ledger, actions = None, FactLedger.of(episode.given, episode.observed), set(map(id, episode.actions))
    for step in episode.steps:
        if id(step) in actions:
            yield Transition(
                episode.task_id, source, step.tool or "", dict(ledger.facts), episode.score, step.arguments
            )
            source = step.tool
        step.record_in(ledger)
    if episode.status == "done":
        yield Transition(episode.task_id, source, FINISH, ledger.facts, episode.score, {})


def tallies(episodes: Iterable[Episode]) -> list[MoveTally]:
    """For each move, how many episodes made it and their mean score. The most common comes first."""
    scores = defaultdict(list)
    for episode in episodes:
        for move in dict.fromkeys((each.source, each.target) for each in transitions(episode)):
            scores[move].append(episode.score)
    found = [MoveTally(*move, len(each), fmean(each)) for move, each in scores.items()]
    return sorted(found, key=lambda tally: -tally.episodes)
