"""The record of a round, and how episodes are run and averaged."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, Protocol

from pydantic import BaseModel

from pgraph.core.episode import Episode
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph

Decision = Literal["accepted", "rejected", "invalid", "duplicate", "no_verdict"]
NOTEBOOK = "notebook"
"""In a run's records: the refiner's notes."""


class Round(BaseModel, frozen=True):
    number: int
    decision: Decision
    reason: str
    """Shown to the refiner later, so it never speaks of a single validation task."""
    edits: Edits | None = None
    """None when the refiner's reply could not be read, or was never given."""
    dropped: Edits | None = None
    """In runs of 0.2.0 and before: what was left out of a proposal of which only `edits` was accepted."""
    parent: str
    candidate: str | None = None
    """Like `parent`, a graph's digest."""
    train: float | None = None
    validation_before: float | None = None
    """The parent's, if it ran on every validation task."""
    validation: float | None = None
    """None unless the candidate ran on every validation task."""
    lesson: str = ""
    """What went wrong when a rejected candidate ran on training tasks."""
    rewrite: bool = False
    """Whether it is a closing round, in which the graph is only rewritten for a reader."""

    @property
    def rejection(self) -> "Round | None":
        """What the refiner should not propose again."""
        if self.dropped:
            return self.model_copy(update={"decision": "rejected", "reason": "did harm", "edits": self.dropped})
        if self.decision == "accepted":
            return None
        return self.model_copy(update={"reason": f"{self.reason}. {self.lesson}"}) if self.lesson else self


def starting_score(rounds: Sequence[Round]) -> float | None:
    """The starting graph's on validation, if it ran on every task."""
    scores = [each.validation_before for each in rounds if each.parent == rounds[0].parent]
    return next((score for score in reversed(scores) if score is not None), None)


def displaces(score: float | None, retained: float | None) -> bool:
    """Whether an accepted candidate becomes the retained graph. A gate may accept a worse one into its pool."""
    return score is None or retained is None or score >= retained


def retained_after(rounds: Sequence[Round]) -> Iterator[tuple[str, float | None]]:
    """The retained graph's digest and validation score, after each round."""
    scores: dict[str, float | None] = {}
    retained = ""
    for each in rounds:
        retained = retained or each.parent
        if each.validation_before is not None:
            scores[each.parent] = each.validation_before
        if each.candidate and each.decision == "accepted" and displaces(each.validation, scores.get(retained)):
            retained = each.candidate
            scores[retained] = each.validation
        yield retained, scores.get(retained)


class Evaluate(Protocol):
    """All that the optimizer knows of running an agent."""

    async def __call__(self, graph: Graph, tasks: Sequence[Task], purpose: Purpose, repeat: int) -> list[Episode]: ...


def mean_score(episodes: Sequence[Episode]) -> float:
    """Of those that were not spoiled. It is rounded, so that the order of a sum cannot turn a tie into a loss."""
    return round(fmean([episode.score for episode in episodes if not episode.is_spoiled] or [0]), 12)
