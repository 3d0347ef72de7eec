"""How a run spends its tasks: in rounds of batches with validation, or all at once."""

from collections.abc import Sequence
from typing import NamedTuple

from pgraph.core.environment import Environment
from pgraph.core.task import Splits, Task
from pgraph.errors import InputError
from pgraph.runtime.settings import Settings


class Schedule(NamedTuple):
    rounds: int
    batch: int
    validation: Sequence[Task]
    """The tasks that candidates are judged on."""


def in_batches(settings: Settings, env: Environment, splits: Splits) -> Schedule:
    rounds = env.rounds if settings.rounds is None else settings.rounds
    if rounds:
        _require(splits.train, "train")
        _require(splits.validation, "validation")
    return Schedule(rounds, settings.batch or env.batch, splits.validation)


def at_once(settings: Settings, env: Environment, splits: Splits) -> Schedule:
    if settings.rounds not in (None, 1):
        raise InputError("--once builds the graph in one round. Leave out --rounds.")
    _require(splits.train, "train")
    return Schedule(1, settings.batch or len(splits.train), [])


def _require(tasks: Sequence[Task], split: str) -> None:
    if not tasks:
        raise InputError(f"The {split} split is empty.")
