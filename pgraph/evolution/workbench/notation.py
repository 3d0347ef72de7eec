"""How a refiner writes its drafts."""

from pathlib import Path

from pgraph.core.episode import Agent
from pgraph.core.language.style import style
from pgraph.documents.files import encoded
from pgraph.documents.parser import Document, parse_yaml
from pgraph.documents.safe_yaml import to_yaml
from pgraph.errors import InputError
from pgraph.evolution.use import GraphUse
from pgraph.evolution.workbench import PROMPTS
from pgraph.graph import checks
from pgraph.graph.files import GraphFile, graph_data
from pgraph.graph.readability import unreadable
from pgraph.graph.schema import FORMAT, Graph


class Notation:
    """Graphs, in YAML. A subclass that keeps another kind of policy inside a graph gets the same workbench."""

    file = "graph.yaml"
    subject = "a procedural graph: the procedure that a tool-using agent follows on one kind of task"

    def brief(self, use: GraphUse) -> str:
        """What the refiner is to write, in what language, and how that will be run."""
        return PROMPTS.render("graphs", use=use, style=style())

    def write(self, graph: Graph) -> str:
        """Without its origin, which may hold a test score."""
        return to_yaml(graph_data(graph.replace(origin={})) | {"format": FORMAT})

    def read(self, text: str) -> Graph:
        """Raises InputError with the line of each fault."""
        raw = encoded(text)
        document = Document(Path(self.file), raw, parse_yaml(raw, self.file))
        file = GraphFile(document.parse(Graph).replace(origin={}), document)
        if errors := checks.errors(file.graph):
            raise InputError("\n".join(map(file.describe, errors)))
        return file.graph

    def warnings(self, graph: Graph) -> list[str]:
        return [warning.message for warning in (*checks.warnings(graph), *unreadable(graph))]

    def needs_rewrite(self, graph: Graph) -> bool:
        return bool(unreadable(graph))

    def agent(self, graph: Graph) -> Agent | None:
        """None for the one that the settings call for."""
        return None
