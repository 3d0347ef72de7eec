"""`import`: a graph from a diagram or a written procedure."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Unpack, get_args

from pgraph.api.check import check
from pgraph.api.export import require_free
from pgraph.api.options import ModelOptions
from pgraph.core.columns import ColumnNames
from pgraph.core.environment import Environment
from pgraph.core.model import Model, Usage
from pgraph.documents.backups import write_with_backup
from pgraph.documents.parser import collector_paused
from pgraph.envs.tool_files import ToolSource, load_tools
from pgraph.errors import InputError
from pgraph.formats.diagrams.diagram import read_diagram
from pgraph.formats.diagrams.dot import read_dot
from pgraph.formats.diagrams.fenced import diagram_block
from pgraph.formats.diagrams.mermaid import read_mermaid
from pgraph.formats.draft import DraftGraph
from pgraph.formats.endings import format_of, procedure_text
from pgraph.graph.files import file_text
from pgraph.graph.schema import Graph

Format = Literal["dot", "mermaid", "sop-md", "prose", "yaml", "json"]
_FORMATS = get_args(Format)


class ImportOptions(ModelOptions, total=False):
    """The settings that have a meaning for reading prose. docs/reference.md describes each."""

    refiner_model: str | Mapping[str, Any] | Model | None
    data: str | Path | None
    columns: ColumnNames | None
    split: str | tuple[int, int, int] | None
    seed: int
    split_seed: int | None
    max_steps: int | None


class Imported(NamedTuple):
    graph: Graph
    warnings: list[str]
    usage: Usage = Usage()


def import_graph(
    path: str | Path | None = None,
    /,
    out: str | Path | None = None,
    format: Format | None = None,
    *,
    labels: Literal["prose", "expressions"] = "prose",
    tools: ToolSource | None = None,
    env: str | Environment | None = None,
    code_only: bool = False,
    repairs: int = 2,
    run: str | Path | None = None,
    **settings: Unpack[ImportOptions],
) -> Imported:
    """Read a procedure, check it, and save it if `out` is given. With no `path`, it is the description of `env`."""
    kind = format or (format_of(Path(path)) if path else "prose")
    if out is not None:
        require_free(Path(out), [Path(each) for each in (path, tools, env) if isinstance(each, str | Path)])
    if kind not in (*_FORMATS, "markdown", ""):
        raise InputError(f"{path}: {kind} cannot be imported. The formats are {', '.join(_FORMATS)}.")
    if (tools and env) or not (path or (env and kind == "prose")):
        raise InputError("Give --tools or --env, not both." if tools and env else "Give the file to import.")
    functions = load_tools(tools) if tools else None
    text = procedure_text(Path(path)) if path and kind not in ("yaml", "json") else ""
    if kind not in _FORMATS:
        block = diagram_block(text, ("mermaid", "dot"))
        kind = block.format if block and "model" not in settings else "prose"
    if kind == "prose":
        from pgraph.commands.imports.prose import import_prose

        imported = Imported(*import_prose(path, text, functions, env, code_only, repairs, {**settings, "out": run}))
    elif env:
        raise InputError(f"{path}: --env is for prose. Import the file without it, then use `pgraph check --env`.")
    elif kind in ("yaml", "json"):
        checked = check(str(path))
        imported = Imported(checked.graph, checked.warnings)
    else:
        imported = _parsed(DraftGraph(Path(str(path))), text, kind, labels == "expressions", functions)
    if out is not None:
        imported.warnings.extend(write_with_backup(Path(out), file_text(imported.graph, Path(out))))
    return imported


@collector_paused()
def _parsed(draft: DraftGraph, text: str, format: str, expressions: bool, tools: Collection[str] | None) -> Imported:
    if format == "sop-md":
        from pgraph.formats.written.sop_md_reader import read_sop_md

        return Imported(read_sop_md(text, draft, tools), draft.warnings)
    if block := diagram_block(text, [format]):
        draft.warn(block.line, "Only this diagram was read. To read the text around it, give --model.")
        text = "\n" * block.line + block.text
    diagram = read_dot(text, draft) if format == "dot" else read_mermaid(text, draft)
    return Imported(read_diagram(draft, diagram, expressions, tools), draft.warnings)
