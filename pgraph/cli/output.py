"""How every command reports: results on standard output, errors on standard error, and an exit code."""

import json
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from io import TextIOWrapper
from typing import Any, NoReturn

import click

from pgraph.errors import PgraphError, Stopped
from pgraph.secrecy import hide

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def deliver(work: Callable[[], Any], show: Callable[[Any], Iterable[Any]], as_json: bool = False) -> NoReturn:
    """Run `work`, print its result with `show` or as JSON, and exit with the result's `exit_code`, if any."""
    failure: PgraphError | None = None
    try:
        with redirect_stdout(sys.stderr):  # what a user's tools print must not spoil the JSON
            result = work()
    except PgraphError as error:
        result, failure = error.result, error
    except KeyboardInterrupt as interrupt:
        failure = _stop_behind(interrupt)
        result = failure.result

    if as_json:
        from pgraph.core.values import without_nan

        data = result.model_dump(mode="json") if result is not None else {"status": failure and failure.status}
        click.echo(json.dumps(hide(without_nan({**data, "message": str(failure)} if failure else data))))
    elif result is not None:
        _print(show(result))
    if message := str(failure or "") or getattr(result, "message", ""):
        click.secho(hide(message).encode(errors="replace").decode(), err=True, fg="red" if failure else "yellow")
    sys.exit(failure.exit_code if failure else getattr(result, "exit_code", 0))


def _stop_behind(interrupt: BaseException | None) -> Stopped:
    """A run that saved itself as it was interrupted leaves its result among the causes."""
    while interrupt:
        if isinstance(interrupt, Stopped):
            return interrupt
        interrupt = interrupt.__cause__ or interrupt.__context__
    return Stopped("Interrupted. To resume, run the same command with --out and the run's folder.")


def _print(parts: Iterable[Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may lack some of a name's letters
    console = Console(highlight=False, markup=False, emoji=False)
    for part in parts:
        console.print(hide(part), soft_wrap=not isinstance(part, Table))
