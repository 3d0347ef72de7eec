import sys
from contextlib import redirect_stdout

import click

from pgraph.cli.output import deliver


@click.command(epilog="Example: pgraph serve runs/desk/graph.yaml")
@click.argument("graph")
@click.option("--guide-model", "--model", "model", metavar="M", help="Asked at forks.  [default: list the options]")
@click.option("--api-base", metavar="URL", help="The guide model's server.")
def serve(graph: str, model: str | None, api_base: str | None) -> None:
    """Offer a graph's advice to an MCP client, over standard input and output."""
    from pgraph.api.guide import load_guide
    from pgraph.runtime.external.mcp import advice_server

    wire = sys.stdout

    def work() -> None:
        server = advice_server(load_guide(graph, model, api_base))
        with redirect_stdout(wire):
            server.run("stdio")

    deliver(work, lambda _: ())
