"""Code with no meaning. Whatever chooses the next call is an edge, and all mechanics have a name and words."""

from pgraph.graph.checks import Finding
from pgraph.graph.readability.decisions import hidden_decisions
from pgraph.graph.readability.meanings import missing_words
from pgraph.graph.readability.mechanics import bare_mechanics
from pgraph.graph.readability.phrases import Phrases
from pgraph.graph.schema import Graph


def unreadable(graph: Graph) -> list[Finding]:
    """Of a graph that has no errors. With none of these, its written procedure holds no code.

    Each hidden rule and each bare number is one finding, so that packing them together never makes them fewer.
    """
    phrases = Phrases(graph)
    kinds = [hidden_decisions(phrases), bare_mechanics(phrases), missing_words(phrases)]
    return [Finding("warning", message, place) for found in kinds for message, place in found]
