"""The keywords of `ablate`."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from pgraph.core.environment import Environment
from pgraph.core.progress import Progress
from pgraph.documents.schema import Schema
from pgraph.training.options import EpisodeOptions


class AblateOptions(EpisodeOptions, total=False):
    """docs/ablate.md describes these, and docs/reference.md the rest. None keeps the run's setting."""

    env: str | Path | Environment | None
    prune: str | Path | None
    prune_unexercised: bool | None
    margin: float | None
    repeat_writes: bool | None
    estimate_only: bool | None
    progress: bool | Progress


class Wishes(Schema):
    """The options that have no bearing on any episode, and so may change when an ablation resumes."""

    prune: Path | None = None
    prune_unexercised: bool = False
    margin: float = Field(0.05, ge=0, le=1)
    repeat_writes: bool = False
    estimate_only: bool = False

    @model_validator(mode="after")
    def _has_a_file_to_write(self) -> Self:
        if self.prune_unexercised and not self.prune:
            raise ValueError("--prune-unexercised needs --prune FILE.")
        return self
