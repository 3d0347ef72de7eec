"""A result as tables in the terminal."""

import io
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from pgraph.compare.comparison import Outcome
from pgraph.core.model import Usage
from pgraph.display.grid import Grid, comparison_grids, dollars, looks, share, usage_grid
from pgraph.evolution.history import Round
from pgraph.results.evolve import EvolveRecord
from pgraph.secrecy import hide

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_VERDICT_STYLES = {"clear gain": "bold green", "no clear gain": "bold yellow", "clear loss": "bold red"}


def plain(text: object, style: str = "") -> Text:
    """Users' and models' text, with no secret in it, and no markup or terminal codes read from it."""
    return Text(_UNPRINTABLE.sub("?", hide(str(text))), style)


def as_text(lines: Iterable[RenderableType]) -> str:
    text = io.StringIO()
    Console(file=text, width=120, force_jupyter=False).print(*lines, sep="\n")
    return text.getvalue().strip("\n")


def verdict_style(outcome: Outcome | None) -> str:
    return _VERDICT_STYLES[outcome] if outcome else "bold"


def spending(usage: Usage) -> str:
    return f"{usage.calls:,} calls, {usage.tokens:,} tokens" + (f", {dollars(usage.usd)}" if usage.usd else "")


def table(title: str, *columns: str) -> Table:
    """The first column holds names, and the rest figures."""
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    made.add_column(title)
    for column in columns:
        made.add_column(column, justify="right")
    return made


def grid_lines(grid: Grid) -> Iterator[RenderableType]:
    made = table(*grid.header)
    made.collapse_padding = True
    for column in made.columns:
        column.overflow = "fold"  # a narrow terminal must not cut a figure short
    for column in made.columns[: grid.names]:
        column.justify = "left"
    for position, row in enumerate(grid.rows):
        made.add_row(*map(plain, row), style="bold" if position < grid.leading else None)
    yield ""
    if grid.title:
        yield plain(grid.title, "bold")
    yield made
    yield from (plain(note, "dim") for note in grid.notes)


def summary(result: EvolveRecord) -> Iterator[RenderableType]:
    for grid in comparison_grids(result.test) if result.test else ():
        yield from grid_lines(grid)
    if result.usage:
        yield from grid_lines(usage_grid(result.usage))
    yield ""
    yield plain(result.verdict, verdict_style(result.test.verdict if result.test else None))
    if result.rounds:
        decisions = Counter(each.decision.replace("_", " ") for each in result.rounds)
        unchanged = "" if decisions["accepted"] else " The graph is the one that the run began with."
        yield plain(f"Rounds: {', '.join(f'{count} {name}' for name, count in decisions.items())}.{unchanged}")
    if result.diagnosis:
        yield "On training tasks, in the last round:"
        yield from (plain(f"  {line}", "yellow") for line in result.diagnosis)
    if result.validation is not None and not result.test:
        yield plain(f"Validation score: {result.validation:.2f}.")
    if result.automatic is not None and not result.test:
        yield plain(f"Steps taken by code: {share(result.automatic)}.")
    yield plain(looks(result.test_looks))
    yield plain(f"Graph: {result.graph} ({len(result.retained.nodes)} nodes, {len(result.retained.edges)} edges)")
    yield from map(plain, _next_steps(result))


def _next_steps(result: EvolveRecord) -> Iterator[str]:
    out = shlex.quote(str(result.out))
    yield "Next:"
    yield f"  pgraph report {out}"
    yield f"  pgraph check {out}"
    if result.status != "finished":
        yield f"  to resume, the same command with: --out {out}"
    elif _may_gain_from_rounds(result):
        yield f"  to go on, the same command with: --out {out} --rounds {len(_rounds_for_score(result)) + 3}"


def _may_gain_from_rounds(result: EvolveRecord) -> bool:
    """A finished run's message would say why more rounds can add nothing."""
    is_stuck = any(last.decision in ("duplicate", "invalid") for last in _rounds_for_score(result)[-1:])
    return not (result.message or is_stuck)


def _rounds_for_score(result: EvolveRecord) -> list[Round]:
    """Those that --rounds counts."""
    return [each for each in result.rounds if not each.rewrite]
