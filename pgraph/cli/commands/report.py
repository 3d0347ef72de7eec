from typing import Any

import click

import pgraph
from pgraph.cli.output import deliver, json_option


@click.command(epilog="Example: pgraph report runs/desk --out desk.html --figures figures")
@click.argument("folder", metavar="DIR")
@click.option("--out", metavar="FILE.html", help="[default: DIR/report.html]")
@click.option("--figures", metavar="FOLDER", help="Also write each figure there, as SVG and PNG.")
@json_option
def report(folder: str, as_json: bool, **options: Any) -> None:
    """Write an evolve or bench run, finished or not, as one HTML file that works offline."""
    from pgraph.display.terminal import plain

    deliver(
        lambda: pgraph.report(folder, **options),
        lambda written: (plain(f"Wrote {file}") for file in [written.page, *written.figures]),
        as_json,
    )


@click.command(epilog="Example: pgraph show runs/desk --round 2")
@click.argument("folder", metavar="DIR")
@click.option("--round", type=int, metavar="N", help="A round: its decision, edits and episodes.")
@click.option("--episode", type=int, metavar="N", help="An episode, step by step, with the rules that it followed.")
@click.option("--step", type=int, metavar="N", help="Print that episode from this step on.")
@click.option("--task", metavar="ID", help="List the episodes of a task.")
@click.option("--stage", metavar="NAME", help="List the episodes of the stages whose names begin so, such as test.")
@click.option("--jsonl", metavar="FILE.jsonl", help="Write the chosen episodes, or all, to a file instead.")
@json_option
def show(folder: str, as_json: bool, **options: Any) -> None:
    """Print an evolve or bench run, one of its rounds, or its episodes."""
    deliver(lambda: pgraph.show(folder, **options), lambda view: view.lines(), as_json)
