import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

import pgraph
from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.api.init import Started


@click.command(epilog="Example: pgraph init my-task")
@click.argument("folder", default=".")
@json_option
def init(folder: str, as_json: bool) -> None:
    """Write a small, working task to edit. Nothing is overwritten."""
    deliver(lambda: pgraph.init(folder), _lines, as_json)


def _lines(started: "Started") -> Iterator[str]:
    yield f"Wrote {' and '.join(map(str, started.files))}."
    yield f"Next: pgraph evolve {shlex.quote(str(started.files[0]))} --model none   (or name a model)"
