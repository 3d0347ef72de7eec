"""The final test: a graph against ReAct on the same tasks, or alone where there is no model."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from pgraph.agents.tracker import PRECONDITION
from pgraph.compare.paired import Tally, paired_interval
from pgraph.compare.statistics import mean_interval
from pgraph.core.episode import Episode, Step, automatic_share, mean_measures
from pgraph.core.model import ENVIRONMENT_ROLES, Usage, added_up
from pgraph.core.task import Task
from pgraph.errors import PgraphError

Overall = Callable[[Mapping[str, float]], Mapping[str, float]]


class KindScore(BaseModel, frozen=True):
    episodes: int
    score: float


class Arm(BaseModel, frozen=True):
    """How one agent did on a set of tasks."""

    score: float
    solved: float
    """The share of episodes with the full score."""
    steps: float
    automatic: float | None = None
    """The share of steps that code took, with no model. None in a stored run that did not record it."""
    usage: dict[str, Usage]
    """By role, for all episodes, counting replayed calls as if they were paid."""
    troubles: dict[str, int]
    measures: dict[str, float] = {}
    """The means of the scorer's further figures, and what the environment makes of them."""
    kinds: dict[str, KindScore] = {}

    @classmethod
    def of(cls, episodes: Sequence[Episode], tasks: Iterable[Task] = (), overall: Overall | None = None) -> "Arm":
        means = mean_measures(episodes)
        return cls(
            score=fmean(episode.score for episode in episodes),
            solved=fmean(episode.score == 1 for episode in episodes),
            steps=fmean(len(episode.steps) for episode in episodes),
            automatic=automatic_share(episodes),
            usage=added_up(episode.usage for episode in episodes),
            troubles=troubles(episodes),
            measures={**(overall(means) if overall else {}), **means},
            kinds=by_kind(episodes, tasks),
        )

    @property
    def agent_usage(self) -> Usage:
        return sum((used for role, used in self.usage.items() if role not in ENVIRONMENT_ROLES), Usage())


def by_kind(episodes: Iterable[Episode], tasks: Iterable[Task]) -> dict[str, KindScore]:
    kinds = {task.id: task.kind for task in tasks}
    scores: dict[str, list[float]] = {}
    for episode in episodes:
        if kind := kinds.get(episode.task_id):
            scores.setdefault(kind, []).append(episode.score)
    return {kind: KindScore(episodes=len(scores[kind]), score=fmean(scores[kind])) for kind in sorted(scores)}


def spoiled_tasks(episodes: Sequence[Episode]) -> set[str]:
    """Those that no arm is scored on. Give the episodes of all arms."""
    spoiled = {episode.task_id for episode in episodes if episode.is_spoiled}
    if episodes and all(episode.task_id in spoiled for episode in episodes):
        cause = next(episode.cause for episode in episodes if episode.is_spoiled)
        raise PgraphError(f"There is no score, since an episode of every task was spoiled. {cause}".strip())
    return spoiled


def without(tasks: Collection[str], episodes: Iterable[Episode]) -> list[Episode]:
    return [episode for episode in episodes if episode.task_id not in tasks]


def left_out(count: int) -> str:
    return f"Further tasks that were spoiled, by no fault of the agent, and are left out: {count}." if count else ""


def troubles(episodes: Iterable[Episode]) -> Counter[str]:
    return Counter(trouble for episode in episodes for trouble in _troubles(episode))


def _troubles(episode: Episode) -> Iterable[str]:
    if episode.is_spoiled:
        yield "spoiled episodes"
    if episode.status == "denied" and any(step.failure.get("kind") == "denied" for step in episode.steps):
        yield "episodes ended by guards.policy"
    if episode.status == "step_limit":
        yield "episodes at the step limit"
    if any(step.shortening for step in episode.steps):
        yield "episodes shortened to fit the window"
    for step in episode.steps:
        if is_refused(step):
            yield "calls refused by a precondition"
        elif step.error:
            yield "tool errors" if step.error == "tool" else "unusable replies"
        if step.missed:
            yield "steps outside the graph"
        for _ in step.faults:
            yield "failed expressions"
        yield from step.troubles


def is_refused(step: Step) -> bool:
    return step.failure.get("kind") == PRECONDITION


Outcome = Literal["clear gain", "no clear gain", "clear loss"]


def outcome_of(low: float, high: float) -> Outcome:
    """What the interval of a difference shows."""
    return "clear gain" if low > 0 else "clear loss" if high < 0 else "no clear gain"


class Comparison(BaseModel, frozen=True):
    """With no model there is no ReAct, and `react`, `diff`, `interval` and `verdict` are None."""

    n: int
    react: float | None
    graph: float
    graph_interval: tuple[float, float] | None = None
    """95%, of the graph's own score. None in a stored run that did not record it."""
    diff: float | None
    interval: tuple[float, float] | None
    """95%, of the difference."""
    tasks: Tally | None = None
    """The graph's wins, ties and losses."""
    left_out: int = 0
    """The further tasks, on which an episode of either arm was spoiled."""
    verdict: Outcome | None
    arms: dict[Literal["react", "graph"], Arm]

    @classmethod
    def of(
        cls,
        react: Sequence[Episode] | None,
        graph: Sequence[Episode],
        tasks: Sequence[Task] = (),
        overall: Overall | None = None,
    ) -> "Comparison":
        spoiled = spoiled_tasks([*(react or ()), *graph])
        graph, react = without(spoiled, graph), None if react is None else without(spoiled, react)
        guided = Arm.of(graph, tasks, overall)
        alone = cls(
            n=len(graph),
            left_out=len(spoiled),
            react=None,
            graph=guided.score,
            graph_interval=mean_interval([episode.score for episode in graph]),
            diff=None,
            interval=None,
            verdict=None,
            arms={"graph": guided},
        )
        if react is None:
            return alone
        differences = [ours.score - theirs.score for theirs, ours in zip(react, graph, strict=True)]
        plain, interval = Arm.of(react, tasks, overall), paired_interval(differences)
        paired = {
            "react": plain.score,
            "diff": fmean(differences),
            "interval": interval,
            "tasks": Tally.of(differences),
            "verdict": outcome_of(*interval),
            "arms": {"react": plain, "graph": guided},
        }
        return alone.model_copy(update=paired)

    def __str__(self) -> str:
        return " ".join(
            filter(None, [self._scores(), self.tasks.in_words if self.tasks else "", left_out(self.left_out)])
        )

    def _scores(self) -> str:
        if self.verdict and self.interval:
            low, high = self.interval
            return (
                f"{self.verdict.capitalize()}: the graph scored {self.graph:.2f} and ReAct {self.react:.2f} on "
                f"{self.n} test tasks (difference {self.diff:+.2f}, 95% interval {low:+.2f} to {high:+.2f})."
            )
        low, high = self.graph_interval or (0, 1)
        return (
            f"With no model, the graph scored {self.graph:.2f} on {self.n} test tasks "
            f"(95% interval {low:.2f} to {high:.2f}). ReAct was not run, so there is no comparison."
        )
