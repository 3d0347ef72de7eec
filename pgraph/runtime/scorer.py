"""Calling the environment's scorer. What goes wrong there is an error, never a 0."""

import math
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from typing import Any, SupportsFloat

from pgraph.core.episode import Episode
from pgraph.core.privacy import redact
from pgraph.core.task import Score
from pgraph.core.text import clip
from pgraph.core.world import World
from pgraph.errors import InputError, PgraphError, blame
from pgraph.runtime.user_code import call

_ROUNDING = 1e-6
"""Weights that add up to 1 may pass it by this much, even in single precision."""


class ScorerError(InputError):
    pass


async def score(world: World, episode: Episode, threads: Executor | None) -> Score:
    try:
        result = await call(partial(world.score, episode), threads)
    except PgraphError:
        raise
    except (Exception, SystemExit) as error:
        raise ScorerError(f"The scorer failed on task {episode.task_id!r}: {redact(blame(error))}") from error
    is_whole = isinstance(result, Score) or (isinstance(result, tuple) and len(result) == 2)
    value, feedback, measures = Score(*result) if is_whole else Score(result)
    if not (_is_number(value) and -_ROUNDING <= float(value) <= 1 + _ROUNDING):
        raise _unfit(result, episode, "It must return a number from 0 to 1, or a pair of that number and feedback.")
    if not (isinstance(measures, Mapping) and all(map(_is_measure, measures.items()))):
        raise _unfit(measures, episode, "Its measures must be a dict from names to finite numbers.")
    figures = {name: float(number) for name, number in measures.items()}
    return Score(min(max(float(value), 0.0), 1.0), str(feedback) if feedback else "", figures)


def _is_measure(item: tuple[Any, Any]) -> bool:
    name, value = item
    return isinstance(name, str) and _is_number(value)


def _is_number(value: Any) -> bool:
    with suppress(TypeError, ValueError, OverflowError):  # such as of an array
        return isinstance(value, SupportsFloat) and math.isfinite(value)
    return False


def _unfit(given: Any, episode: Episode, rule: str) -> ScorerError:
    return ScorerError(f"The scorer gave {clip(repr(given), 200)} for task {episode.task_id!r}. {rule}")
