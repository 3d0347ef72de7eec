"""Graphviz's DOT language."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

from pgraph.documents.safe_yaml import MAX_DEPTH
from pgraph.formats.diagrams.diagram import Arrow, Box, Diagram, Shape, draw, without_entities, without_tags
from pgraph.formats.draft import DraftGraph, Fields
from pgraph.formats.written.markup import one_line
from pgraph.graph.schema import Graph

if TYPE_CHECKING:
    from lark import Lark

_HIDDEN = "pgraph_"
_LONGEST_STRING = 1500  # Graphviz's scanner gives up at 16 KB
_MOST_DEFAULTS = 200  # each is copied to every node, and Graphviz knows fewer
_SHAPES: dict[str, Shape] = {
    **dict.fromkeys(("diamond", "mdiamond"), "diamond"),
    **dict.fromkeys(("ellipse", "oval", "circle", "doublecircle", "point", "egg"), "oval"),
}
# pydot refuses valid DOT (`[a=1; b=2]`, `a, b -> c`), gives no lines, and takes exponential time on nested subgraphs.
_GRAMMAR = r"""
    start: [STRICT] (DIGRAPH | GRAPH) [id] body
    body: "{" (_statement ";"?)* "}"
    _statement: defaults | pair | chain
    defaults: (GRAPH | NODE | EDGE) attributes
    chain: _end (ARROW _end)* [attributes]
    _end: nodes | subgraph
    nodes: node ("," node)*
    node: id (":" id)*
    subgraph: ("subgraph"i id?)? body
    attributes: ("[" (pair ("," | ";")?)* "]")+
    pair: id "=" id
    id: NAME | NUMBER | HTML | STRING ("+" STRING)*
    STRICT: "strict"i
    DIGRAPH: "digraph"i
    GRAPH: "graph"i
    NODE: "node"i
    EDGE: "edge"i
    ARROW: "->" | "--"
    NAME: /[A-Za-z_\xa1-\U0010ffff][A-Za-z0-9_\xa1-\U0010ffff]*/
    NUMBER: /-?(\.[0-9]+|[0-9]+(\.[0-9]*)?)(?![A-Za-z_0-9])/
    STRING: /"([^"\\]|\\.)*"/s
    HTML: /<([^<>]|<[^<>]*>)*>/
    %ignore /[ \t\r\n\xa0]+|(\/\/|#)[^\n]*|\/\*.*?\*\//s
"""


def dot_text(graph: Graph) -> str:
    diagram = draw(graph)
    lines = [f"graph {_attributes(diagram.hidden)}", 'node [fontname="Helvetica"]', 'edge [fontname="Helvetica"]']
    lines = [f"{line};" for line in lines]
    for number, (name, frame) in enumerate(diagram.frames().items()):
        if name:
            inner = (f"    {line}" for line in (f"label={_quoted(name)};", *_statements(frame)))
            lines += [f"subgraph cluster_{number} {{", *inner, "}"]
        else:
            lines += _statements(frame)
    return f"digraph {_quoted(one_line(graph.name))} {{\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _statements(frame: Diagram) -> Iterator[str]:
    for box in frame.boxes.values():
        shape = {"shape": "box", "peripheries": "2"} if box.shape == "procedure" else {"shape": box.shape}
        yield f'"{box.key}" {_attributes(box.hidden, label=box.label, **shape)};'
    for arrow in frame.arrows:
        attributes = _attributes(arrow.hidden, label=arrow.label, style="dashed" if arrow.is_dashed else "")
        yield f'"{arrow.source}" -> "{arrow.target}" {attributes}'.strip() + ";"


def _attributes(hidden: Fields, **shown: str) -> str:
    values = {name: value for name, value in shown.items() if value} | {_HIDDEN + k: v for k, v in hidden.items()}
    pairs = [f"{name}={_quoted(v) if isinstance(v, str) else str(v).lower()}" for name, v in values.items()]
    return f"[{', '.join(pairs)}]" if pairs else ""


def _quoted(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return {"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"}.get(match[0], f"&#{ord(match[0])};")

    pieces = [text[at : at + _LONGEST_STRING] for at in range(0, len(text) or 1, _LONGEST_STRING)]
    return " + ".join('"' + re.sub(r'[\\"&\x00-\x1f]', escape, piece) + '"' for piece in pieces)


def read_dot(text: str, draft: DraftGraph) -> Diagram:
    from lark import UnexpectedInput

    try:
        strict, kind, name, body = _parser().parse(text).children
        if str(kind).lower() == "graph":
            raise draft.error(1, "an undirected graph gives no order of steps. Write `digraph`, and `->` for edges.")
        reader = _Reader(draft, bool(strict))
        _require_shallow(body, draft)
        reader.read(body, {"graph": reader.settings, "node": {}, "edge": {}})
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream :].split("\n")[0][:40]
        is_cut = getattr(getattr(error, "token", None), "type", "") == "$END"
        raise draft.error(
            error.line, f"not valid DOT: {'it ends early' if is_cut else f'unexpected {rest!r}'}."
        ) from None
    return reader.diagram(_text(name) if name else "")


def _require_shallow(body: Any, draft: DraftGraph) -> None:
    level = [body]
    for _ in range(MAX_DEPTH):
        ends = (end for each in level for statement in each.children for end in statement.children)
        level = [end.children[-1] for end in ends if getattr(end, "data", "") == "subgraph"]
    if level:
        raise draft.error(1, f"the subgraphs are nested more than {MAX_DEPTH} levels deep.")


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


class _Reader:
    def __init__(self, draft: DraftGraph, strict: bool) -> None:
        self._draft, self._strict = draft, strict
        self.settings: Fields = {}
        self._nodes: dict[str, tuple[Fields, int]] = {}
        self._edges: dict[tuple[str, str, int], tuple[Fields, int]] = {}

    def read(self, body: Any, defaults: dict[str, Fields]) -> list[str]:
        """Returns the nodes that the body names."""
        named: list[str] = []
        for statement in body.children:
            if statement.data == "pair":
                defaults["graph"] |= _pairs([statement])
            elif statement.data == "defaults":
                kind, attributes = statement.children
                defaults[kind.lower()] |= _pairs(attributes.children)
                if len(defaults[kind.lower()]) > _MOST_DEFAULTS:
                    raise self._draft.error(kind.line, f"more than {_MOST_DEFAULTS} default attributes are set.")
            else:
                named += self._chain(statement.children, defaults)
        return list(dict.fromkeys(named))

    def _chain(self, parts: list[Any], defaults: dict[str, Fields]) -> list[str]:
        given = _pairs(parts[-1].children) if parts[-1] else {}
        ends = [list(self._end(end, defaults)) for end in parts[:-1:2]]
        if len(ends) == 1 and parts[0].data == "nodes":
            for key in ends[0]:
                self._nodes[key][0].update(given)
        for arrow, (sources, targets) in zip(parts[1:-1:2], pairwise(ends), strict=True):
            if arrow == "--":
                raise self._draft.error(arrow.line, "an edge of a digraph is written `->`.")
            self._draft.require_room(len(self._edges) + len(sources) * len(targets), arrow.line)
            for source, target in product(sources, targets):
                identity = (source, target, 0 if self._strict else len(self._edges))
                self._edges.setdefault(identity, (dict(defaults["edge"]), arrow.line))[0].update(given)
        return [key for end in ends for key in end]

    def _end(self, end: Any, defaults: dict[str, Fields]) -> Iterator[str]:
        if end.data == "subgraph":
            yield from self.read(end.children[-1], {kind: dict(values) for kind, values in defaults.items()})
            return
        for name in (node.children[0] for node in end.children):
            self._nodes.setdefault(_text(name), (dict(defaults["node"]), name.children[0].line))
            yield _text(name)

    def diagram(self, name: str) -> Diagram:
        diagram = Diagram(
            hidden={"name": name, "description": self.settings.get("label", ""), **_hidden(self.settings)}
        )
        for key, (given, line) in self._nodes.items():
            shape = _SHAPES.get(given.get("shape", "ellipse").lower(), "box")
            diagram.boxes[key] = Box(key, given.get("label", ""), shape, _hidden(given), line)
        for (source, target, _), (given, line) in self._edges.items():
            label = "\n".join(given.get(name, "") for name in ("label", "xlabel", "taillabel", "headlabel"))
            ways = {"back": [(target, source)], "both": [(source, target), (target, source)]}
            if "invis" not in given.get("style", ""):
                diagram.arrows += [
                    Arrow(*way, label, _hidden(given), line)
                    for way in ways.get(given.get("dir", ""), [(source, target)])
                ]
        return diagram


def _hidden(given: Fields) -> Fields:
    return {name.removeprefix(_HIDDEN): value for name, value in given.items() if name.startswith(_HIDDEN)}


def _pairs(pairs: list[Any]) -> Fields:
    return {_text(pair.children[0]): _text(pair.children[1]) for pair in pairs}


def _text(name: Any) -> str:
    first = name.children[0]
    if first.type == "HTML":
        return without_entities(without_tags(one_line(first[1:-1])))
    if first.type != "STRING":
        return str(first)
    escapes = {"n": "\n", "l": "\n", "r": "\n", "\n": "", "N": ""}  # `\N` only repeats the node's id
    joined = "".join(piece[1:-1] for piece in name.children)
    return without_entities(re.sub(r"(?s)\\(.)", lambda match: escapes.get(match[1], match[1]), joined))
