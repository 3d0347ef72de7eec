"""The tables and the picture of the simulated runs."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from experiments.cost.simulated import Curve

Results = dict[tuple[int, str], dict[str, dict[str, list[Curve]]]]
"""By validation tasks and proposer, then environment, then arm. Each seed has a curve."""
OURS, PEERS = ("default", "advice-only"), ("paper", "gepa", "gepa-batch")


class Cost(NamedTuple):
    millions: list[float]
    """For each seed. One that never reached the mark counts with all that it spent."""
    short: int
    """How many never did."""

    @classmethod
    def to(cls, mark: float, curves: Sequence[Curve]) -> "Cost":
        ends = [next((point for point in curve if point[1] >= mark), curve[-1]) for curve in curves]
        return cls([tokens / 1e6 for tokens, _ in ends], sum(share < mark for _, share in ends))

    @property
    def mean(self) -> float:
        return fmean(self.millions)

    def __str__(self) -> str:
        return f">{self.mean:.2f} ({self.short})" if self.short else f"{self.mean:.2f}"


def share(ours: Cost, theirs: Cost) -> tuple[float, str]:
    """With its text, which says if it is only a bound."""
    value = ours.mean / theirs.mean
    signs = {(False, False): "", (False, True): "<", (True, False): ">", (True, True): "?"}
    return value, f"{signs[bool(ours.short), bool(theirs.short)]}{value:.2f}"


def tokens_table(results: Results, mark: float) -> str:
    rows = [
        [size, proposer, env, *(Cost.to(mark, curves) for curves in arms.values())]
        for (size, proposer), envs in results.items()
        for env, arms in envs.items()
    ]
    return _table(["Validation tasks", "Proposer", "Environment", *_arms(results)], rows)


def shares_table(results: Results, mark: float) -> str:
    ours, peers = ([arm for arm in side if arm in _arms(results)] for side in (OURS, PEERS))
    rows = []
    for arm in ours:
        for (size, proposer), envs in results.items():
            ranges = []
            for peer in peers:
                shares = [share(Cost.to(mark, arms[arm]), Cost.to(mark, arms[peer])) for arms in envs.values()]
                ranges.append(f"{min(shares)[1]} to {max(shares)[1]}")
            rows.append([arm, size, proposer, *ranges])
    return _table(["pgraph", "Validation tasks", "Proposer", *peers], rows)


def plot(results: Results, mark: float, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(2.6 * len(results) + 1, 4.4), layout="constrained")
    panels = figure.subplots(1, len(results), sharex=True, sharey=True, squeeze=False)[0]
    for axes, ((size, proposer), envs) in zip(panels, results.items(), strict=True):
        for number, (arm, marker) in enumerate(zip(_arms(results), "osD^v", strict=False)):
            costs = [Cost.to(mark, arms[arm]) for arms in envs.values()]
            heights = [row + (number - 2) * 0.15 for row in range(len(envs))]
            lows, highs = [min(cost.millions) for cost in costs], [max(cost.millions) for cost in costs]
            axes.hlines(heights, lows, highs, color=f"C{number}", linewidth=1)
            axes.plot([cost.mean for cost in costs], heights, marker, color=f"C{number}", markersize=4, label=arm)
        axes.set_title(f"{size} validation tasks,\n{proposer} proposer", fontsize=10)
        axes.set(xscale="log", yticks=range(len(envs)), yticklabels=list(envs), ylim=(len(envs) - 0.5, -0.5))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(axis="x", alpha=0.3)
    figure.supxlabel("million tokens of all roles, with simulated models", fontsize=10)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=90)


def _arms(results: Results) -> list[str]:
    return list(dict.fromkeys(arm for envs in results.values() for arms in envs.values() for arm in arms))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])
