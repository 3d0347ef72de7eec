"""A standalone LangGraph module: the graph as a table, a fixed piece of code, and a copy of pgraph's walker."""

from importlib.resources import files
from itertools import count
from string import Template
from textwrap import indent, wrap

from pgraph.formats.bundling import bundled
from pgraph.formats.written.markup import one_line
from pgraph.formats.written.outline import Outline
from pgraph.formats.written.provenance import provenance
from pgraph.graph.schema import Edge, Graph, Node, Precondition

_WIDTH = 100


def langgraph_text(graph: Graph) -> str:
    """Users' text, expressions included, enters only as `repr` of a string."""
    spare = (name for number in count(1) if (name := f"node_{number}") not in graph.by_id)
    # LangGraph reserves these characters and names.
    names = {name: next(spare) if {":", "|"} & set(name) or name.startswith("__") else name for name in graph.by_id}
    steps = [f"{node.id!r}: {_step(graph, node, names[node.id])}" for node in graph.nodes]
    sources = [f"{name!r}: '''\\\n{_escaped(text)}''',\n" for name, text in bundled("pgraph.graph.walker").items()]
    return Template((files(__package__) / "langgraph_module.py.txt").read_text("utf-8")).substitute(
        about=_value(one_line(" ".join([graph.description, provenance(graph), _needs(Outline(graph))]))),
        first=repr(graph.start),
        steps=_listed("{", steps, "}"),
        preconditions=_listed("[", [_record("Precondition", _fields(rule)) for rule in graph.preconditions], "]"),
        sources="".join(sources),
    )


def _needs(outline: Outline) -> str:
    names = [node.id for node in outline.steps if outline.need(node)]
    return f"These steps need a model's or a person's judgement: {', '.join(names)}." if names else ""


def _step(graph: Graph, node: Node, name: str) -> str:
    fields = [f"name={name!r}", *_fields(node, "type", "terminal", "auto")]
    if node.tool:
        fields.append(f"tool={node.tool!r}")
    if node.id in graph.ends:
        fields.append("ends=True")
    if edges := graph.edges_from(node.id):
        fields.append(f"edges={_listed('[', [_edge(graph, edge) for edge in edges], ']')}")
    return _record("Step", fields)


def _edge(graph: Graph, edge: Edge) -> str:
    fields = _fields(edge, "source", "relation")
    return _record("Edge", [*fields, "placeholder=True"] if graph.is_placeholder(edge) else fields)


def _fields(part: Node | Edge | Precondition, *unused: str) -> list[str]:
    given = part.model_dump(exclude=set(unused), exclude_defaults=True)
    return [f"{name}={_value(value)}" for name, value in given.items()]


def _value(value: object) -> str:
    if isinstance(value, dict):
        return _listed("{", [f"{name!r}: {_value(text)}" for name, text in value.items()], "}")
    if not isinstance(value, str) or len(value) <= _WIDTH:
        return repr(value)
    pieces = wrap(value, _WIDTH, expand_tabs=False, replace_whitespace=False, drop_whitespace=False)
    return "(\n" + "".join(f"    {piece!r}\n" for piece in pieces) + ")"


def _record(kind: str, fields: list[str]) -> str:
    return _listed(f"{kind}(", fields, ")")


def _listed(opening: str, items: list[str], closing: str) -> str:
    line = ", ".join(items)
    if len(line) <= _WIDTH and "\n" not in line:
        return f"{opening}{line}{closing}"
    return opening + "\n" + indent("".join(f"{item},\n" for item in items), "    ") + closing


def _escaped(source: str) -> str:
    return source.replace("\\", "\\\\").replace("'''", r"\'\'\'")
