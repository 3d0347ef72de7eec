"""The keywords of `ablate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypedDict

from pydantic import Field, model_validator

from pgraph.agents.advice import Adviser
from pgraph.core.columns import ColumnNames
from pgraph.core.environment import Environment
from pgraph.core.progress import Progress
from pgraph.documents.schema import Schema
from pgraph.experiment.options import ModelOption
from pgraph.runtime.guards import Guards
from pgraph.runtime.mode import Mode


class AblateOptions(TypedDict, total=False):
    """docs/ablate.md describes the first six, and docs/settings.md the rest. None keeps the run's setting."""

    env: str | Path | Environment | None
    prune: str | Path | None
    prune_unexercised: bool | None
    margin: float | None
    estimate_only: bool | None
    progress: bool | Progress

    data: str | Path | None
    columns: ColumnNames | None
    split: Sequence[int] | str | None
    seed: int | None
    split_seed: int | None
    max_steps: int | None
    mode: Mode | None
    protocol: Literal["default", "paper"] | None
    adviser: str | Adviser | type[Adviser] | None
    advice_only: bool | None
    review: bool | None
    confidence: float | None
    guards: Guards | Mapping[str, Any] | None
    model: ModelOption | None
    guide_model: ModelOption | None
    judge_model: ModelOption | None
    user_model: ModelOption | None
    router_model: ModelOption | None
    planner_model: ModelOption | None
    validator_model: ModelOption | None
    api_base: str | None
    price: tuple[float, float] | str | None
    max_calls: int | None
    budget_usd: float | None
    concurrency: int | None
    workers: int | None
    scheduler: str | None
    retries: int | None
    out: str | Path | None
    reuse: str | Path | None


class Wishes(Schema):
    """The options that have no bearing on any episode, and so may change when an ablation resumes."""

    prune: Path | None = None
    prune_unexercised: bool = False
    margin: float = Field(0.05, ge=0, le=1)
    estimate_only: bool = False

    @model_validator(mode="after")
    def _has_a_file_to_write(self) -> Self:
        if self.prune_unexercised and not self.prune:
            raise ValueError("--prune-unexercised needs --prune FILE.")
        return self
