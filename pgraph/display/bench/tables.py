"""A comparison as grids of text, which every format then writes in its own way, and in the terminal."""

import shlex
from collections.abc import Iterator
from statistics import stdev

from rich.console import RenderableType

from pgraph.compare.comparison import left_out
from pgraph.compare.standings import Contrast, Standing
from pgraph.display.bench.conclusions import conclusions
from pgraph.display.grid import PER_EPISODE, Grid, dollars, figure, looks, share, usage_grid
from pgraph.display.terminal import grid_lines, plain, verdict_style
from pgraph.results.bench import BenchRecord, Table

_PLUS_MINUS = "\N{PLUS-MINUS SIGN}"


def grids(result: BenchRecord) -> Iterator[Grid]:
    for table in result.tables:
        yield _scores(table)
        yield from _seeds(table)
        yield from _kinds(table)
        yield from _measures(table)
        yield from _contrasts(table)
        yield from _training(table)
        yield from _latency(table)
    if len(result.tables) > 1:
        yield from _overviews(result)


def _scores(table: Table) -> Grid:
    repeated = [f"pass^{table.repeats}"] if any(len(each.pass_hat) > 1 for each in table.methods.values()) else []
    header = ["method", "score", "95% interval", *repeated, "steps", "by code", "errors", "tokens", "cost"]
    rows = [
        [
            name,
            _with_spread(each.score, each.spread),
            "{:.2f} to {:.2f}".format(*each.interval),
            *(figure(each.pass_hat.get(table.repeats)) for _ in repeated),
            f"{each.steps:.1f}",
            share(each.automatic),
            str(errors(each)),
            f"{each.tokens:,.0f}",
            dollars(each.usd),
        ]
        for name, each in table.ranked.items()
    ]
    return Grid(table.title, header, rows, tuple(_notes(table)), leading=len(_leaders(table)))


def _with_spread(mean: float, spread: float | None) -> str:
    return figure(mean) if spread is None else f"{figure(mean)} {_PLUS_MINUS} {figure(spread)}"


def _seeds(table: Table) -> Iterator[Grid]:
    if len(table.seeds) > 1:
        header = ["method", *(f"seed {each.seed}" for each in table.seeds)]
        rows = [[name, *(_under_seed(each.methods[name]) for each in table.seeds)] for name in table.ranked]
        yield Grid(f"Scores by seed: {table.env}, {table.model}", header, rows)


def _under_seed(standing: Standing) -> str:
    return figure(standing.score) if standing.copied_from_seed is None else f"as seed {standing.copied_from_seed}"


def _kinds(table: Table) -> Iterator[Grid]:
    if kinds := sorted({kind for each in table.methods.values() for kind in each.kinds}):
        rows = [[kind, *(figure(each.kinds[kind].score) for each in table.ranked.values())] for kind in kinds]
        yield Grid(f"Scores by kind: {table.env}, {table.model}", ["kind", *table.ranked], rows)


def _measures(table: Table) -> Iterator[Grid]:
    def cell(method: str, measure: str) -> str:
        if (mean := table.methods[method].measures.get(measure)) is None:
            return "-"
        by_seed = [each.methods[method].measures for each in table.seeds]
        means = [each[measure] for each in by_seed if measure in each]
        varies = table.methods[method].spread is not None and len(means) > 1
        return _with_spread(mean, stdev(means) if varies else None)

    if measures := sorted({name for each in table.methods.values() for name in each.measures}):
        rows = [[name, *(cell(name, measure) for measure in measures)] for name in table.ranked]
        note = "Each is the mean over the episodes that have it. None of them steered training."
        yield Grid(f"Measures: {table.env}, {table.model}", ["method", *measures], rows, (note,))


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
    if table.left_out:
        yield left_out(table.left_out)
    yield PER_EPISODE if table.floor is None else f"Doing nothing scores {table.floor:.2f}. {PER_EPISODE}"
    if len(table.seeds) > 1:
        yield _what_varies(table)
    if table.split != "test" and table.graphs:
        yield "The gate chose the graph by these tasks, which flatters it."
    for name, each in table.methods.items():
        if remarks := [*each.notes, *(f"{what}: {count}" for what, count in each.troubles.items())]:
            yield f"{name}: {'; '.join(remarks)}."


