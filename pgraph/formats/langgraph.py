"""A LangGraph module: the graph as data, and the few lines that run it on pgraph."""

from importlib.resources import files
from string import Template
from textwrap import indent, wrap

from pgraph.formats.written.markup import one_line
from pgraph.formats.written.provenance import provenance, shareable
from pgraph.graph.files import graph_data
from pgraph.graph.schema import Graph
from pgraph.secrecy import seal

_WIDTH = 100


def langgraph_text(graph: Graph) -> str:
    """Users' text, expressions included, enters only as `repr` of a string."""
    return Template((files(__package__) / "langgraph_module.py.txt").read_text("utf-8")).substitute(
        about=_literal(one_line(f"{graph.description} {provenance(graph)}")),
        graph=_literal(graph_data(shareable(graph))),
    )


def _literal(value: object) -> str:
    if isinstance(value, dict):
        return _listed("{", [f"{_literal(name)}: {_literal(each)}" for name, each in value.items()], "}")
    if isinstance(value, list):
        return _listed("[", list(map(_literal, value)), "]")
    if not isinstance(value, str):
        return repr(value)
    text = seal(value)  # before it is cut into lines, where half of a secret would not be recognised
    if len(text) <= _WIDTH:
        return repr(text)
    pieces = wrap(text, _WIDTH, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)
    return "(\n" + "".join(f"    {piece!r}\n" for piece in pieces) + ")"


def _listed(opening: str, items: list[str], closing: str) -> str:
    line = ", ".join(items)
    if len(line) <= _WIDTH and "\n" not in line:
        return f"{opening}{line}{closing}"
    return opening + "\n" + indent("".join(f"{item},\n" for item in items), "    ") + closing
