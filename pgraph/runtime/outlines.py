"""Episodes without their texts, so that a large test split takes little memory. The store has them whole."""

from dataclasses import replace
from functools import cache
from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.tools.tool import FINISH

_LEFT_OUT = "..."


def outline(episode: Episode) -> Episode:
    """What a comparison counts: the score and measures, the usage, who took each step, and the troubles."""
    steps = [_step(_counted(step)) for step in episode.steps]
    cause = episode.cause if episode.is_spoiled else ""
    return replace(episode, input="", given={}, facts={}, steps=steps, answer="", feedback="", cause=cause)


def _counted(step: Step) -> tuple[Any, ...]:
    tool = step.tool if step.tool in (None, FINISH) else _LEFT_OUT
    troubles = (step.error, step.failure.get("kind"), len(step.faults), tuple(step.troubles))
    return tool, step.auto, bool(step.advice), step.missed, step.shortening, *troubles


@cache
def _step(counted: tuple[Any, ...]) -> Step:
    tool, auto, was_advised, missed, shortening, error, kind, faults, troubles = counted
    return Step(
        tool,
        auto=auto,
        advice=_LEFT_OUT if was_advised else "",
        missed=missed,
        shortening=shortening,
        error=error,
        failure={"kind": kind} if kind else {},
        faults=[_LEFT_OUT] * faults,
        troubles=list(troubles),
    )
