"""What comes first wherever a run is shown: the verdict, the scores behind it, and the cost."""

from dataclasses import dataclass, field

from pgraph.core.model import Usage
from pgraph.display.bench.conclusions import Conclusion, conclusions
from pgraph.display.bench.tables import grids
from pgraph.display.grid import Grid, comparison_grids, dollars, figure, looks, share, usage_grid
from pgraph.results.bench import BenchRecord
from pgraph.results.evolve import EvolveRecord


@dataclass(frozen=True)
class Spent:
    """Money, and looks at the test split."""

    usage: dict[str, Usage]
    test_looks: int
    unsettled: Usage = field(default_factory=Usage)
    """Calls that began and have not ended, at the most that they can cost. They are not in `usage`."""

    @property
    def figures(self) -> dict[str, str]:
        total = sum(self.usage.values(), Usage())
        priced = {"cost": dollars(total.usd)} if total.usd else {}
        return priced | {"model calls": f"{total.calls:,}", "tokens": f"{total.tokens:,}"}

    @property
    def grid(self) -> Grid:
        notes = [looks(self.test_looks)]
        if self.unsettled.calls:
            most = f" They may cost up to {dollars(self.unsettled.usd)} more." if self.unsettled.usd else ""
            notes.insert(0, f"Not counted: calls that are under way or were cut off, {self.unsettled.calls:,}.{most}")
        return usage_grid(self.usage)._replace(notes=tuple(notes))


@dataclass(frozen=True)
class Headline:
    title: str
    status: str
    verdicts: list[Conclusion]
    grids: list[Grid]
    spent: Spent
    message: str = ""
    scores: dict[str, str] = field(default_factory=dict)
    """The few that matter most, by name."""
    training: dict[str, str] = field(default_factory=dict)
    """What it took, beside models' calls."""
    history: str = ""
    """When the run was begun and resumed."""


def headline(result: EvolveRecord | BenchRecord, spent: Spent) -> Headline:
    status = "unfinished" if result.status == "running" else result.status
    if isinstance(result, BenchRecord):
        title = ", ".join(dict.fromkeys(table.env for table in result.tables)) or result.out.name
        return Headline(title, status, list(conclusions(result)), list(grids(result)), spent, result.message)
    verdict = Conclusion(result.verdict, result.test.verdict if result.test else None)
    tables = comparison_grids(result.test) if result.test else []
    took = {"bytes served to the refiner": result.served, "steps of training": result.training_steps}
    training = {name: f"{count:,}" for name, count in took.items() if count}
    return Headline(result.env, status, [verdict], tables, spent, result.message, _scores(result), training)


def _scores(result: EvolveRecord) -> dict[str, str]:
    if test := result.test:
        scores, automatic = {"graph, on test": test.graph, "ReAct, on test": test.react}, test.arms["graph"].automatic
    else:
        scores, automatic = {"validation, which flatters": result.validation}, result.automatic
    shown = {name: figure(score) for name, score in scores.items() if score is not None}
    return shown | {"steps taken by code": share(automatic)} if automatic else shown
