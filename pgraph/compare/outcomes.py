"""What a method did on the test tasks under one seed, before any statistic is taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pgraph.compare.comparison import Overall
from pgraph.core.episode import Episode
from pgraph.core.model import Usage
from pgraph.core.task import Task
from pgraph.core.text import digest

Kind = Literal["baseline", "graph", "own"]
"""`graph` methods use the procedural graph. The best baseline is the best of all that do not."""


def course(episode: Episode) -> str:
    """Equal for two episodes in which the same was advised, said, done and scored."""
    steps = [(step.advice, step.text, step.call, step.observation) for step in episode.steps]
    return digest([steps, episode.status, episode.score])


@dataclass(frozen=True)
class Outcomes:
    kind: Kind
    episodes: Sequence[Episode]
    """Of every repeat."""
    training: Usage = field(default_factory=Usage)
    notes: Sequence[str] = ()
    courses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By task, then by repeat. Empty where there is no other repeat or seed to tell them from."""
    is_timed: bool = True
    """Whether the episodes' seconds are those of all the agent's calls to a model."""
    copied_from_seed: int | None = None
    """The seed under which these episodes were run, if it is another."""
    tasks: Sequence[Task] = ()
    overall: Overall | None = None
    """The tasks give their kinds, and this the environment's figures for a whole split."""

    @property
    def identical_repeats(self) -> int:
        """The tasks that were repeated, and took the same course every time."""
        return sum(len(each) > 1 and len(set(each)) == 1 for each in self.courses.values())
