"""A graph as an importer read it: fields that are not yet checked, and the lines that they came from."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pgraph.core.text import compact_json
from pgraph.core.tools.tool import FINISH
from pgraph.documents.parser import parse_json
from pgraph.documents.schema import Place, problems
from pgraph.errors import InputError
from pgraph.graph import checks
from pgraph.graph.schema import Graph

Fields = dict[str, Any]
MAX_EDGES = 50_000


@dataclass
class Part:
    fields: Fields
    line: int


@dataclass
class DraftGraph:
    path: Path
    fields: Fields = field(default_factory=dict)
    nodes: list[Part] = field(default_factory=list)
    edges: list[Part] = field(default_factory=list)
    preconditions: list[Part] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}:{line}: {cause}")

    def warn(self, line: int, message: str) -> None:
        self.warnings.append(f"{self.path}:{line}: {message}")

    def require_room(self, edges: int, line: int) -> None:
        if edges > MAX_EDGES:
            raise self.error(line, f"the diagram has more than {MAX_EDGES:,} edges.")

    def comment_fields(self, text: str, line: int) -> Fields:
        """Reads what `comment_json` wrote."""
        fields = parse_json(text, self.path, line)
        if not isinstance(fields, dict) or not all(isinstance(value, str | bool) for value in fields.values()):
            raise self.error(line, "a pgraph comment holds one JSON object, whose values are text, true or false.")
        return fields

    def graph(self, tools: Collection[str] | None = None) -> Graph:
        """The checked graph, in which a node with a tool's name calls it.

        A recorded origin and score are kept only if they are still of this graph.
        """
        fields = dict(self.fields)
        version, origin = fields.pop("version", None), fields.pop("origin", "{}")
        for node in self.nodes:
            if node.fields["id"] in (tools or ()):
                node.fields["type"] = "ACTION"
        parts = {kind: [part.fields for part in getattr(self, kind)] for kind in ("nodes", "edges", "preconditions")}
        graph = self.checked(fields | parts, tools)
        is_same = version == graph.digest
        with self._naming_lines():
            return graph.replace(
                origin=parse_json(str(origin), self.path) if is_same else {"imported_from": self.path.name}
            )

    def checked(self, fields: Fields, tools: Collection[str] | None) -> Graph:
        with self._naming_lines():
            graph = Graph.model_validate(fields)
        if errors := checks.errors(graph, tools and [*tools, FINISH]):
            raise InputError("\n".join(f"{self._where(each.place)}: {each.message}" for each in errors))
        self.warnings += [f"{self._where(each.place)}: {each.message}" for each in checks.warnings(graph)]
        return graph

    @contextmanager
    def _naming_lines(self) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            lines = [f"{self._where(place)}: {message}" for place, message in problems(error)[: checks.MAX_ERRORS]]
            raise InputError("\n".join(lines)) from None

    def _where(self, place: Place) -> str:
        match place:
            case ("nodes" | "edges" | "preconditions" as kind, int(index), *_) if index < len(getattr(self, kind)):
                return f"{self.path}:{getattr(self, kind)[index].line}"
        return str(self.path)


def remainder(actual: Fields, read: Fields) -> Fields:
    """The fields that a reader of the visible text would miss or get wrong."""
    return {name: value for name, value in actual.items() if value != read[name]}


def comment_json(fields: Fields) -> str:
    """JSON that cannot end a comment or begin a Mermaid directive."""
    return "".join(
        char if char.isprintable() and char not in "%<>" else _json_escape(char) for char in compact_json(fields)
    )


def _json_escape(char: str) -> str:
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "".join(f"\\u{unit}" for unit in units.split())
