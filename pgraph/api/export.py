"""`export`: a graph in a form that people or other tools read."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pgraph.documents.backups import write_with_backup
from pgraph.documents.parser import collector_paused
from pgraph.errors import InputError, suggestion
from pgraph.formats.diagrams import mermaid
from pgraph.formats.diagrams.dot import dot_text
from pgraph.formats.endings import format_of
from pgraph.formats.langgraph import langgraph_text
from pgraph.formats.written.markdown import procedure_text
from pgraph.formats.written.skill import skill_files
from pgraph.formats.written.sop_md import sop_md_text
from pgraph.graph.files import json_text, usable_graph, yaml_text
from pgraph.graph.forks import dead_edges
from pgraph.graph.readability import unreadable
from pgraph.graph.schema import Graph

Format = Literal["yaml", "json", "markdown", "skill", "sop-md", "mermaid", "dot", "langgraph"]

_WRITERS: dict[str, Callable[[Graph], str]] = {
    "yaml": yaml_text,
    "json": json_text,
    "mermaid": mermaid.mermaid_text,
    "dot": dot_text,
    "langgraph": langgraph_text,
}
_IN_WORDS: dict[str, Callable[[Graph, bool], str]] = {"markdown": procedure_text, "sop-md": sop_md_text}
_FORMATS = [*_WRITERS, *_IN_WORDS, "skill"]


class Exported(NamedTuple):
    files: list[Path]
    warnings: list[str]


@collector_paused()
def export(
    graph: str | Path | Graph, /, out: str | Path, format: Format | None = None, *, code: bool = False
) -> Exported:
    """Write a graph, or a run's retained graph. With no `format`, the ending of `out` names it.

    With `code`, a written procedure has each expression beside its words.
    """
    out = Path(out)
    if out.name.upper() == "SKILL.MD" and format in (None, "skill"):
        out, format = out.parent, "skill"
    return _export(graph, out, format or format_of(out), code)


def _export(graph: str | Path | Graph, out: Path, format: str, code: bool) -> Exported:
    if format not in _FORMATS:
        cause = f"There is no format {format!r}.{suggestion(format, _FORMATS)}" if format else f"{out}: give --format."
        raise InputError(f"{cause} The formats are {', '.join(_FORMATS)}.")
    if format == "yaml" and format_of(out) == "json":
        raise InputError(f"{out}: YAML under this name could not be read back. End the name in .yaml.")
    inputs = [] if isinstance(graph, Graph) else [Path(graph)]
    graph = usable_graph(graph)
    if format == "skill":
        name = Path(os.path.abspath(out)).name  # noqa: PTH100 - `resolve` would take a link's target for the name
        files = {out / inner: text for inner, text in skill_files(graph, name, code).items()}
    elif format in _IN_WORDS:
        files = {out: _IN_WORDS[format](graph, code)}
    else:
        files = {out: _WRITERS[format](graph)}
    for path in files:
        require_free(path, inputs)
    warnings = []
    for path, text in files.items():
        warnings += write_with_backup(path, text)
    if format not in ("yaml", "json") and (dead := dead_edges(graph)):
        warnings.append(dead[0] + f" `pgraph check` lists {len(dead) - 1} more like it." * (len(dead) > 1))
    if format in (*_IN_WORDS, "skill") and (count := len(unreadable(graph))):
        warnings.append(
            f"In {count} places the graph has code with no meaning, so the text is harder to follow than it could be. "
            "`pgraph check` lists them, and `pgraph evolve --graph` can rewrite them."
        )
    if format == "mermaid" and (len(graph.all_edges) > mermaid.MOST_EDGES or len(files[out]) > mermaid.MOST_CHARACTERS):
        warnings.append("To draw a graph this large, raise Mermaid's maxEdges and maxTextSize, or export DOT.")
    return Exported(list(files), warnings)


def require_free(out: Path, inputs: Iterable[Path]) -> None:
    """Refuses to write over a folder, an input, or the files that make an input folder a run."""
    if os.path.isdir(out):  # noqa: PTH112 - `is_dir` raises on a name that is too long
        raise InputError(f"{out}: this is a folder. Give a file's name to --out.")
    for given in inputs:
        kept = [given / name for name in ("graph.yaml", "run.db", "settings.yaml")] if given.is_dir() else [given]
        if any(os.path.realpath(out) == os.path.realpath(path) for path in kept):
            raise InputError(f"{out}: this is the input, which would be lost. Give another --out.")
