"""Figures of a comparison, with one panel for each table."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from pgraph.display.charts import rendered, style
from pgraph.documents.files import write_bytes
from pgraph.results.bench import BenchRecord, Table

Styles = dict[str, dict[str, Any]]
_MARKERS = "osD^vPX<>ph"
_ALL_SCORES = (-0.03, 1.03)
_COLUMNS = 3
_WIDEST_LINEAR = 30
"""Where one method uses more times the tokens of another than this, the axis is logarithmic."""
_VERDICT_COLORS = {"clear gain": "tab:green", "no clear gain": "grey", "clear loss": "tab:red"}
_FORMATS: tuple[Literal["png", "pdf"], ...] = ("png", "pdf")


def comparison_figures(result: BenchRecord) -> dict[str, Figure]:
    surviving = [table for table in result.tables if table.horizon]
    counted = [table for table in result.tables if all(each.all_tokens is not None for each in table.methods.values())]
    kinds = (
        ("score-tokens", result.tables, _scores),
        ("score-all-tokens", counted, _against_all_tokens),
        ("survival", surviving, _survival),
    )
    with style():
        figures = {name: _panels(tables, draw) for name, tables, draw in kinds if tables}
        paired = [table for table in result.tables if table.pairs]
        return figures | ({"differences": _differences(paired)} if paired else {})


def write_figures(result: BenchRecord) -> list[Path]:
    with rc_context({"pdf.fonttype": 42}):  # many publishers refuse the default, Type 3
        return [
            write_bytes(result.out / f"{name}.{format}", [rendered(figure, format)])
            for name, figure in comparison_figures(result).items()
            for format in _FORMATS
        ]


def _panels(tables: Sequence[Table], draw: Callable[[Axes, Table, Styles], None]) -> Figure:
    names = dict.fromkeys(name for table in tables for name in table.methods)
    styles: Styles = {
        name: {"color": colormaps["tab10"](at % 10), "marker": _MARKERS[at % len(_MARKERS)]}
        for at, name in enumerate(names)
    }
    columns = min(len(tables), _COLUMNS)
    rows = math.ceil(len(tables) / columns)
    figure = Figure((4.8 * columns + 1.8, 3.8 * rows), layout="constrained")
    lines: dict[str, Line2D] = {}
    for at, table in enumerate(tables, 1):
        axes = figure.add_subplot(rows, columns, at)
        axes.set_title(table.title.replace(": ", "\n"), fontsize="medium")
        draw(axes, table, styles)
        lines |= {name: line for line in axes.lines if (name := line.get_gid())}
    _share_x(figure.axes)
    figure.legend(list(lines.values()), list(lines), loc="outside right upper", frameon=False)
    return figure


def _share_x(panels: Sequence[Axes]) -> None:
    """So that a distance means the same in every panel."""
    least, most = min(each.dataLim.x0 for each in panels), max(each.dataLim.x1 for each in panels)
    is_wide = 0 < least < most / _WIDEST_LINEAR
    for axes in panels:
        axes.set(xscale="log" if is_wide else "linear", ylim=_ALL_SCORES)
        axes.set_xlim((least / 1.5, most * 1.5) if is_wide else (-0.03 * (most or 1), 1.06 * (most or 1)))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _differences(tables: Sequence[Table]) -> Figure:
    """What the verdicts rest on: each paired difference with its interval, filled in only where it is clear."""
    heights = [len(table.pairs) + 1 for table in tables]
    figure = Figure((8, 0.3 * sum(heights) + 0.4 * len(tables) + 0.7), layout="constrained")
    panels = figure.subplots(len(tables), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, table in zip(panels, tables, strict=True):
        rows = range(len(table.pairs))
        for row, (_, each) in enumerate(table.pairs):
            color = _VERDICT_COLORS[each.outcome]
            axes.hlines(row, *each.interval, color=color)
            axes.plot(each.diff, row, "o", color=color, markerfacecolor="white" if color == "grey" else color)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_yticks(rows, [f"{name} against {each.other}" for name, each in table.pairs])
        tests = axes.secondary_yaxis("right")
        tests.set_yticks(rows, [f"{each.tasks}, p (Holm) {each.p_holm:.2g}" for _, each in table.pairs])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        axes.set_title(table.title, fontsize="medium")
    panels[-1].set_xlabel("difference in score, with 95% interval; filled where clear\nat the right: won/tied/lost")
    return figure


def _scores(axes: Axes, table: Table, styles: Styles) -> None:
    for name, each in table.methods.items():
        axes.vlines(each.tokens, *each.interval, alpha=0.45, color=styles[name]["color"])
        axes.plot(each.tokens, each.score, linestyle="", gid=name, **styles[name])
    if table.floor is not None:
        axes.axhline(table.floor, color="grey", linestyle=":", gid="doing nothing")
    axes.set(xlabel="tokens for an episode", ylabel="score, with 95% interval")


def _against_all_tokens(axes: Axes, table: Table, styles: Styles) -> None:
    """Over seeds, each seed is a faint mark."""
    for name, each in table.methods.items():
        tokens = each.all_tokens or 0
        if len(table.seeds) > 1:
            used = [seed.methods[name].all_tokens or 0 for seed in table.seeds]
            axes.plot(used, list(each.by_seed.values()), linestyle="", markersize=4, alpha=0.35, **styles[name])
        axes.vlines(tokens, *each.interval, linewidth=1, color=styles[name]["color"])
        axes.plot(tokens, each.score, linestyle="", markersize=8, markeredgecolor="white", gid=name, **styles[name])
    axes.grid(color="#e4e8ef", linewidth=0.6)
    score = f"{table.split} score, with 95% interval"
    axes.set(xlabel=f"all tokens: training and {table.split}", ylabel=score, axisbelow=True)


def _survival(axes: Axes, table: Table, styles: Styles) -> None:
    for name, each in table.methods.items():
        scores = [score for repeats in each.scores.values() for score in repeats]
        shares = sorted({0.0, 1.0, *scores})
        alive = [sum(score >= share for score in scores) / len(scores) for share in shares]
        times = [share * (table.horizon or 1) for share in shares]
        axes.step(times, alive, where="pre", gid=name, markevery=[-1], alpha=0.8, **styles[name])
    axes.set(xlabel="periods", ylabel="share of episodes that survived")
