"""What a comparison of methods shows, in sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from pgraph.compare.comparison import Outcome, left_out, outcome_of
from pgraph.compare.standings import Contrast
from pgraph.results.bench import BenchRecord, Table


class Conclusion(NamedTuple):
    text: str
    outcome: Outcome | None = None
    """None where nothing is compared."""


def conclusions(result: BenchRecord) -> Iterator[Conclusion]:
    if not result.tables:
        yield Conclusion("No verdict: no method was scored.")
    elif result.unscored:
        yield Conclusion(f"No verdict, since no method was scored, for: {'; '.join(result.unscored)}.")
    for table in result.tables:
        place = f"{table.env}, {table.model}. " if len(result.tables) > 1 else ""
        yield from (Conclusion(place + text, outcome) for text, outcome in _of_table(table))


def _of_table(table: Table) -> Iterator[Conclusion]:
    """For pgraph and the user's own methods. To judge whichever method came out best would flatter it."""
    scores = ", ".join(f"{name} {each.score:.2f}" for name, each in table.ranked.items())
    judged = {
        name: contrast
        for name, each in table.methods.items()
        if (name == "pgraph" or each.kind == "own") and (contrast := each.against_best or each.against_react)
    }
    if table.unscored:
        yield Conclusion(f"No verdict. Not scored: {', '.join(table.unscored)}. So far, on {_tasks(table)}: {scores}.")
    elif judged:
        yield from (_of_method(table, name, contrast) for name, contrast in judged.items())
    else:
        yield Conclusion(f"Scores on {_tasks(table)}: {scores}.")


def _of_method(table: Table, name: str, contrast: Contrast) -> Conclusion:
    low, high = contrast.interval
    rival = f"{contrast.other}, the best baseline," if len(table.methods) > 2 else contrast.other
    text = (
        f"{contrast.outcome.capitalize()}: {name} scored {table.methods[name].score:.2f} and {rival} "
        f"{table.methods[contrast.other].score:.2f} on {_tasks(table)} "
        f"(difference {contrast.diff:+z.2f}, 95% interval {low:+z.2f} to {high:+z.2f})."
    )
    if contrast.outcome != outcome_of(low, high):
        text += (
            " That interval is for this pair alone. Allowing for all the pairs that were compared, "
            f"p is {contrast.p_holm:.2g}."
        )
    return Conclusion(f"{text} {contrast.tasks.in_words} {left_out(table.left_out)}".strip(), contrast.outcome)


def _tasks(table: Table) -> str:
    tasks = f"{table.n} {table.split} tasks"
    if table.split != "test" and table.graphs:
        return f"{tasks}, which chose the graph and so flatter it"
    return tasks
