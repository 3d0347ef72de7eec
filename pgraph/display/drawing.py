"""A graph as a picture, laid out by Graphviz."""

import html
import os
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import networkx as nx
from pygraphviz import AGraph

from pgraph.display.marks import Marked, Overlay
from pgraph.documents.files import well_formed
from pgraph.formats.written.markup import one_line
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import Edge, Node
from pgraph.secrecy import hide

MOST_NODES, MOST_EDGES = 300, 500
"""The time for a layout grows much faster than the graph."""
_MOST_LABELLED_EDGES, _MOST_ABREAST = 60, 7
_LABEL_WIDTH = 22
_INKS = {"kept": "#5b6678", "added": "#16794c", "removed": "#c2362f", "reworded": "#b26a00"}
_FILLS = {"kept": "#eef2f9", "added": "#def5e7", "removed": "#fde8e6", "reworded": "#fff1d6"}
_SIGNS = {"kept": "", "added": "+ ", "removed": "\N{MINUS SIGN} ", "reworded": "~ "}


def can_draw(overlay: Overlay, routine: str = "") -> bool:
    nodes, edges = overlay.within(routine)
    return len(nodes) <= MOST_NODES and len(edges) <= MOST_EDGES


def draw(
    overlay: Overlay,
    format: Literal["svg", "png"],
    shares: Sequence[float] = (),
    remarks: Sequence[str] = (),
    routine: str = "",
    beside_words: bool = False,
) -> bytes:
    """The main graph, or one procedure. A procedure that it runs is one box.

    `shares`, from 0 to 1, thicken the edges, and `remarks` go under their labels.
    Where the written procedure stands beside it, a numbered edge with a long condition has only its number.
    In SVG, the parts have the ids n0, n1, ... and e0, e1, ...
    """
    nodes, edges = overlay.within(routine)
    is_small = len(edges) <= _MOST_LABELLED_EDGES
    picture = AGraph(name="graph", directed=True, strict=False, pad=0.15, nodesep=0.25, ranksep=0.35)
    if not is_small:
        picture.graph_attr.update(nslimit=3, mclimit=0.5)
    if _is_broad(edges.values(), overlay.starts[routine]):  # names are wide, so they stack better than they line up
        picture.graph_attr.update(rankdir="LR", ranksep=0.2 if is_small else 0.6, nodesep=0.12)
    if format == "png":
        picture.graph_attr.update(dpi=150, size="40,40")
    picture.node_attr.update(fontname="Helvetica", fontsize=12, fontcolor="#1b2230", height=0.38, margin="0.14,0.06")
    picture.edge_attr.update(fontname="Helvetica", fontsize=10, arrowsize=0.7)
    names = {each.part.id: f"n{number}" for number, each in nodes.items()}
    for node in nodes.values():
        picture.add_node(names[node.part.id], id=names[node.part.id], **_node(node, overlay))
    for number, edge in edges.items():
        width = 1 + 2.5 * shares[number] if shares else 1.2
        if edge.change != "kept" and not is_small:
            width = 6  # to be seen when the whole graph is in view
        ends = names[edge.part.source], names[edge.part.target]
        look = _edge(edge, overlay.rank_of(edge), is_small, remarks[number] if remarks else "", beside_words)
        picture.add_edge(*ends, key=number, id=f"e{number}", penwidth=width, **look)
    with _quiet():
        return bytes(picture.draw(format=format, prog="dot"))


def _is_broad(edges: Iterable[Marked[Edge]], start: str) -> bool:
    """Whether more nodes stand side by side than one after another."""
    graph = nx.DiGraph((each.part.source, each.part.target) for each in edges)
    graph.add_node(start)
    layers = list(nx.bfs_layers(graph, start))
    return max(map(len, layers)) > max(len(layers), _MOST_ABREAST)


@contextmanager
def _quiet() -> Iterator[None]:
    """The wheel's own Fontconfig prints a warning for each newer system setting. Failures still raise."""
    standard_error = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)


def _node(marked: Marked[Node], overlay: Overlay) -> dict[str, Any]:
    node, change = marked.part, marked.change
    remarks = [f"{_SIGNS[each.change]}only if {each.part.when}" for each in overlay.preconditions_of(node)[:3]]
    if node.auto:
        remarks.insert(0, "(automatic)")
    if node.procedure:
        remarks.append(f"runs {node.procedure} \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}")
    if node.ask:
        remarks.append(f"asks for {', '.join(node.ask)}")
    if node.set:
        remarks.append(f"sets {', '.join(node.set)}")
    styles = {"filled": True, "rounded": node.tool, "dashed": change == "removed"}
    return {
        "label": r"\n".join([_label(_SIGNS[change] + node.name, 26), *(_label(each, 30, 2) for each in remarks)]),
        "shape": "box" if node.tool or node.run else "note" if node.type == "REASONING" else "ellipse",
        "peripheries": 2 if node.run else 1,
        "style": ",".join(name for name, applies in styles.items() if applies),
        "penwidth": 2.5 if node.auto else 1,
        "color": _INKS[change],
        "fillcolor": _FILLS[change] if node.tool or node.run or change != "kept" else "white",
    }


def _edge(marked: Marked[Edge], rank: int | None, labelled: bool, remark: str, is_brief: bool) -> dict[str, Any]:
    edge, change = marked.part, marked.change
    when = "otherwise" if edge.when == ALWAYS else edge.when or edge.condition
    turn = f"({rank}) " if rank else ""
    if is_brief and len(turn + when) > _LABEL_WIDTH and rank:
        when = ""
    text = _SIGNS[change] + turn + (f"on error {when}" if edge.on_error else when)
    return {
        "label": r"\n".join(filter(None, [_label(text, _LABEL_WIDTH), _label(remark, 34)])) if labelled else turn,
        "style": "dashed" if change == "removed" else "dotted" if edge.on_error else "solid",
        "color": _INKS[change] if labelled or change != "kept" else "#9aa3b2",
        "fontcolor": _INKS[change],
    }


def _label(text: str, width: int, most_lines: int = 3) -> str:
    """Graphviz reads backslashes and entities in a label, and a label in angle brackets as markup."""
    printable = well_formed(one_line(hide(text)[:500]))
    lines = textwrap.wrap(printable, width, max_lines=most_lines, placeholder="\N{HORIZONTAL ELLIPSIS}")
    return r"\n".join(html.escape(f" {line} ".replace("\\", "\\\\")) for line in lines)
