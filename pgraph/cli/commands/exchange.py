from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import pgraph
from pgraph.cli.options import data_options, model_options, settings_from
from pgraph.cli.output import deliver
from pgraph.errors import InputError

if TYPE_CHECKING:
    from pgraph.api.export import Exported, Format
    from pgraph.api.imports import Imported


@click.command(epilog="Example: pgraph export runs/desk --out skills/order-desk/SKILL.md")
@click.argument("graph", metavar="GRAPH_OR_DIR")
@click.option(
    "--format",
    type=click.Choice(["yaml", "json", "markdown", "skill", "sop-md", "mermaid", "dot", "langgraph"], False),
    help="[default: by the ending of --out]",
)
@click.option("--out", required=True, metavar="PATH", help="A file. For a skill, FOLDER/SKILL.md or the folder.")
@click.option("--code", is_flag=True, help="In a written procedure, show each expression beside its words.")
def export(graph: str, format: "Format | None", out: str, code: bool) -> None:
    """Write a graph, or a run's retained graph, for people or for other tools."""
    deliver(lambda: pgraph.export(graph, out, format, code=code), _exported)


@click.command("import", epilog="Example: pgraph import flowchart.dot --out graph.yaml")
@click.argument("file", required=False)
@click.option("--out", required=True, metavar="GRAPH", help="YAML, or JSON if the name ends in .json.")
@click.option(
    "--format", type=click.Choice(["dot", "mermaid", "sop-md", "prose"], False), help="[default: by the file's ending]"
)
@click.option(
    "--labels", type=click.Choice(["prose", "expressions"]), help="What a diagram's edge labels are.  [default: prose]"
)
@click.option("--tools", metavar="FILE.py", help="A step with a tool's name calls it, and other calls are refused.")
@click.option(
    "--env", metavar="ENV", help="For prose: the environment whose tools and training tasks the graph is for."
)
@data_options
@click.option("--split", metavar="TRAIN,VAL,TEST", help="As in the `evolve` that will follow.")
@click.option("--seed", type=int, help="Likewise.  [default: 0]")
@click.option("--split-seed", type=int, help="Likewise.  [default: --seed]")
@click.option("--max-steps", type=int, help="The most calls in a run of the graph.  [default: the environment's]")
@click.option("--code-only", is_flag=True, help="The graph must run with no model, as under `evolve --model none`.")
@click.option("--repairs", type=int, help="The most times that faults go back to the model.  [default: 2]")
@click.option("--run", metavar="DIR", help="The folder that keeps the model's replies.  [default: in runs/]")
@model_options
def import_(file: str | None, out: str, **options: Any) -> None:
    """Make a graph from a diagram or a written procedure.

    DOT, Mermaid flowcharts and .sop.md need no model. Prose needs --model.
    With --env and no FILE, the procedure is the environment's description.
    """

    def work() -> "Imported":
        if "out" in (settings := settings_from(options)):
            raise InputError("--set out: give the folder for the replies as --run DIR.")
        return pgraph.import_graph(file, out, **settings)

    deliver(work, partial(_imported, out))


def _exported(exported: "Exported") -> Iterator[str]:
    yield from (f"warning: {warning}" for warning in exported.warnings)
    yield from (f"Wrote {path}" for path in exported.files)


def _imported(out: str, imported: "Imported") -> Iterator[str]:
    graph, usage = imported.graph, imported.usage
    yield from (f"warning: {warning}" for warning in imported.warnings)
    yield f"Wrote {out}: {len(graph.all_nodes)} nodes, {len(graph.all_edges)} edges."
    if in_words := sum(bool(edge.condition and not edge.when) for edge in graph.all_edges):
        yield f"Conditions in words, which need a model's judgement until you give them a `when`: {in_words}."
    if usage.calls:
        yield f"Model calls: {usage.calls}, tokens: {usage.tokens:,}."
