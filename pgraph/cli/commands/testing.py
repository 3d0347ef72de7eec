from typing import Any

import click

import pgraph
from pgraph.cli.options import data_options, model_options, settings_from, together
from pgraph.cli.output import deliver, json_option

_case_options = together(
    click.option("--cases", metavar="FILE", help="Cases, invariants and scenario values: YAML, JSON or JSONL."),
    click.option("--tools", metavar="FILE.py", help="Call the tools that are declared read-only; others stand in."),
    click.option("--allow-writes", multiple=True, metavar="TOOL", help="Really call this tool too."),
    click.option("--env", metavar="ENV", help="Take cases and tools from an environment's validation split."),
    data_options,
    click.option("--split", metavar="TRAIN,VAL,TEST", help="How many tasks each split has."),
    click.option("--scenarios", type=int, help="How many to draw.  [default: 1000; fewer above 100 nodes]"),
    click.option("--seed", type=int, help="Fixes the scenarios and the splits.  [default: 0]"),
    model_options,
    json_option,
)


@click.command(epilog="Example: pgraph test parcel.yaml --cases parcel_cases.yaml --tools parcel_tools.py")
@click.argument("graph")
@_case_options
def test(graph: str, as_json: bool, **options: Any) -> None:
    """Test a graph on given cases and drawn scenarios.

    The graph is run strictly. With --env, GRAPH may be `expert`. A wrong path or outcome, a broken invariant or a
    scenario that gets stuck exits with 1.
    """
    from pgraph.commands.test import terminal

    deliver(lambda: pgraph.test(graph, **settings_from(options)), terminal.tested, as_json)


@click.command(epilog="Example: pgraph diff old.yaml new.yaml --cases cases.yaml")
@click.argument("old")
@click.argument("new")
@_case_options
def diff(old: str, new: str, as_json: bool, **options: Any) -> None:
    """Show what changed between two graphs, and what now takes another path."""
    from pgraph.commands.test import terminal

    deliver(lambda: pgraph.diff(old, new, **settings_from(options)), terminal.difference, as_json)
