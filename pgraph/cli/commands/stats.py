from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import pgraph
from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.commands.run.statistics import Stats


@click.command(epilog="Example: pgraph stats runs")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@json_option
def stats(folders: tuple[str, ...], as_json: bool) -> None:
    """Completion, steps, cost, latency, fallbacks, approvals and tool errors.

    Each DIR is a run folder, or holds run folders.
    """
    deliver(lambda: pgraph.stats(*folders), _lines, as_json)


def _lines(found: "Stats") -> Iterator[str]:
    def counts(by_name: dict[str, int]) -> str:
        return ", ".join(f"{count} {name}" for name, count in by_name.items())

    def percent(rate: float | None) -> str:
        return "-" if rate is None else f"{rate:.1%}"

    yield f"episodes     {found.episodes} ({counts(found.statuses)})"
    yield f"completion   {percent(found.completion_rate)}"
    yield f"steps        {found.mean_steps:.1f} on average"
    yield f"tokens       {found.mean_tokens:,.0f} on average"
    yield f"cost         ${found.mean_usd:.4f} on average, ${found.total_usd:.4f} in all"
    yield "             " + ", ".join(f"{name} ${usd:.4f}" for name, usd in found.cost.items())
    yield "latency      " + ", ".join(f"{name} {seconds:.3f} s" for name, seconds in found.latency.items())
    yield f"fallback     {percent(found.fallback_rate)} ({counts(found.fallbacks) or 'none'})"
    yield f"approval     {percent(found.approval_rate)} ({counts(found.approvals)})"
    yield f"tool errors  {percent(found.tool_error_rate)}"
    for name, tool in found.tools.items():
        yield f"  {name}: {tool.errors} of {tool.calls} calls"
