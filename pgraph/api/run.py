"""`run`, `machine` and `stats`: one request on real tools, its stages, and how runs went."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack

from pgraph.commands.run.command import carry_out
from pgraph.commands.run.machine import Machine, machine_of
from pgraph.commands.run.settings import RunSettings
from pgraph.commands.run.statistics import Stats, statistics_of
from pgraph.core.loops import run_blocking
from pgraph.core.model import Model
from pgraph.core.progress import Progress
from pgraph.envs.tool_files import ToolSource
from pgraph.graph.schema import Graph
from pgraph.results.run import RunResult
from pgraph.runtime.settings import Mode
from pgraph.runtime.tools.guards import Guards

GraphSource = str | Path | Graph | None


class RunOptions(TypedDict, total=False):
    """docs/strict.md and docs/reference.md describe each."""

    mode: Mode
    model: str | Mapping[str, Any] | Model
    guide_model: str | Mapping[str, Any] | Model | None
    router_model: str | Mapping[str, Any] | Model | None
    planner_model: str | Mapping[str, Any] | Model | None
    validator_model: str | Mapping[str, Any] | Model | None
    api_base: str | None
    price: tuple[float, float] | None
    review: bool
    confidence: float
    guards: Mapping[str, Any] | Guards
    max_steps: int | None
    max_calls: int | None
    budget_usd: float | None
    retries: int
    breaker: str | Path | None
    breaker_rules: Mapping[str, float]
    fallback: GraphSource
    plan_cache: str | Path | None
    out: str | Path | None
    reuse: str | Path | None


def run(
    graph: GraphSource,
    /,
    tools: ToolSource,
    input: Mapping[str, Any] | None = None,
    *,
    request: str = "",
    progress: bool | Progress = False,
    **options: Unpack[RunOptions],
) -> RunResult:
    """Carry out one request, from the facts in `input` and the words in `request`.

    A run that waits for a person returns, with its `question`. An outage or a spent budget raises Stopped, whose
    `result` holds what the run had reached. Either way, the same call with the same `out` resumes.
    """
    return run_blocking(run_async(graph, tools, input, request=request, progress=progress, **options))


async def run_async(
    graph: GraphSource,
    /,
    tools: ToolSource,
    input: Mapping[str, Any] | None = None,
    *,
    request: str = "",
    progress: bool | Progress = False,
    **options: Unpack[RunOptions],
) -> RunResult:
    """`run`, for async code."""
    return await carry_out(RunSettings.of({**options, "graph": graph}), tools, input, request, progress)


def machine(tools: ToolSource, **options: Unpack[RunOptions]) -> Machine:
    """The stages of a run that these tools and options make active. No tool or model is called."""
    return run_blocking(machine_of(RunSettings.of({"model": "embedded", **options}), tools))


def stats(*folders: str | Path) -> Stats:
    """Completion, cost, latency, approvals and tool errors, over run folders or folders that hold them."""
    return statistics_of([Path(each) for each in folders])
