"""Graph files. pgraph's YAML and the paper authors' JSON share one shape; SOP YAML has its own."""

import ast
import json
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
from pgraph.graph.expressions import Expression, syntax
from pgraph.graph.expressions.parser import PLAIN
from pgraph.graph.places import expressions
from pgraph.graph.schema import FORMAT, Graph
from pgraph.graph.sop_yaml import Sop
from pgraph.graph.walker import BUILT_IN

RETAINED_GRAPH = "graph.yaml"
_PAPER_FIELDS = {
    "nodes": {"id", "type", "description"},
    "edges": {"source", "target", "relation", "condition", "guidance", "pitfalls"},
}
_FIRST_LIMITS = (2000, 40)
"""On the length and the depth of an expression, in the first release."""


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


def lowest_format(graph: Graph) -> int:
    """1 if the first release would run it rightly: it had plain comparisons, and no built-in names."""
    if graph.has_names or graph.preconditions or any(node.set or node.auto or node.ask for node in graph.nodes):
        return FORMAT
    return 1 if all(_is_plain(site.expression) for site in expressions(graph)) else FORMAT


def _is_plain(source: Expression) -> bool:
    longest, deepest = _FIRST_LIMITS
    level: list[ast.AST] = [syntax(source.text)]
    for _ in range(deepest):
        if not all(isinstance(node, PLAIN) for node in level):
            return False
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return not level and len(source.text) <= longest and source.names.isdisjoint(BUILT_IN)


def graph_data(graph: Graph) -> dict[str, Any]:
    """The graph as plain data, without what is at its default."""
    return {"format": lowest_format(graph), **graph.model_dump(mode="json", exclude_defaults=True)}


def yaml_text(graph: Graph) -> str:
    return to_yaml(graph_data(graph))


def json_text(graph: Graph) -> str:
    """With every field that the paper's code reads, and no empty one that an older reader would refuse."""
    data = graph_data(graph)
    for part, fields in _PAPER_FIELDS.items():
        data[part] = [
            each.model_dump(include=fields) | given
            for each, given in zip(getattr(graph, part), data.get(part, ()), strict=True)
        ]
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


@collector_paused()
def file_text(graph: Graph, path: Path) -> str:
    return json_text(graph) if file_ending(path) == ".json" else yaml_text(graph)


def save_graph(graph: Graph, path: str | Path) -> None:
    """Write JSON or, under any other file ending, YAML."""
    write_text(Path(path), file_text(graph, Path(path)))
