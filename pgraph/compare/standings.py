"""Many methods on the same tasks: each one's score, and how it stands against ReAct and the best baseline."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from pydantic import BaseModel

from pgraph.compare import statistics
from pgraph.compare.comparison import Arm, Outcome, outcome_of
from pgraph.compare.outcomes import Kind, Outcomes
from pgraph.compare.paired import LEVEL, Tally, paired_interval, paired_p
from pgraph.core.episode import Episode
from pgraph.core.model import Usage

REACT = "react"
Pair = tuple[str, str]


class Contrast(BaseModel, frozen=True):
    other: str
    diff: float
    interval: tuple[float, float]
    tasks: Tally
    p: float
    p_holm: float
    """Corrected for all the pairs that the table compares."""
    fisher_p: float | None
    """On the numbers solved, unpaired. None where a task has several scores, which are not independent."""

    @property
    def outcome(self) -> Outcome:
        """The interval is of this pair alone. Among many pairs, some would look clear by chance."""
        return outcome_of(*self.interval) if self.p_holm < LEVEL else "no clear gain"


class Latency(BaseModel, frozen=True):
    """The seconds of an episode's model calls, as they were recorded when the calls were made."""

    median: float
    p95: float

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> "Latency | None":
        """None if some were stored with no duration."""
        if any("solver" in episode.usage and not episode.seconds for episode in episodes):
            return None
        median, p95 = statistics.percentiles([episode.seconds for episode in episodes], (50, 95))
        return cls(median=median, p95=p95)


class Standing(Arm, frozen=True):
    kind: Kind
    interval: tuple[float, float]
    """95%. It covers the choice of tasks, and takes the trained agents as they are."""
    by_seed: dict[int, float] = {}  # noqa: RUF012
    """The score under each seed, in a table over seeds."""
    spread: float | None = None
    """Their sample standard deviation. None unless the seeds gave different episodes."""
    tokens: float
    """Of the solver and the guide, for one episode."""
    usd: float
    """The same, in dollars."""
    latency: Latency | None = None
    training: Usage
    all_tokens: float | None = None
    """Those of training, and of one episode on each test task. None in a stored run that did not record it."""
    pass_hat: dict[int, float]
    identical_repeats: int = 0
    """The tasks whose repeats were all the same episode. If that is every task, `pass_hat` ends at 1."""
    scores: dict[str, list[float]]
    """By task, then by seed and repeat."""
    copied_from_seed: int | None = None
    notes: tuple[str, ...] = ()
    against_react: Contrast | None = None
    against_best: Contrast | None = None

    @classmethod
    def measure(cls, outcomes: Outcomes) -> "Standing":
        episodes, identical, notes = outcomes.episodes, outcomes.identical_repeats, list(outcomes.notes)
        scores: dict[str, list[float]] = {}
        for episode in episodes:
            scores.setdefault(episode.task_id, []).append(episode.score)
        arm, trials = Arm.of(episodes, outcomes.tasks, outcomes.overall), list(scores.values())
        repeats, used = min(map(len, trials)), arm.agent_usage
        if identical == len(trials):
            notes.append(f"its {repeats} repeats gave the same episodes, so they count as one")
            repeats = 1
        return cls(
            **dict(arm),
            kind=outcomes.kind,
            interval=statistics.mean_interval([fmean(each) for each in trials], [len(each) for each in trials]),
            tokens=used.tokens / len(episodes),
            usd=used.usd / len(episodes),
            latency=Latency.of(episodes) if outcomes.is_timed else None,
            training=outcomes.training,
            all_tokens=outcomes.training.tokens + used.tokens / len(episodes) * len(trials),
            pass_hat={k: statistics.pass_hat(trials, k) for k in range(1, repeats + 1)},
            identical_repeats=identical,
            scores=scores,
            copied_from_seed=outcomes.copied_from_seed,
            notes=tuple(notes),
        )


def with_contrasts(methods: Mapping[str, Standing]) -> dict[str, Standing]:
    to_react = {name: (name, REACT) for name in methods if name != REACT and REACT in methods}
    to_best = {}
    for name, standing in methods.items():
        rivals = [other for other in methods if other != name and methods[other].kind != "graph"]
        if rivals and standing.kind != "baseline":
            to_best[name] = name, max(rivals, key=lambda rival: methods[rival].score)
    contrasts = _contrasts(methods, [*to_react.values(), *to_best.values()])
    react, best = ({name: contrasts[pair] for name, pair in pairs.items()} for pairs in (to_react, to_best))
    return {
        name: standing.model_copy(update={"against_react": react.get(name), "against_best": best.get(name)})
        for name, standing in methods.items()
    }


def _contrasts(methods: Mapping[str, Standing], pairs: Sequence[Pair]) -> dict[Pair, Contrast]:
    alone = {(name, other): _contrast(methods[name], methods[other], other) for name, other in pairs}
    p_values = {frozenset(pair): each.p for pair, each in alone.items()}
    corrected = dict(zip(p_values, statistics.holm(list(p_values.values())), strict=True))
    return {pair: each.model_copy(update={"p_holm": corrected[frozenset(pair)]}) for pair, each in alone.items()}


def _contrast(one: Standing, other: Standing, name: str) -> Contrast:
    """Of this pair alone.

    Where the seeds' test splits overlap in part, a task weighs as often as it was run, as it does in the scores. The
    weights are scaled to at most 1, so that the weighted differences stay within the range that their bound needs.
    """
    # Rounded, so that the order of a sum cannot turn a tie into a win.
    by_task = [round(fmean(scores) - fmean(other.scores[task]), 12) for task, scores in one.scores.items()]
    runs = [len(scores) for scores in one.scores.values()]
    most = max(runs)
    weighted, scale = [each * (count / most) for each, count in zip(by_task, runs, strict=True)], most / fmean(runs)
    low, high = paired_interval(weighted)
    p = paired_p(weighted)
    return Contrast(
        other=name,
        diff=round(fmean(weighted) * scale, 12),
        interval=(max(-1.0, low * scale), min(1.0, high * scale)),
        tasks=Tally.of(by_task),
        p=p,
        p_holm=p,
        fisher_p=_fisher(one, other) if most == 1 else None,
    )


def _fisher(one: Standing, other: Standing) -> float:
    count = len(one.scores)
    return statistics.fisher_test(round(one.solved * count), count, round(other.solved * count), count)
