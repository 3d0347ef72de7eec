import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import pgraph
from pgraph.cli.options import model_options, settings_from
from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.api.learn import Learned


@click.command(epilog="Example: pgraph learn runs.jsonl --out graph.yaml")
@click.argument("logs", nargs=-1, required=True)
@click.option("--out", required=True, metavar="GRAPH", help="The file to write.")
@click.option(
    "--refiner", metavar="R", help="model, mine or file.py:Name.  [default: model if one is named, else mine]"
)
@click.option("--score", metavar="FIELD", help="Where a record's score is, such as metrics.f1.")
@click.option("--scores", metavar="FILE", help="The scores, by each run's id, where the logs have none.")
@click.option("--tools", metavar="FILE.json", help="The tools' declarations, for their descriptions.")
@click.option("--advice-only", is_flag=True, default=None, help="No automatic steps and no preconditions.")
@click.option("--refiner-model", metavar="M", help="[default: --model]")
@model_options
@json_option
def learn(logs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Learn a graph from scored logs, with no environment.

    LOGS are files or folders: chat messages in JSON or JSONL, or the logs of tau-bench, tau2-bench, Inspect,
    SWE-agent, Harbor or OpenTelemetry. The graph is not validated.
    """
    deliver(lambda: pgraph.learn(logs, **settings_from(options)), _lines, as_json)


def _lines(learned: "Learned") -> Iterator[str]:
    yield from (f"warning: {warning}" for warning in learned.warnings)
    yield from (f"  {edge}" for edge in learned.graph.edges)
    for rule in learned.graph.preconditions:
        yield f"  {rule.tool} can be refused: {rule.reason or rule.when}"
    skipped = f" {learned.skipped:,} more broke off with an error, and were left out." if learned.skipped else ""
    yield f"Learned from {learned.runs:,} runs of {learned.tasks:,} tasks.{skipped}"
    for used in learned.usage.values():
        from pgraph.display.terminal import spending

        yield f"Refiner: {spending(used)}"
    yield f"Graph: {learned.out} ({learned.nodes} nodes, {learned.edges} edges). It is not validated."
    yield f"To test and improve it: pgraph evolve ENV --graph {shlex.quote(str(learned.out))}"
