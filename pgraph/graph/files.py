"""Graph files. pgraph's YAML and the paper authors' JSON share one shape; SOP YAML has its own."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pgraph.documents.files import file_ending, write_text
from pgraph.documents.parser import Document, collector_paused, read_document
from pgraph.documents.safe_yaml import to_yaml
from pgraph.documents.schema import Place, field_name
from pgraph.errors import InputError
from pgraph.graph import checks
from pgraph.graph.schema import Graph
from pgraph.graph.sop_yaml import Sop

RETAINED_GRAPH = "graph.yaml"


@dataclass
class GraphFile:
    """A graph that is well formed but not yet checked, and the lines that its parts came from."""

    graph: Graph
    document: Document
    moved: dict[Place, Place] = field(default_factory=dict)

    def describe(self, finding: checks.Finding) -> str:
        part, rest = tuple(finding.place[:2]), finding.place[2:]
        return f"{self.document.where((*self.moved.get(part, part), *rest))}: {finding.message}"


@collector_paused()
def read_graph_file(path: str | Path) -> GraphFile:
    """Read a graph file, or the retained graph of a run folder."""
    path = Path(path)
    is_folder = os.path.isdir(path)  # noqa: PTH112 - `is_dir` raises on a long name
    document = read_document(path / RETAINED_GRAPH if is_folder else path)
    if not isinstance(document.data, dict):
        raise InputError(f"{document.where()}: a graph is a mapping with `nodes` and `edges`.")
    top_level = {field_name(key): value for key, value in document.data.items()}
    if "root" in top_level or isinstance(top_level.get("nodes"), dict):
        sop = document.parse(Sop)
        return GraphFile(sop.graph(), document, sop.places())
    return GraphFile(document.parse(Graph), document)


@collector_paused()
def load_graph(path: str | Path, tools: Collection[str] | None = None) -> Graph:
    """Read a graph in any of the three forms, and refuse it if it has errors."""
    file = read_graph_file(path)
    if errors := checks.errors(file.graph, tools):
        raise InputError("\n".join(map(file.describe, errors)))
    return file.graph


def usable_graph(source: str | Path | Graph, tools: Collection[str] | None = None) -> Graph:
    """Like `load_graph`, for callers that may be given the graph itself."""
    if not isinstance(source, Graph):
        return load_graph(source, tools)
    if errors := checks.errors(source, tools):
        raise InputError("\n".join(error.message for error in errors))
    return source


def graph_data(graph: Graph) -> dict[str, Any]:
    """The graph as plain data, without what is at its default."""
    return {"format": graph.format, **graph.model_dump(mode="json", exclude_defaults=True)}


def yaml_text(graph: Graph) -> str:
    return to_yaml(graph_data(graph))


def json_text(graph: Graph) -> str:
    return graph.model_dump_json(indent=2) + "\n"


@collector_paused()
def file_text(graph: Graph, path: Path) -> str:
    return json_text(graph) if file_ending(path) == ".json" else yaml_text(graph)


def save_graph(graph: Graph, path: str | Path) -> None:
    """Write JSON or, under any other file ending, YAML."""
    write_text(Path(path), file_text(graph, Path(path)))
