"""The settings that `bench` has beside those of `evolve`."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from pgraph.commands.bench.methods import PGRAPH
from pgraph.compare.standings import REACT
from pgraph.runtime.settings import ModelSetting, Settings


def listed(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def by_name(value: Any) -> Any:
    """A list of names, or names with settings of their own."""
    value = listed(value)
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        value = dict.fromkeys(value)
    return {name: entry or {} for name, entry in value.items()} if isinstance(value, dict) else value


def _seeds(value: Any) -> Any:
    return [value] if isinstance(value, int) else listed(value)


def _seed(value: Any) -> int:
    """Pydantic would read 0-4 as -4."""
    try:
        return int(str(value))
    except ValueError:
        raise ValueError("each seed is a whole number, as in 0,1,2.") from None


def _each_once(seeds: list[int]) -> list[int]:
    if twice := [seed for seed in seeds if seeds.count(seed) > 1]:
        raise ValueError(f"{twice[0]} is given twice. Each seed is one run of every method.")
    return seeds


_Seed = Annotated[int, BeforeValidator(_seed)]
_Seeds = Annotated[
    list[_Seed], Field(min_length=1, max_length=100), BeforeValidator(_seeds), AfterValidator(_each_once)
]
_LISTED = BeforeValidator(listed)
_Entries = Annotated[dict[str, dict[str, Any]], BeforeValidator(by_name)]


class BenchSettings(Settings):
    methods: Annotated[list[Any], _LISTED] = Field([REACT, PGRAPH], exclude=True)
    """The methods to compare: their names, `all`, `ablations`, or `file.py:Name`."""
    models: Annotated[list[ModelSetting], _LISTED] = Field([], exclude=True)
    """Several solvers, each with its own training and table."""
    envs: _Entries = Field({}, exclude=True)
    """In an experiment file, several environments, each with settings of its own."""
    only: Annotated[list[str], _LISTED] = []  # noqa: RUF012
    """Those of `envs` to run."""
    variants: _Entries = Field({}, exclude=True)
    """Further rows of the table: pgraph, with other settings."""
    seeds: _Seeds | None = Field(None, exclude=True)
    """Train and test every method under each of these seeds."""
    graphs_from: Path | None = Field(None, exclude=True)
    """A run whose graphs, learned by another solver, are tested as they are, seed by seed."""
    repeats: int = Field(1, ge=1, le=100)
    """How often each test task is run. Training runs once."""
    advice_tokens: int = Field(2000, ge=100)
    """The most that a method without the graph may add to a request, at three characters a token."""
    learning_calls: PositiveInt | None = None
    """The most prompts that a built-in baseline sends to learn."""
    horizon: PositiveInt | None = None
    """Says that a score is the share of this many periods survived, and draws survival curves."""

    @model_validator(mode="after")
    def _has_one_kind_of_seed(self) -> Self:
        if self.seeds and "seed" in self.model_fields_set:
            raise ValueError("give --seed or --seeds, not both. To keep the same splits for all, add --split-seed.")
        return self

    @model_validator(mode="after")
    def _trains_no_given_graph(self) -> Self:
        if self.graphs_from and (self.rounds or self.once or self.variants or self.start_from):
            raise ValueError("--graphs-from tests graphs as they are, so it takes no rounds and no variants.")
        return self
