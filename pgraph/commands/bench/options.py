"""The settings of `bench` as typed keywords. docs/reference.md describes each."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pgraph.commands.bench.baselines.method import Method
from pgraph.training.options import EvolveOptions, ModelOption


class BenchOptions(EvolveOptions, total=False):
    """The keywords of `bench`: those of `evolve`, and these."""

    methods: Sequence[str | Method | type[Method]] | None
    models: Sequence[ModelOption] | None
    envs: Mapping[str, Mapping[str, Any] | None] | Sequence[str] | None
    only: Sequence[str] | None
    variants: Mapping[str, Mapping[str, Any]] | None
    seeds: Sequence[int] | str | None
    graphs_from: str | Path | None
    repeats: int | None
    advice_tokens: int | None
    learning_calls: int | None
    horizon: int | None
