"""Tables as text, which the terminal, the report and each file format then write in their own way."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from pgraph.compare.comparison import Comparison
from pgraph.core.model import Usage

PER_EPISODE = 'Steps and spending are for one episode. "By code" is the share of steps that needed no model.'
_ARM_NAMES = {"react": "ReAct", "graph": "graph"}


class Grid(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: tuple[str, ...] = ()
    names: int = 1
    """The columns that hold names, before those that hold figures."""
    leading: int = 0
    """How many rows, from the top, are marked as the best."""


def dollars(usd: float) -> str:
    return "-" if not usd else f"${usd:,.2f}" if usd >= 1 else f"${usd:.4f}"


def figure(score: float | None) -> str:
    return "-" if score is None else f"{score:.2f}"


def share(part: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if part is None:
        return "-"
    if 0 < part < 0.01:
        return "<1%"
    if 0.99 < part < 1:
        return ">99%"
    return f"{part:.0%}"


def moment(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M %Z}"


def counts(counted: dict[str, int]) -> str:
    return ", ".join(f"{what}: {count:,}" for what, count in counted.items())


def figures(measures: Mapping[str, float]) -> str:
    return ", ".join(f"{name}: {figure(value)}" for name, value in measures.items())


def looks(count: int) -> str:
    text = f"Looks at the test split: {count}."
    return f"{text} Choosing among them flatters the score." if count > 1 else text


def usage_grid(usage: dict[str, Usage]) -> Grid:
    rows = [
        [role, f"{used.calls:,}", f"{used.input_tokens:,}", f"{used.output_tokens:,}", dollars(used.usd)]
        for role, used in {**usage, "total": sum(usage.values(), Usage())}.items()
    ]
    return Grid("", ["Paid for", "calls", "tokens in", "tokens out", "cost"], rows)


def comparison_grids(test: Comparison) -> list[Grid]:
    return [_arms_grid(test), *([_kinds_grid(test)] if test.arms["graph"].kinds else [])]


def _kinds_grid(test: Comparison) -> Grid:
    rows = [
        [kind, f"{each.episodes:,}", *(figure(arm.kinds[kind].score) for arm in test.arms.values())]
        for kind, each in test.arms["graph"].kinds.items()
    ]
    return Grid("", ["Test, by kind", "tasks", *(_ARM_NAMES[key] for key in test.arms)], rows)


def _arms_grid(test: Comparison) -> Grid:
    others = ("guide", "router", "planner", "validator")
    roles = ["solver", *(role for role in others if any(role in arm.usage for arm in test.arms.values()))]
    header = [f"Test, {test.n} tasks", "score", "solved", "steps", "by code", *(f"{role} tokens" for role in roles)]
    rows, notes = [], [PER_EPISODE]
    for key, arm in test.arms.items():
        name = _ARM_NAMES[key]
        tokens = (f"{arm.usage.get(role, Usage()).tokens / test.n:,.0f}" for role in roles)
        rows.append([name, figure(arm.score), share(arm.solved), f"{arm.steps:.1f}", share(arm.automatic), *tokens])
        if arm.measures:
            notes.append(f"{name}: {figures(arm.measures)}")
        if arm.troubles:
            notes.append(f"{name}: {counts(arm.troubles)}")
    return Grid("", header, rows, tuple(notes))
