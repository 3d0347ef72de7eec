"""A graph that is being tried on training tasks, and where a round gets one."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from pgraph.core.episode import Episode
from pgraph.core.task import Task
from pgraph.core.text import clip
from pgraph.evolution.history import Round
from pgraph.evolution.pairs import Pair, chunks, saving
from pgraph.evolution.parts import RefinerModel
from pgraph.evolution.search import Search
from pgraph.evolution.vetting import Objection, Vetting
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph

_ENOUGH_FAILURES = 5
_DOING_WELL = 0.5
_FIRST_FURTHER = 20


@dataclass
class Draft:
    graph: Graph
    edits: Edits = field(default_factory=Edits)
    """Those of the proposal that made it."""
    objection: Objection | None = None
    is_last: bool = False
    """Whether its refiner wants no further round."""
    scores: dict[str, float] = field(default_factory=dict)
    """On every task that it has run, by id."""
    runs: dict[str, tuple[Task, Episode]] = field(default_factory=dict)
    """Those worth showing: the ones that it was first tried on, and every later failure."""

    @property
    def tasks(self) -> list[Task]:
        return [task for task, _ in self.runs.values()]

    @property
    def episodes(self) -> list[Episode]:
        return [episode for _, episode in self.runs.values()]

    @property
    def failures(self) -> list[Task]:
        return [task for task, episode in self.runs.values() if episode.score < 1 and not episode.is_spoiled]

    @property
    def score(self) -> float:
        return round(fmean(self.scores.values()), 12)

    async def run(self, tasks: Sequence[Task], search: Search, phase: str) -> None:
        for task, episode in zip(tasks, await search.run(self.graph, tasks, phase), strict=True):
            self.scores[task.id], self.runs[task.id] = episode.score, (task, episode)

    async def look_for_failures(self, train: Sequence[Task], search: Search, phase: str) -> None:
        """While its episodes are free and it does well, try further tasks, until enough of them have failed."""
        if self.score < _DOING_WELL:
            return
        episodes = self.episodes
        further = [task for task in train if task.id not in self.scores]
        for chunk in chunks(further, _FIRST_FURTHER):
            if len(self.failures) >= _ENOUGH_FAILURES or not search.is_free(episodes):
                return
            episodes = await search.run(self.graph, chunk, phase)
            for task, episode in zip(chunk, episodes, strict=True):
                self.scores[task.id] = episode.score
                if episode.score < 1:
                    self.runs[task.id] = task, episode

    def means_beside(self, other: "Draft") -> tuple[float, float, int]:
        """Its mean score and the other's on the tasks that both have run, and the number of those."""
        common = [task for task in self.scores if task in other.scores]
        own, theirs = (round(fmean(draft.scores[task] for task in common), 12) for draft in (self, other))
        return own, theirs, len(common)

    def beats(self, other: "Draft") -> bool:
        """By its score, or with the same score by clearly fewer tokens."""
        own, theirs, _ = self.means_beside(other)
        return own > theirs or (own == theirs and saving(self._pairs(other)) > 0)

    def differs_from(self, other: "Draft") -> bool:
        """Whether any episode took another course, or met another failed expression."""
        return any(_course(pair.retained) != _course(pair.candidate) for pair in self._pairs(other))

    def _pairs(self, other: "Draft") -> list[Pair]:
        return [Pair(task, other.runs[key][1], run) for key, (task, run) in self.runs.items() if key in other.runs]

    def lesson(self, parent: "Draft") -> str:
        """How it did in training, and how its worst runs went wrong."""
        own, theirs, count = self.means_beside(parent)
        sentences = [f"On {count} training tasks it scored {own:.2f}, and the graph before it {theirs:.2f}."]
        failed = [episode for episode in self.episodes if episode.score < 1]
        harmed = [episode for episode in failed if episode.score < parent.scores.get(episode.task_id, 0)] or failed
        for trouble, times in Counter(map(_trouble, harmed)).most_common(2):
            sentences.append(f"In {times} of them: {trouble}")
        return " ".join(sentences)


@dataclass
class Drafter(ABC):
    """Gets each round its candidate from the refiner."""

    search: Search
    train: Sequence[Task]
    vetting: Vetting
    model: RefinerModel
    description: str
    """What the agent is for."""
    inherited: Sequence[Round]
    """The rejections of the run that this one started from."""

    @property
    def memory(self) -> list[Round]:
        return [*self.inherited, *filter(None, (each.rejection for each in self.search.rounds))]

    @property
    def has_replies(self) -> bool:
        return self.model.has_replies

    async def study(self, parent: Draft) -> None:  # noqa: B027 - the batch may be enough
        """Learn more of the parent than its batch has shown."""

    async def is_solved(self, parent: Draft) -> bool:
        """Whether the parent's scores leave nothing to learn."""
        return False

    def would_rewrite(self, graph: Graph) -> bool:
        """Whether the retained graph gets a closing round, in which it is rewritten for a reader."""
        return False

    @abstractmethod
    async def draft(self, parent: Draft, is_rewrite: bool) -> Draft:
        """Vetted, and with its edits to the parent. Raises UnreadableReply."""

    async def _has_full_validation(self) -> bool:
        parent = self.search.parent
        if all(episode.score == 1 for episode in parent.episodes):
            await self.search.validate(parent)
        return parent.score == 1


def _course(episode: Episode) -> object:
    return episode.status, [(step.call, step.observation, step.faults) for step in episode.steps]


def _trouble(episode: Episode) -> str:
    if fault := next((fault for step in episode.steps for fault in step.faults), None):
        return clip(fault, 300)
    last = episode.tools[-1] if episode.tools else "no call"
    return f"the run ended as {episode.status} after {last}. {clip(episode.feedback, 200)}".strip()
