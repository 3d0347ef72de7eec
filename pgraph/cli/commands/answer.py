import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import pgraph
from pgraph.cli.options import together
from pgraph.cli.output import deliver, json_option

if TYPE_CHECKING:
    from pgraph.api.answers import StoredReply
    from pgraph.store.questions import Question

_answer_options = together(
    click.argument("folder", metavar="DIR"),
    click.option("--id", metavar="ID", help="Answer only if this is the question that waits."),
    click.option("--by", metavar="NAME", help="Who answers.  [default: your login]"),
    click.option("--note", default="", metavar="TEXT", help="Why."),
    json_option,
)


@click.command(epilog="Example: pgraph approve runs/refund --by dana")
@_answer_options
def approve(folder: str, as_json: bool, **options: Any) -> None:
    """Allow the call that a run waits for, once, or a choice that a model is not sure of."""
    deliver(lambda: pgraph.approve(folder, **options), _show("approved", folder), as_json)


@click.command(epilog='Example: pgraph deny runs/refund --note "the order was never paid"')
@_answer_options
def deny(folder: str, as_json: bool, **options: Any) -> None:
    """Refuse what a run waits for. Resumed, the run rolls back."""
    deliver(lambda: pgraph.deny(folder, **options), _show("denied", folder), as_json)


@click.command(epilog="""Example: pgraph settle runs/refund --happened --result '{"entry": 7}'""")
@_answer_options
@click.option("--happened/--not-happened", default=None, help="If it did not happen, the resumed run makes the call.")
@click.option("--result", metavar="JSON", help="What the call returned, if later steps need that.")
def settle(folder: str, happened: bool | None, result: str | None, as_json: bool, **options: Any) -> None:
    """Say whether a write took effect, after a crash or a timeout left it in doubt."""
    from pgraph.documents.parser import parse_json

    if happened is None:
        raise click.UsageError("Give --happened or --not-happened.")
    deliver(
        lambda: pgraph.settle(folder, happened, result=parse_json(result or "null", "--result"), **options),
        _show(f"settled as {'happened' if happened else 'not happened'}", folder),
        as_json,
    )


@click.command(epilog='Examples: pgraph reply runs/refund --text "Order A1", or pgraph reply runs/desk reply.md')
@click.argument("folder", metavar="DIR")
@click.argument("file", required=False)
@click.option("--text", metavar="TEXT", help="The answer itself, in place of FILE.")
@click.option("--id", metavar="ID", help="The question or request that this answers.")
@click.option("--by", metavar="NAME", help="Who answers a question.  [default: your login]")
@json_option
def reply(folder: str, file: str | None, as_json: bool, **options: Any) -> None:
    """Answer a run's question, or the request that its `external` model waits with."""
    from pgraph.commands.bench.folders import whole_of
    from pgraph.models.text.external import how_to_go_on

    def show(stored: "StoredReply | Question") -> list[str]:
        if not isinstance(stored, pgraph.StoredReply):
            return _show("answered", folder)(stored)
        left = [f"{path} still waits for a reply." for path in stored.waiting]
        return [f"Stored as {stored.file}.", *(left or [how_to_go_on(whole_of(Path(folder)))])]

    deliver(lambda: pgraph.reply(folder, file, **options), show, as_json)


def _show(verb: str, folder: str) -> Callable[["Question"], list[str]]:
    return lambda question: [
        f"{question.call.rstrip('.?')}: {verb} by {question.by} at {question.answered}.",
        f"To go on, give the run's command again, with --out {shlex.quote(folder)}.",
    ]
