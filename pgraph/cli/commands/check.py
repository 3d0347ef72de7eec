from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import pgraph
from pgraph.cli.options import data_options
from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.api.check import Checked


@click.command(epilog="Example: pgraph check parcel.yaml --tools tools.py")
@click.argument("graph")
@click.option("--tools", metavar="FILE.py", help="Also check tools' names and parameters against this file.")
@click.option("--env", metavar="ENV", help="Or against this environment: a bundled name, or file.py:name.")
@data_options
@json_option
def check(graph: str, as_json: bool, **options: Any) -> None:
    """Check a graph file, or a run's retained graph.

    Errors (malformed, dangling, unknown tools) exit with 2. Warnings (gaps, shadowed edges, unreachable nodes,
    loops with no exit, and code that has no meaning in words) never block.
    """
    deliver(lambda: pgraph.check(graph, **options), _lines, as_json)


def _lines(checked: "Checked") -> Iterator[str]:
    warnings = "".join(f"warning: {warning}\n" for warning in checked.findings)
    yield f"{warnings}{checked.nodes} nodes, {checked.edges} edges, no errors, warnings: {len(checked.findings)}."
