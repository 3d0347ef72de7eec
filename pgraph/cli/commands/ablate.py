from typing import Any

import click

import pgraph
from pgraph.cli.options import data_options, mode_options, model_options, settings_from
from pgraph.cli.output import deliver, json_option


@click.command(epilog="Example: pgraph ablate runs/desk --prune pruned.yaml")
@click.argument("source", metavar="RUN_OR_GRAPH")
@click.option("--env", metavar="ENV", help="The environment, for a graph file or a run that names none.")
@click.option("--prune", metavar="FILE", help="Write the graph there, without the edges that have no effect.")
@click.option("--prune-unexercised", is_flag=True, default=None, help="Also drop edges that no episode took.")
@click.option("--margin", type=float, help="`no effect` must rule out a loss of more than this.  [default: 0.05]")
@click.option("--repeat-writes", is_flag=True, default=None, help="Accept real writes, made again for each edge.")
@click.option("--estimate", "estimate_only", is_flag=True, help="Print the expected calls and cost, and stop.")
@data_options
@click.option("--split", metavar="TRAIN,VAL,TEST", help="How many tasks each split has.")
@click.option("--seed", type=int, help="Fixes the splits.  [default: the run's or the graph's, or 0]")
@click.option("--split-seed", type=int, help="Fixes them apart from --seed.")
@mode_options("the run's, or advised")
@model_options
@click.option("--concurrency", type=int, help="Episodes at once.  [default: 8]")
@click.option("--out", metavar="DIR", help="The ablation's own folder.  [default: RUN/ablation, or new in runs/]")
@click.option("--reuse", metavar="DIR", help="A run folder whose stored replies are replayed.  [default: RUN]")
@json_option
def ablate(source: str, as_json: bool, **options: Any) -> None:
    """Rerun validation without each edge, to see what it is worth.

    Give a run folder, whose retained graph and settings are used, or a graph file with --env. Replies are replayed,
    so only steps that change are paid for. The test tasks are never run. To resume, repeat the command.
    """
    deliver(lambda: pgraph.ablate(source, **settings_from(options)), lambda result: result.lines(), as_json)
