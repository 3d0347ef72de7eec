from typing import Any

import click

import pgraph
from pgraph.cli.options import guard_options, mode_options, model_options, settings_from, together
from pgraph.cli.output import deliver, json_option

_setup_options = together(
    click.option("--tools", required=True, metavar="FILE.py", help="Plain typed Python functions."),
    mode_options("strict"),
)


@click.command(epilog="""Example: pgraph run sop.yaml --tools tools.py --input '{"parcel_id": "P1"}'""")
@click.argument("graph", required=False)
@_setup_options
@click.option("--input", "facts", metavar="JSON", help="The facts to begin with: an object, or a .json or .yaml file.")
@click.option("--request", metavar="TEXT", help="What is asked, in words, for the model to read.")
@model_options
@guard_options
@click.option("--breaker", metavar="FILE", help="A circuit breaker, shared with the other runs that name it.")
@click.option("--fallback", metavar="GRAPH", help="Run with no model while the breaker is open.")
@click.option("--plan-cache", metavar="DIR", help="Reuse the plan that met an identical request.")
@click.option("--out", metavar="DIR", help="The run folder. Give an existing one to resume.  [default: new, in runs/]")
@click.option("--reuse", metavar="DIR", help="The folder of --out, to go on though your code or pgraph has changed.")
@json_option
def run(graph: str | None, tools: str, facts: str | None, as_json: bool, **options: Any) -> None:
    """Carry out one request on your tools, under guards.

    By default GRAPH binds and no model is called. With --model, a model decides what code cannot.
    A call that needs a person stops the run with exit code 3.
    """

    def work() -> Any:
        settings = settings_from(options)
        return pgraph.run(graph, tools, _facts(facts), progress="model" in settings, **settings)

    deliver(work, lambda result: result.lines(), as_json)


def _facts(text: str | None) -> Any:
    from pathlib import Path

    from pgraph.documents.parser import parse_json, read_document

    if text and text.lower().endswith((".json", ".yaml", ".yml")):
        return read_document(Path(text)).data
    return parse_json(text or "{}", "--input")


@click.command(epilog="Example: pgraph machine --tools tools.py --mode planned --mermaid")
@_setup_options
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Any other setting of `run`.")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid state diagram.")
@json_option
def machine(tools: str, mermaid: bool, as_json: bool, **options: Any) -> None:
    """Draw the stages of a run that these tools make active."""
    deliver(
        lambda: pgraph.machine(tools, **settings_from(options)),
        lambda drawn: [drawn.mermaid() if mermaid else drawn.text()],
        as_json,
    )
