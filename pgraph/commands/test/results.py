"""What `test` and `diff` return."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from pgraph.commands.test.findings import Findings
from pgraph.commands.test.trials import Trial
from pgraph.graph.schema import Graph


class Tested(BaseModel, frozen=True):
    status: Literal["passed", "failed"]
    cases: Findings | None
    scenarios: Findings | None
    score: float | None
    """The environment's own, over the cases."""
    skipped: int
    """Cases that need a model, when none was given."""
    stand_ins: list[str]

    @property
    def exit_code(self) -> int:
        return int(self.status == "failed")


class Rerouted(BaseModel, frozen=True):
    """Runs that now take another way, or give another answer. `facts` are those of the first."""

    before: list[str]
    after: list[str]
    status_before: str
    status_after: str
    answer_before: str
    answer_after: str
    cases: list[str]
    facts: dict[str, Any]


class Difference(BaseModel, frozen=True):
    changes: list[str]
    cases_run: int
    cases: list[Rerouted]
    scenarios_run: int
    scenarios: list[Rerouted]


def rerouted(graphs: Sequence[Graph], trials: Sequence[Sequence[Trial]]) -> Iterator[Rerouted]:
    """The commonest first."""
    groups: dict[object, list[tuple[Trial, Trial]]] = {}
    for pair in zip(*trials, strict=True):
        before, after = ((tuple(trial.path), tuple(trial.calls), trial.status, trial.answer) for trial in pair)
        if before != after:
            groups.setdefault((before, after), []).append((pair[0], pair[1]))
    for pairs in sorted(groups.values(), key=len, reverse=True):
        old, new = pairs[0]
        yield Rerouted(
            before=old.path,
            after=new.path,
            status_before=old.status,
            status_after=new.status,
            answer_before=old.answer or "",
            answer_after=new.answer or "",
            cases=[trial.case.id for trial, _ in pairs],
            facts=old.deciding_facts(graphs[0]) | new.deciding_facts(graphs[1]),
        )
