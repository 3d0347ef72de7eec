"""The results of `test` and `diff` in the terminal. Long lists are cut; `--json` has them whole."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import RenderableType

from pgraph.commands.test.findings import Failure, Findings
from pgraph.commands.test.results import Difference, Rerouted, Tested
from pgraph.core.text import clip
from pgraph.display.grid import counts, share
from pgraph.display.terminal import plain, table
from pgraph.graph.expressions import describe_facts

_LONGEST, _LONGEST_LINE = 20, 600


def tested(result: Tested) -> Iterator[RenderableType]:
    parts = {name: each for name, each in (("cases", result.cases), ("scenarios", result.scenarios)) if each}
    figures = table("", *parts)
    figures.add_row("runs", *(f"{each.n:,}" for each in parts.values()))
    figures.add_row("failed", *(f"{each.failed:,}" for each in parts.values()))
    if any(each.unjudged for each in parts.values()):
        figures.add_row("not judged", *(f"{each.unjudged:,}" for each in parts.values()))
    for name in ("path_accuracy", "outcome_accuracy", "edge_coverage", "escalation_rate"):
        shares = (getattr(each, name) for each in parts.values())
        figures.add_row(name.replace("_", " "), *("-" if part is None else f"{part:.1%}" for part in shares))
    figures.add_row("steps taken by code", *(share(each.automatic) for each in parts.values()))
    yield figures
    yield from (plain(f"In {name}: {counts(each.troubles)}.", "dim") for name, each in parts.items() if each.troubles)
    yield from ("", _heat(parts), "")
    yield from _invariants(list(parts.values()))
    for each in parts.values():
        yield from _failures(each.failures)
    if result.unsolved:
        yield plain(f"Not solved: {_some(result.unsolved)}.", "yellow")
    if result.scenarios and result.scenarios.needs:
        needs = _some(result.scenarios.needs)
        yield plain(f"Some scenarios need real values of {needs}. List a few under `scenarios` in --cases.", "yellow")
    if result.skipped:
        yield plain(f"Skipped: {result.skipped} cases that need --model.", "yellow")
    if result.stand_ins:
        yield plain(f"Stand-ins, not really called: {_some(result.stand_ins)}.", "dim")
    yield _closing(result)


def _failures(failures: Sequence[Failure]) -> Iterator[RenderableType]:
    """Those that differ only in their facts are shown once."""
    alike: dict[object, list[Failure]] = {}
    for failure in failures:
        alike.setdefault((failure.problem.partition(" The facts are ")[0], *failure.path), []).append(failure)
    for first, *others in list(alike.values())[:_LONGEST]:
        yield plain(f"{first.case}: {first.problem}", "red")
        yield plain(f"  took {_path(first.path)}{_with(first.facts)}")
        if others:
            yield plain(f"  likewise {_some([each.case for each in others])}")


def _closing(result: Tested) -> RenderableType:
    score = "" if result.score is None else f" The environment's score: {result.score:.2f}."
    if result.status == "failed":
        return plain(f"Failed.{score}", "bold red")
    if result.score is not None and result.score < 1:
        return plain(f"No check failed, but some tasks were not solved.{score}", "bold yellow")
    if result.scenarios and result.scenarios.unjudged:
        return plain(f"No check failed, but some scenarios could not be judged.{score}", "bold yellow")
    return plain(f"Passed.{score}", "bold green")


def _heat(parts: dict[str, Findings]) -> RenderableType:
    """Every edge or, if there are too many, those that were taken least."""
    last = [*parts.values()][-1]
    columns = [[edge.taken for edge in each.heat] for each in parts.values()]
    indices = range(len(last.heat))
    shown = sorted(sorted(indices, key=lambda index: sum(column[index] for column in columns))[:_LONGEST])
    title = "Times taken" if len(shown) == len(indices) else f"The {len(shown)} edges taken least"
    heat = table(title, *parts, "fork's entropy")
    sources = set()
    between = Counter((edge.source, edge.target) for edge in last.heat)
    for index in shown:
        edge = last.heat[index]
        counts = [column[index] for column in columns]
        bits = None if edge.source in sources else last.entropy.get(edge.source)
        sources.add(edge.source)
        label = f"{edge.source} -> {edge.target}"
        if between[edge.source, edge.target] > 1 and (test := edge.when or edge.condition):
            label += f" when {clip(test, 200)}"
        name = plain(label, "" if any(counts) else "yellow")
        heat.add_row(name, *(f"{count:,}" for count in counts), "" if bits is None else f"{bits:.2f} bits")
    return heat


def _invariants(parts: Sequence[Findings]) -> Iterator[RenderableType]:
    for kept in zip(*(each.invariants for each in parts), strict=True):
        applied, broken = sum(each.applied for each in kept), sum(each.broken for each in kept)
        outcome = f"broken in {broken:,} of" if broken else "held in all"
        summary = f"{outcome} {applied:,} runs" if applied else "never applied, so it shows nothing"
        yield plain(f"Invariant {kept[0].invariant!r}: {summary}.", "red" if broken else "" if applied else "yellow")


def difference(result: Difference) -> Iterator[RenderableType]:
    yield plain("\n".join(clip(line, _LONGEST_LINE) for line in result.changes) or "The graphs behave the same.")
    yield from _rerouted("cases", result.cases, result.cases_run)
    yield from _rerouted("scenarios", result.scenarios, result.scenarios_run)


def _rerouted(kind: str, groups: Sequence[Rerouted], total: int) -> Iterator[RenderableType]:
    if total:
        changed = sum(len(each.cases) for each in groups)
        besides = ", pass other arguments or give another answer" if kind == "cases" else ""
        yield plain(f"\n{changed:,} of {total:,} {kind} take another path{besides}.", "bold")
    for each in groups[:_LONGEST]:
        which = _some(each.cases) if kind == "cases" else f"{len(each.cases):,} of them"
        yield plain(which + _with(each.facts, ", as when"))
        yield plain(f"  was {_path(each.before, each.status_before)}{_doing(each.call_before, each.answer_before)}")
        yield plain(f"  now {_path(each.after, each.status_after)}{_doing(each.call_after, each.answer_after)}")


def _doing(call: str, answer: str) -> str:
    return f", calling {clip(call, 200)}" * bool(call) + f", answering {clip(answer, 100)!r}" * bool(answer)


def _path(nodes: Sequence[str], status: str = "done") -> str:
    shown = nodes if len(nodes) <= _LONGEST else [*nodes[:5], "...", *nodes[-10:]]
    return " -> ".join(shown) + ("" if status == "done" else f" ({status})")


def _with(facts: dict[str, object], opening: str = " when") -> str:
    return f"{opening} {clip(describe_facts(facts), 300)}" if facts else ""


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