def _what_varies(table: Table) -> str:
    if all(each.n == table.n for each in table.seeds):
        covered, tasks = "training and the models' sampling", "the choice of tasks, which are the same for every seed"
    else:
        covered = "the splits, training and the models' sampling"
        tasks = f"the choice of tasks: each seed has {table.seeds[0].n}, and one that seeds share counts once"
    return (
        f"A score is the mean {_PLUS_MINUS} the standard deviation over seeds, which covers {covered}. "
        f"An interval takes these trained agents as they are, and covers {tasks}."
    )


def _contrasts(table: Table) -> Iterator[Grid]:
    if rows := [[name, *_contrast(contrast)] for name, contrast in table.pairs]:
        header = ["method", "against", "difference", "95% interval", "p", "p (Holm)", "won/tied/lost", "p (sign)"]
        notes = (
            "The interval and p are for one pair. A difference is clear if p (Holm), for all pairs, is below 0.05.",
            "p (sign) is exact and two-sided. It asks which method wins more tasks, and not by how much.",
        )
        yield Grid(f"Paired by task: {table.env}, {table.model}", header, rows, notes, names=2)


def _contrast(contrast: Contrast) -> list[str]:
    interval = "{:+z.2f} to {:+z.2f}".format(*contrast.interval)
    p_values = (f"{p:.2g}" for p in (contrast.p, contrast.p_holm))
    return [
        contrast.other,
        f"{contrast.diff:+z.2f}",
        interval,
        *p_values,
        str(contrast.tasks),
        f"{contrast.tasks.exact_p:.2g}",
    ]


def _training(table: Table) -> Iterator[Grid]:
    paid = {name: each.training for name, each in table.methods.items() if each.training.calls}
    notes = ["Each figure is the mean over seeds."] if len(table.seeds) > 1 else []
    if table.learned_from:
        notes.append(f"The baselines that learn from {table.learned_from} each bear their cost in full.")
    if rows := [[name, f"{used.calls:,}", f"{used.tokens:,}", dollars(used.usd)] for name, used in paid.items()]:
        yield Grid(f"Training: {table.env}, {table.model}", ["method", "calls", "tokens", "cost"], rows, tuple(notes))


def _latency(table: Table) -> Iterator[Grid]:
    timed = {name: each.latency for name, each in table.ranked.items() if each.latency}
    if rows := [[name, f"{each.median:,.2f}", f"{each.p95:,.2f}"] for name, each in timed.items()]:
        note = "Seconds of an episode's model calls. A replayed call counts as long as it took when it was made."
        yield Grid(f"Latency: {table.env}, {table.model}", ["method", "median", "p95"], rows, (note,))


def _overviews(result: BenchRecord) -> Iterator[Grid]:
    for model in dict.fromkeys(table.model for table in result.tables):
        tables = [table for table in result.tables if table.model == model]
        rows = [
            [name, *(_overall(table.methods.get(name)) for table in tables)]
            for name in dict.fromkeys(name for table in tables for name in table.methods)
        ]
        if len(tables) > 1:
            yield Grid(f"Scores of {model}", ["method", *(table.env for table in tables)], rows)
    if rows := [[name, str(tally), f"{tally.sign_p:.2g}"] for name, tally in result.overall.items()]:
        header = ["method", "won/tied/lost", "p (sign test, one-sided)"]
        yield Grid("Against the best baseline of each table", header, rows)


def _overall(standing: Standing | None) -> str:
    return _with_spread(standing.score, standing.spread) if standing else "-"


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
    more = "methods, repeats or seeds" if any(table.seeds for table in result.tables) else "methods or repeats"
    verb = f"add {more}" if result.status == "finished" else "resume"
    out = shlex.quote(str(result.out))
    yield plain(f"Next:\n  pgraph report {out}\n  to {verb}, the same command with: --out {out}")
