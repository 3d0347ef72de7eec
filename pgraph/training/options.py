"""The settings as typed keywords. docs/reference.md describes each."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from pgraph.agents.advice import Adviser
from pgraph.core.columns import Columns
from pgraph.core.model import Model
from pgraph.evolution.parts import Gate, Refiner
from pgraph.graph.schema import Graph
from pgraph.runtime.mode import Mode
from pgraph.runtime.tools.guards import Guards

ModelOption = str | Mapping[str, Any] | Model
"""A name, a name with its settings, or a model of your own."""


class EpisodeOptions(TypedDict, total=False):
    """The keywords that say how episodes are run and stored."""

    data: str | Path | None
    columns: Columns | Mapping[str, str | Sequence[str]] | None
    split: Sequence[int] | str | None
    seed: int | None
    split_seed: int | None
    max_steps: int | None
    simulated: bool | None

    model: ModelOption | None
    guide_model: ModelOption | None
    judge_model: ModelOption | None
    user_model: ModelOption | None
    router_model: ModelOption | None
    planner_model: ModelOption | None
    validator_model: ModelOption | None
    api_base: str | None
    price: tuple[float, float] | str | None

    mode: Mode | None
    review: bool | None
    confidence: float | None
    guards: Guards | Mapping[str, Any] | None
    protocol: Literal["default", "paper"] | None
    adviser: str | Adviser | type[Adviser] | None
    advice_only: bool | None

    max_calls: int | None
    budget_usd: float | None
    concurrency: int | None
    workers: int | None
    scheduler: str | None
    retries: int | None
    out: str | Path | None
    reuse: str | Path | None


class EvolveOptions(EpisodeOptions, total=False):
    """The keywords of `evolve`. None leaves a setting at its default."""

    refiner_model: ModelOption | None
    graph: str | Path | Graph | None
    start_from: str | Path | None
    rounds: int | None
    batch: int | None
    once: bool | None
    cycles: bool | None
    refiner: str | Refiner | type[Refiner] | None
    gate: str | Gate | type[Gate] | None
    workbench: bool | None
    training_tokens: int | None
    training_steps: int | None
    revisions: int | None
    max_refiner_calls: int | None
    refiner_tokens: int | None
    detours: int | None
    max_edits: int | None
    max_nodes: int | None
    max_edges: int | None
    test: bool | None
