"""The final test: a graph against ReAct on the same tasks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from pgraph.compare.statistics import paired_interval
from pgraph.core.episode import Episode
from pgraph.core.model import Usage, added_up


class Arm(BaseModel, frozen=True):
    """How one agent did on a set of tasks."""

    score: float
    solved: float
    """The share of episodes with the full score."""
    steps: float
    usage: dict[str, Usage]
    """By role, for all episodes, counting replayed calls as if they were paid."""
    troubles: dict[str, int]

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> "Arm":
        return cls(
            score=fmean(episode.score for episode in episodes),
            solved=fmean(episode.score == 1 for episode in episodes),
            steps=fmean(len(episode.steps) for episode in episodes),
            usage=added_up(episode.usage for episode in episodes),
            troubles=Counter(trouble for episode in episodes for trouble in _troubles(episode)),
        )


def _troubles(episode: Episode) -> Iterable[str]:
    if episode.status == "step_limit":
        yield "episodes at the step limit"
    if any(step.shortening for step in episode.steps):
        yield "episodes shortened to fit the window"
    for step in episode.steps:
        if step.error:
            yield "tool errors" if step.error == "tool" else "unusable replies"
        if step.missed:
            yield "steps outside the graph"


Outcome = Literal["clear gain", "no clear gain", "clear loss"]


def outcome_of(low: float, high: float) -> Outcome:
    """What the interval of a difference shows."""
    return "clear gain" if low > 0 else "clear loss" if high < 0 else "no clear gain"


class Comparison(BaseModel, frozen=True):
    n: int
    react: float
    graph: float
    diff: float
    interval: tuple[float, float]
    verdict: Outcome
    arms: dict[Literal["react", "graph"], Arm]

    @classmethod
    def of(cls, react: Sequence[Episode], graph: Sequence[Episode]) -> "Comparison":
        differences = [guided.score - plain.score for plain, guided in zip(react, graph, strict=True)]
        low, high = paired_interval(differences)
        plain, guided = Arm.of(react), Arm.of(graph)
        return cls(
            n=len(differences),
            react=plain.score,
            graph=guided.score,
            diff=fmean(differences),
            interval=(low, high),
            verdict=outcome_of(low, high),
            arms={"react": plain, "graph": guided},
        )
