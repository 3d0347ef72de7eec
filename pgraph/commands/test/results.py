"""What `test` and `diff` return."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from pgraph.commands.test.findings import Findings
from pgraph.commands.test.trials import Trial
from pgraph.graph.schema import Graph, Node


class Tested(BaseModel, frozen=True):
    status: Literal["passed", "failed"]
    cases: Findings | None
    scenarios: Findings | None
    score: float | None
    """The environment's own, over the cases."""
    unsolved: list[str]
    """The cases that the environment scored below 1."""
    skipped: int
    """Cases that need a model, when none was given."""
    stand_ins: list[str]

    @property
    def exit_code(self) -> int:
        return int(self.status == "failed")


class Rerouted(BaseModel, frozen=True):
    """Runs that now take another way, pass other arguments or give another answer. Calls and facts are the first's."""

    before: list[str]
    after: list[str]
    status_before: str
    status_after: str
    answer_before: str
    answer_after: str
    call_before: str
    call_after: str
    """The first call that differs, where only arguments do."""
    cases: list[str]
    facts: dict[str, Any]


class Difference(BaseModel, frozen=True):
    changes: list[str]
    cases_run: int
    cases: list[Rerouted]
    scenarios_run: int
    scenarios: list[Rerouted]


def _is_idle(graph: Graph, node: Node) -> bool:
    is_work = node.type == "REASONING" and len(graph.edges_from(node.id)) < 2
    return not (node.tool or node.set or node.ask or node.terminal or is_work)


def rerouted(graphs: Sequence[Graph], trials: Sequence[Sequence[Trial]]) -> Iterator[Rerouted]:
    """The commonest first."""
    groups: dict[object, list[tuple[Trial, Trial]]] = {}
    # A fork that only one graph has does nothing to the runs that merely pass it.
    unshared = graphs[0].by_id.keys() ^ graphs[1].by_id.keys()
    idle = {node.id for graph in graphs for node in graph.all_nodes if node.id in unshared and _is_idle(graph, node)}
    for old, new in zip(*trials, strict=True):
        before, after = (
            (tuple(name for name in trial.path if name not in idle), tuple(trial.calls), trial.status, trial.answer)
            for trial in (old, new)
        )
        if before != after or old.written_calls != new.written_calls:
            groups.setdefault((before, after), []).append((old, new))
    for pairs in sorted(groups.values(), key=len, reverse=True):
        old, new = pairs[0]
        calls = zip(old.written_calls, new.written_calls, strict=True) if old.calls == new.calls else ()
        was, now = next((pair for pair in calls if pair[0] != pair[1]), ("", ""))
        yield Rerouted(
            before=old.path,
            after=new.path,
            status_before=old.status,
            status_after=new.status,
            answer_before=old.answer or "",
            answer_after=new.answer or "",
            call_before=was,
            call_after=now,
            cases=[trial.case.id for trial, _ in pairs],
            facts=old.deciding_facts() | new.deciding_facts(),
        )
