from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import pgraph
from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.api.versions import Versions


@click.command(epilog="Example: pgraph versions runs/desk 2 --out round-2.yaml")
@click.argument("folder", metavar="DIR")
@click.argument("version", required=False)
@click.option("--out", metavar="FILE", help="Save VERSION as YAML or JSON.")
@json_option
def versions(folder: str, version: str | None, out: str | None, as_json: bool) -> None:
    """List the graphs that a run has held or tried, or take one out.

    VERSION is a round's number (0 is the starting graph) or the start of a digest.
    """
    deliver(lambda: pgraph.versions(folder, version, out), _parts, as_json)


def _parts(result: "Versions") -> Iterator[Any]:
    from rich.table import Table

    listing = Table("round", "digest", "decision", "validation", "nodes", "edges", "", box=None, pad_edge=False)
    for each in result.versions:
        score = "-" if each.validation is None else f"{each.validation:.2f}"
        cells = each.round, each.digest, each.decision, score, each.nodes, each.edges, "retained" * each.retained
        listing.add_row(*map(str, cells))
    yield listing
    if result.saved:
        yield f"Saved: {result.saved}"
