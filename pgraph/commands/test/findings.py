"""What many trials show: accuracy, invariants, coverage, entropy and escalations."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from pgraph.commands.test.suite import Invariant, Suite
from pgraph.commands.test.trials import Trial
from pgraph.compare.comparison import troubles
from pgraph.core.episode import automatic_share
from pgraph.graph.schema import Graph


class Failure(BaseModel, frozen=True):
    case: str
    problem: str
    path: list[str]
    facts: dict[str, Any]


class EdgeCount(BaseModel, frozen=True):
    source: str
    target: str
    when: str
    condition: str
    taken: int


class InvariantCount(BaseModel, frozen=True):
    invariant: str
    applied: int
    broken: int


class Findings(BaseModel, frozen=True):
    n: int
    failed: int
    unjudged: int
    """Scenarios that went wrong where only real values of the facts in `needs` could show whether the graph does."""
    needs: list[str]
    path_accuracy: float | None
    """Over the cases that expect a path."""
    outcome_accuracy: float | None
    """Over those that expect an outcome."""
    escalation_rate: float
    edge_coverage: float
    automatic: float
    """The share of steps that code took, with no model."""
    troubles: dict[str, int]
    heat: list[EdgeCount]
    entropy: dict[str, float]
    """In bits, of the edges taken from each fork that was reached."""
    invariants: list[InvariantCount]
    failures: list[Failure]
    """Every failed case, and one scenario for each kind of failure."""

    @classmethod
    def of(cls, graph: Graph, suite: Suite, trials: Sequence[Trial], drawn: bool = False) -> "Findings":
        taken = Counter(index for trial in trials for index in trial.edges)
        heat = [
            EdgeCount(source=e.source, target=e.target, when=e.when, condition=e.condition, taken=taken[i])
            for i, e in enumerate(graph.all_edges)
        ]
        paths = [right for trial in trials if (right := trial.path_is_right) is not None]
        escalations = set(_escalations(graph) if suite.escalations is None else suite.escalations)
        outcomes = [trial.outcome_is_right for trial in trials if trial.case.states_outcome and not drawn]
        judged = [trial for trial in trials if not trial.needs]
        problems = [(trial, list(_problems(trial, suite.invariants))) for trial in judged]
        kinds: dict[object, tuple[Trial, str, Sequence[str]]] = {}
        for trial, found in problems:
            for problem, conditions in found:
                kinds.setdefault(problem if drawn else len(kinds), (trial, problem, conditions))
        return cls(
            n=len(trials),
            failed=sum(bool(found) for _, found in problems),
            unjudged=len(trials) - len(judged),
            needs=sorted({name for trial in trials for name in trial.needs}),
            path_accuracy=fmean(paths) if paths else None,
            outcome_accuracy=fmean(outcomes) if outcomes else None,
            escalation_rate=fmean(t.status == "escalated" or not escalations.isdisjoint(t.path) for t in trials),
            edge_coverage=len(taken) / len(heat) if heat else 1.0,
            automatic=automatic_share(trial.episode for trial in trials),
            troubles=troubles(trial.episode for trial in judged),
            heat=heat,
            entropy=_entropy(heat),
            invariants=[_kept(invariant, judged) for invariant in suite.invariants],
            failures=[
                Failure(case=t.case.id, problem=problem, path=t.path, facts=t.deciding_facts(*conditions))
                for t, problem, conditions in kinds.values()
            ],
        )


def _escalations(graph: Graph) -> Iterator[str]:
    return (node.id for node in graph.all_nodes if "escalat" in f"{node.id} {node.tool}".lower())


def _problems(trial: Trial, invariants: Sequence[Invariant]) -> Iterator[tuple[str, Sequence[str]]]:
    """Each with the conditions that it turns on."""
    case = trial.case
    if trial.status != case.status:
        yield f"ended as {trial.status}, not {case.status}. {trial.message}".strip(), ()
    elif trial.path_is_right is False:
        wrong_nodes = case.path is not None and list(case.path) != trial.path
        expected = case.path if wrong_nodes else case.calls
        yield f"expected the {'path' if wrong_nodes else 'calls'} {' -> '.join(expected or ['none'])}", ()
    elif not trial.outcome_is_right:
        yield f"expected the outcome {' and '.join(filter(None, [case.outcome, case.expect]))}", [case.expect]
    for invariant in invariants:
        if trial.keeps(invariant) is False:
            yield f"broke the invariant: {invariant}", [invariant.when, invariant.require]


def _kept(invariant: Invariant, trials: Sequence[Trial]) -> InvariantCount:
    kept = Counter(trial.keeps(invariant) for trial in trials)
    return InvariantCount(invariant=str(invariant), applied=kept[True] + kept[False], broken=kept[False])


def _entropy(heat: Sequence[EdgeCount]) -> dict[str, float]:
    forks = defaultdict(list)
    for edge in heat:
        forks[edge.source].append(edge.taken)
    return {
        source: sum(count / total * math.log2(total / count) for count in counts if count)
        for source, counts in forks.items()
        if len(counts) > 1 and (total := sum(counts))
    }
