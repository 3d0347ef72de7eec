"""The file that holds a run's retained graph. It is never written over a user's edits."""

import os
from pathlib import Path

from sqlite_utils.db import NotFoundError

from pgraph.core.text import digest
from pgraph.documents.files import read_bytes, well_formed
from pgraph.errors import InputError
from pgraph.graph.files import load_graph, save_graph, yaml_text
from pgraph.graph.schema import Graph
from pgraph.store.records import Records

_WRITTEN = "graph_file"
"""The digests of what the file may hold: the latest text, and the one before it in case that write was cut off."""


def require_unedited(path: Path, records: Records, graph: Graph) -> list[str]:
    """Returns the digest of the file, if there is one. `graph` has the name and description that the run writes."""
    if not os.path.lexists(path):
        return []
    present = _digest(read_bytes(path).decode(errors="replace"))
    if present not in (records.get(_WRITTEN) or _as_format_1_wrote(path, records, graph)):
        raise InputError(f"{path} is not a graph that this run wrote, or was edited, and would be lost. Move it first.")
    return [present]


def write_graph(graph: Graph, path: Path, records: Records) -> None:
    records.set(_WRITTEN, [*require_unedited(path, records, graph), _text_digest(graph)])
    save_graph(graph, path)


def _as_format_1_wrote(path: Path, records: Records, graph: Graph) -> list[str]:
    """Such a run kept no digest of its file, so the text is made again from the stored graph."""
    try:
        found = load_graph(path)
        stored = records.graph(found.digest)
    except (InputError, NotFoundError):
        return []
    return [_text_digest(stored.replace(name=graph.name, description=graph.description, origin=found.origin))]


def _text_digest(graph: Graph) -> str:
    return _digest(well_formed(yaml_text(graph)))


def _digest(text: str) -> str:
    return digest(text.splitlines())
