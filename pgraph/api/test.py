"""`test` and `diff`: how a graph behaves when it is run strictly, and how two graphs differ."""

from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from pgraph.api.options import ModelOptions
from pgraph.commands.test.cases import CaseRunner, GraphSource
from pgraph.commands.test.findings import Findings
from pgraph.commands.test.results import Difference, Tested, rerouted
from pgraph.commands.test.scenarios import Scenarios
from pgraph.commands.test.suite import Case, Suite, read_suite
from pgraph.commands.test.trials import Trial
from pgraph.core.columns import ColumnNames
from pgraph.core.environment import Environment
from pgraph.core.loops import run_blocking
from pgraph.core.model import Model
from pgraph.display.progress import watching
from pgraph.envs.tool_files import ToolSource
from pgraph.errors import InputError
from pgraph.graph.changes import changes
from pgraph.graph.schema import Graph

_SCENARIOS = 1000
_NODE_VISITS = 100_000
"""Unless their number is given, a large graph gets fewer scenarios."""


class CaseOptions(ModelOptions, total=False):
    """docs/export-import.md and docs/reference.md describe each."""

    tools: ToolSource | None
    env: str | Environment | None
    allow_writes: Collection[str]
    data: str | Path | None
    columns: ColumnNames | None
    split: str | tuple[int, int, int] | None
    seed: int
    max_steps: int | None
    judge_model: str | Mapping[str, Any] | Model | None
    user_model: str | Mapping[str, Any] | Model | None
    concurrency: int | None


def test(
    graph: GraphSource,
    /,
    cases: str | Path | None = None,
    *,
    scenarios: int | None = None,
    **options: Unpack[CaseOptions],
) -> Tested:
    """Run a graph strictly on the cases of a file or an environment, and on this many drawn scenarios.

    A graph that goes wrong gives a result whose `status` is `failed`. Bad input raises InputError.
    """
    runner = CaseRunner(**options)
    graph = runner.graph(graph)
    suite = read_suite(Path(cases), graph) if cases else Suite()
    given = runner.cases(suite)
    trials = _trials(runner, graph, [case for case in given if runner.can_run(case)])
    drawn = run_blocking(Scenarios([graph], suite, runner.settings.seed).run(graph, _count(scenarios, graph)))
    if not trials and not drawn:
        raise InputError("There is nothing to run: give cases that need no model, --model, or some scenarios.")
    of_cases = Findings.of(graph, suite, trials) if trials else None
    of_scenarios = Findings.of(graph, suite, drawn, drawn=True) if drawn else None
    if not trials and all(trial.needs for trial in drawn):
        needs = ", ".join(sorted({name for trial in drawn for name in trial.needs}))
        raise InputError(
            f"No scenario could be judged without real values of {needs}. "
            "Give --cases, with cases or with values under `scenarios`, or give --env."
        )
    score = fmean(trial.episode.score for trial in trials) if runner.env and trials else None
    has_failed = score == 0 or any(each and each.failed for each in (of_cases, of_scenarios))
    return Tested(
        status="failed" if has_failed else "passed",
        cases=of_cases,
        scenarios=of_scenarios,
        score=score,
        unsolved=sorted(trial.case.id for trial in trials if runner.env and trial.episode.score < 1),
        skipped=len(given) - len(trials),
        stand_ins=runner.stand_ins(graph) if trials else [],
    )


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it wherever it is imported


def diff(
    old: GraphSource,
    new: GraphSource,
    /,
    cases: str | Path | None = None,
    *,
    scenarios: int | None = None,
    **options: Unpack[CaseOptions],
) -> Difference:
    """What changed between two graphs, and which cases and scenarios now take another path."""
    runner = CaseRunner(**options)
    graphs = runner.graph(old), runner.graph(new)
    suite = read_suite(Path(cases)) if cases else Suite()
    given = [case for case in runner.cases(suite) if runner.can_run(case)]
    drawing, count = Scenarios(graphs, suite, runner.settings.seed), _count(scenarios, *graphs)
    return Difference(
        changes=changes(*graphs),
        cases_run=len(given),
        cases=list(rerouted(graphs, [_trials(runner, graph, given) for graph in graphs])),
        scenarios_run=count,
        scenarios=list(rerouted(graphs, [run_blocking(drawing.run(graph, count)) for graph in graphs])),
    )


def _trials(runner: CaseRunner, graph: Graph, cases: list[Case]) -> list[Trial]:
    with watching(runner.settings.has_model) as progress:
        return run_blocking(runner.run(graph, cases, progress))


def _count(asked: int | None, *graphs: Graph) -> int:
    if asked is not None and asked < 0:
        raise InputError("--scenarios cannot be negative.")
    return min(_SCENARIOS, _NODE_VISITS // max(len(g.all_nodes) for g in graphs) or 1) if asked is None else asked
