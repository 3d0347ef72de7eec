"""The state of a search: the graphs that it has accepted, and their validation scores by task."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pgraph.core.episode import Episode
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.evolution.history import Evaluate, Round, displaces, mean_score
from pgraph.graph.schema import Graph


@dataclass(eq=False)
class Candidate:
    """A graph, with its runs on the validation tasks."""

    graph: Graph
    episodes: list[Episode] = field(default_factory=list, repr=False)
    """In the order of the tasks."""
    score: float | None = None
    """The mean, once the graph has run on every validation task."""

    @property
    def scores(self) -> dict[str, float]:
        """By task id."""
        return {episode.task_id: episode.score for episode in self.episodes}


class Search:
    """What a gate reads. It holds no test task."""

    def __init__(self, graph: Graph, validation: Sequence[Task], evaluate: Evaluate, simulated: bool = False) -> None:
        self.retained = Candidate(graph)
        """The accepted candidate with the highest validation score, and the newest of equals. It is the result."""
        self.pool = [self.retained]
        """The starting graph and the accepted candidates, oldest first. A gate may remove those it has no use for."""
        self.parent = self.retained
        """The candidate that this round edits."""
        self.batch: list[tuple[Task, Episode]] = []
        """This round's training tasks, each with the parent's episode."""
        self.rounds: list[Round] = []
        """The rounds that have been decided."""
        self.number = 0
        """This round's, or 0 before the first."""
        self.repeat = 0
        """Episodes with the same number share the replies to identical requests."""
        self.validation = validation
        self._evaluate = evaluate
        self._simulated = simulated

    async def run(self, graph: Graph, tasks: Sequence[Task], phase: str, repeat: int | None = None) -> list[Episode]:
        """The graph's episodes on the tasks. One that is stored is not run again."""
        if not tasks:
            return []
        purpose = Purpose(phase, self.number)
        return await self._evaluate(graph, tasks, purpose, self.repeat if repeat is None else repeat)

    async def validate(self, candidate: Candidate, count: int | None = None) -> None:
        """See that the candidate has run on all validation tasks, or on the first `count`."""
        tasks = self.validation[len(candidate.episodes) : count]
        if not tasks:
            return
        if candidate in self.pool:  # only the starting graph is in it with tasks left to run
            candidate.episodes += await self._evaluate(candidate.graph, tasks, Purpose("validate", method="start"), 0)
        else:
            candidate.episodes += await self.run(candidate.graph, tasks, "validate")
        if len(candidate.episodes) == len(self.validation):
            candidate.score = mean_score(candidate.episodes)

    def accept(self, candidate: Candidate) -> None:
        self.pool.append(candidate)
        if displaces(candidate.score, self.retained.score):
            self.retained = candidate

    def is_free(self, episodes: Sequence[Episode]) -> bool:
        """Whether they asked no model and touched nothing real. Such episodes also end the same way every time."""
        return self._simulated and not any(used.calls for episode in episodes for used in episode.usage.values())
