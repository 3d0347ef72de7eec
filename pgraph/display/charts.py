"""The score by round, and any chart as the bytes of a file."""

import io
import warnings
from contextlib import AbstractContextManager
from typing import Literal

from matplotlib import rc_context
from matplotlib.figure import Figure

from pgraph.display.round_scores import RoundScores


def style() -> AbstractContextManager[None]:
    """Names stay text, where matplotlib would read a pair of dollar signs as mathematics."""
    return rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})


def rendered(figure: Figure, format: Literal["svg", "png", "pdf"]) -> bytes:
    buffer = io.BytesIO()
    with style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=format, dpi=150)
    return buffer.getvalue()


def rounds_figure(scores: RoundScores) -> Figure:
    with style():
        figure = Figure((5.2, 2.9), layout="constrained")
        axes = figure.add_subplot()
    for label, points, color, marker, line in scores.series:
        axes.plot(*zip(*points, strict=True), label=label, color=color, marker=marker, linestyle=line, clip_on=False)
    axes.set_xticks(list(scores.ticks), list(scores.ticks.values()))
    axes.set(xlabel="round", ylabel="score", ylim=(0, 1), xlim=(-0.3, scores.last + 0.3))
    axes.grid(axis="y", color="#e4e8ef")
    if scores.series:
        figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize="small")
    return figure
