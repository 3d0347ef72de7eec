import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import click

from pgraph.errors import PgraphError

_graph_option = click.option("--graph", metavar="NAME", help="Such as g1.  [default: the one that ran last]")


def _use(tool: str, **arguments: Any) -> None:
    from pgraph.api.workbench import use_tool

    try:
        # What an environment prints as it loads may be of any task.
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
            answer = use_tool(tool, **arguments)
    except PgraphError as error:
        click.echo(str(error).encode(errors="replace"), err=True)
        sys.exit(error.exit_code)
    click.echo(answer.encode(errors="replace"))


@click.command(epilog='Example: pgraph query "SELECT feedback, count(*) FROM tasks WHERE score < 1 GROUP BY 1"')
@click.argument("sql")
@_graph_option
def query(**arguments: Any) -> None:
    """In a refiner's workbench: read-only SQL over training tasks and their steps."""
    _use("query", **arguments)


@click.command(epilog="Example: pgraph episode order-17 --steps -5 --facts")
@click.argument("task")
@click.option("--steps", default="", metavar="FIRST-LAST", help="Such as 7, 10-20, or -5 for the last five.")
@click.option("--facts", is_flag=True, help="Add what the graph computed.")
@click.option("--expression", default="", metavar="EXPR", help="Show only its value after those steps.")
@_graph_option
def episode(**arguments: Any) -> None:
    """In a refiner's workbench: one training episode, uncut."""
    _use("episode", **arguments)


@click.command("try", epilog="Example: pgraph try --tasks failed")
@click.option("--tasks", default="", metavar="N|all|failed|KIND|ID,ID", help="[default: those of the round]")
@click.option("--edges", is_flag=True, help="List every edge's count and score.")
def try_draft(**arguments: Any) -> None:
    """In a refiner's workbench: check the draft, and run it on training tasks."""
    _use("try", **arguments)


@click.command(epilog="""Example: pgraph probe order-17 'look_up_order(order_id="A1")'""")
@click.argument("task")
@click.argument("calls", nargs=-1, required=True)
@click.option("--after", default=0, metavar="STEP", help="First make the stored episode's calls up to this step.")
@_graph_option
def probe(**arguments: Any) -> None:
    """In a refiner's workbench: make calls of your own in a simulated training task."""
    _use("probe", **arguments)


@click.command(epilog="Example: pgraph submit --done")
@click.option("--done", is_flag=True, help="Ask for no further round.")
@click.option("--no-draft", "draft", flag_value=False, default=True, help="Hand in nothing. It needs --done.")
def submit(**arguments: Any) -> None:
    """In a refiner's workbench: hand in the draft and the notes, which ends the conversation."""
    _use("submit", **arguments)
