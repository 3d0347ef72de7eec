"""A comparison as grids of text, which every format then writes in its own way, and in the terminal."""

import shlex
from collections.abc import Iterator

from rich.console import RenderableType

from pgraph.compare.standings import Contrast, Standing
from pgraph.display.conclusions import conclusions
from pgraph.display.grid import PER_EPISODE, Grid, dollars, figure, looks, share, usage_grid
from pgraph.display.terminal import grid_lines, plain, verdict_style
from pgraph.results.bench import BenchRecord, Table


def grids(result: BenchRecord) -> Iterator[Grid]:
    for table in result.tables:
        yield _scores(table)
        yield from _contrasts(table)
        yield from _training(table)
    if len(result.tables) > 1:
        yield from _overviews(result)


def _scores(table: Table) -> Grid:
    repeated = [f"pass^{table.repeats}"] if table.repeats > 1 else []
    header = ["method", "score", "95% interval", *repeated, "steps", "by code", "errors", "tokens", "cost"]
    rows = [
        [
            name,
            figure(each.score),
            "{:.2f} to {:.2f}".format(*each.interval),
            *(figure(each.pass_hat[table.repeats]) for _ in repeated),
            f"{each.steps:.1f}",
            share(each.automatic),
            str(errors(each)),
            f"{each.tokens:,.0f}",
            dollars(each.usd),
        ]
        for name, each in table.ranked.items()
    ]
    return Grid(table.title, header, rows, tuple(_notes(table)), leading=len(_leaders(table)))


def _leaders(table: Table) -> list[str]:
    """The methods with the highest score, unless all have it."""
    scores = {name: round(each.score, 12) for name, each in table.ranked.items()}
    leaders = [name for name, score in scores.items() if score == max(scores.values())]
    return leaders if len(leaders) < len(scores) else []


def errors(standing: Standing) -> int:
    kinds = ("tool errors", "unusable replies", "calls refused by a precondition", "failed expressions")
    return sum(standing.troubles.get(kind, 0) for kind in kinds)


def _notes(table: Table) -> Iterator[str]:
    if leaders := _leaders(table):
        yield f"Highest score: {', '.join(leaders)}."
    if table.unscored:
        yield f"Not scored: {', '.join(table.unscored)}."
    yield f"Doing nothing scores {table.floor or 0:.2f}. {PER_EPISODE}"
    if table.split != "test" and table.graphs:
        yield "The gate chose the graph by these tasks, which flatters it."
    for name, each in table.methods.items():
        if remarks := [*each.notes, *(f"{what}: {count}" for what, count in each.troubles.items())]:
            yield f"{name}: {'; '.join(remarks)}."


def _contrasts(table: Table) -> Iterator[Grid]:
    if rows := [[name, *_contrast(contrast)] for name, contrast in table.pairs]:
        header = ["method", "against", "difference", "95% interval", "won/tied/lost", "p", "p (Holm)"]
        note = "The interval and p are for one pair. A difference is clear if p (Holm), for all pairs, is below 0.05."
        yield Grid(f"Paired by task: {table.env}, {table.model}", header, rows, (note,), names=2)


def _contrast(contrast: Contrast) -> list[str]:
    interval = "{:+z.2f} to {:+z.2f}".format(*contrast.interval)
    p_values = (f"{p:.2g}" for p in (contrast.p, contrast.p_holm))
    return [contrast.other, f"{contrast.diff:+z.2f}", interval, str(contrast.tasks), *p_values]


def _training(table: Table) -> Iterator[Grid]:
    paid = {name: each.training for name, each in table.methods.items() if each.training.calls}
    shared = f"The methods that learn were given {table.learned_from}, whose cost counts in full for each."
    if rows := [[name, f"{used.calls:,}", f"{used.tokens:,}", dollars(used.usd)] for name, used in paid.items()]:
        notes = (shared,) if table.learned_from else ()
        yield Grid(f"Training: {table.env}, {table.model}", ["method", "calls", "tokens", "cost"], rows, notes)


def _overviews(result: BenchRecord) -> Iterator[Grid]:
    for model in dict.fromkeys(table.model for table in result.tables):
        tables = [table for table in result.tables if table.model == model]
        rows = [
            [name, *(f"{table.methods[name].score:.2f}" if name in table.methods else "-" for table in tables)]
            for name in dict.fromkeys(name for table in tables for name in table.methods)
        ]
        if len(tables) > 1:
            yield Grid(f"Scores of {model}", ["method", *(table.env for table in tables)], rows)
    if rows := [[name, str(tally), f"{tally.sign_p:.2g}"] for name, tally in result.overall.items()]:
        header = ["method", "won/tied/lost", "p (sign test, one-sided)"]
        yield Grid("Against the best baseline of each table", header, rows)


def summary(result: BenchRecord) -> Iterator[RenderableType]:
    if result.status == "estimated":
        yield plain(result.estimate)
        return
    for grid in grids(result):
        yield from grid_lines(grid)
    if result.usage:
        yield from grid_lines(usage_grid(result.usage))
        yield ""
    yield from (plain(each.text, verdict_style(each.outcome)) for each in conclusions(result))
    yield plain(looks(result.test_looks))
    if result.files:
        yield plain(f"In {result.out}: {', '.join(file.name for file in result.files)}")
    verb = "add methods or repeats" if result.status == "finished" else "resume"
    out = shlex.quote(str(result.out))
    yield plain(f"Next:\n  pgraph report {out}\n  to {verb}, the same command with: --out {out}")
