"""What DOT and Mermaid share: boxes and arrows with labels, and hidden fields for what no label shows.

A hidden field is text, true or false. One that holds more, such as `set`, is JSON text.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from pgraph.core.text import compact_json
from pgraph.documents.parser import parse_json
from pgraph.formats.diagrams.labels import ON_ERROR, edge_label, node_label, read_edge_label, read_node_label
from pgraph.formats.draft import Draft, Fields, Part, remainder
from pgraph.formats.written.outline import BARE_END
from pgraph.formats.written.provenance import PROCEDURE
from pgraph.graph.schema import END, START, Edge, Graph, Node

Shape = Literal["box", "diamond", "oval"]

_MAPPINGS = {"set", "ask"}
_NO_NODE, _NO_EDGE = Node(id=START).model_dump(), Edge(source=START, target=END).model_dump()
_KEYWORDS = """accDescr accTitle call class classDef click default direction end flowchart graph href interpolate
    linkStyle o root style subgraph v x constructor hasOwnProperty toString valueOf"""


@dataclass
class Box:
    key: str
    label: str = ""
    shape: Shape = "box"
    hidden: Fields = field(default_factory=dict)
    line: int = 0

    @property
    def id(self) -> str:
        return str(self.hidden.get("id", self.key))


@dataclass
class Arrow:
    source: str
    target: str
    label: str = ""
    hidden: Fields = field(default_factory=dict)
    line: int = 0

    @property
    def is_dashed(self) -> bool:
        return self.label.startswith(ON_ERROR)


@dataclass
class Diagram:
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    hidden: Fields = field(default_factory=dict)


def draw(graph: Graph) -> Diagram:
    spare = (key for number in count(1) if (key := f"n{number}") not in graph.by_id)
    keys = {name: name if _is_safe_key(name) else next(spare) for name in graph.by_id}
    diagram = Diagram(hidden={"name": graph.name, "description": graph.description, "start": graph.start})
    # Whoever shares a picture does not expect the whole text of a procedure to be hidden in it.
    origin = {key: value for key, value in graph.origin.items() if key != PROCEDURE}
    diagram.hidden |= {"origin": compact_json(origin), "version": graph.digest}
    for node in graph.nodes:
        ways = len(graph.edges_from(node.id))
        shape: Shape = "box" if node.tool else "oval" if node.type != "REASONING" else "diamond" if ways > 1 else "box"
        box = diagram.boxes[keys[node.id]] = Box(keys[node.id], node_label(node, graph), shape)
        read = _NO_NODE | _read_box(box, node.id, ways) | {"id": box.key}
        box.hidden = remainder(node.model_dump(), read)
        for name in box.hidden.keys() & _MAPPINGS:
            box.hidden[name] = compact_json(getattr(node, name))
    for edge in graph.edges:
        arrow = Arrow(keys[edge.source], keys[edge.target], edge_label(edge))
        arrow.hidden = remainder(edge.model_dump(exclude={"source", "target"}), _NO_EDGE | read_edge_label(arrow.label))
        diagram.arrows.append(arrow)
    rules = [rule.model_dump(exclude_defaults=True) for rule in graph.preconditions]
    if rules != [part.fields for part in _shown_preconditions(diagram)]:
        diagram.hidden["preconditions"] = compact_json(rules)
    return diagram


def _is_safe_key(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)) and name not in _KEYWORDS.split()


def read_diagram(draft: Draft, diagram: Diagram, expressions: bool, tools: Collection[str] | None) -> Graph:
    """With `expressions`, the user has said that every edge's label is one."""
    if not diagram.boxes:
        raise draft.error(1, "the diagram has no nodes.")
    ways = Counter(arrow.source for arrow in diagram.arrows)
    ids = {key: box.id for key, box in diagram.boxes.items()}
    for key, box in diagram.boxes.items():
        fields = _read_box(box, box.id, ways[key]) | box.hidden
        for name in box.hidden.keys() & _MAPPINGS:
            fields[name] = parse_json(str(fields[name]), draft.path, box.line)
        draft.nodes.append(Part(fields, box.line))
    for arrow in diagram.arrows:
        read = {"source": ids[arrow.source], "target": ids[arrow.target], **read_edge_label(arrow.label)}
        if expressions and not read["when"]:
            read["when"] = read.pop("condition")
        draft.edges.append(Part(read | arrow.hidden, arrow.line))
    draft.fields = {"start": ids[_start(diagram)], **diagram.hidden}
    draft.preconditions = _shown_preconditions(diagram)
    if "preconditions" in draft.fields:
        rules = parse_json(str(draft.fields.pop("preconditions")), draft.path)
        draft.preconditions = [Part(rule, 1) for rule in (rules if isinstance(rules, list) else [rules])]
    _supply_end(draft)
    graph = draft.graph(tools)
    for name, line in _overruled(diagram, graph):
        draft.warn(line, f"The label and the hidden field {name!r} differ. The hidden field was used.")
    return graph


def _shown_preconditions(diagram: Diagram) -> list[Part]:
    """A tool's are shown on each of its nodes."""
    lines: dict[tuple[str, str], int] = {}
    for box in diagram.boxes.values():
        read = read_node_label(box.label, box.id)
        tool = read["action"].partition("(")[0].strip() or box.id
        for when in read["preconditions"]:
            lines.setdefault((tool, when), box.line)
    return [Part({"tool": tool, "when": when}, line) for (tool, when), line in lines.items()]


def _supply_end(draft: Draft) -> None:
    """An agent's loop is often drawn with no way out. It gets one from the node that is farthest from the start."""
    nodes = {str(node.fields["id"]): node for node in draft.nodes}
    targets = defaultdict(list)
    for edge in draft.edges:
        targets[edge.fields["source"]].append(edge.fields["target"])
    reached = [draft.fields["start"]]
    seen = set(reached)
    for name in reached:
        if name not in nodes or name == END or nodes[name].fields["terminal"] in (True, "true") or not targets[name]:
            return
        reached += [target for target in dict.fromkeys(targets[name]) if target not in seen]
        seen.update(targets[name])
    last, line = reached[-1], nodes[reached[-1]].line
    if END not in nodes:
        draft.nodes.append(Part(BARE_END.model_dump(), line))
    draft.edges.append(Part({"source": last, "target": END, "condition": "The task is done"}, line))
    draft.warn(
        line, f"No path led to an end, so the edge {last} -> {END} was added. Move it if the work ends elsewhere."
    )


def _overruled(diagram: Diagram, graph: Graph) -> Iterator[tuple[str, int]]:
    """The hidden fields whose labels say something else, as after an edit, and their lines."""
    for box, node in zip(diagram.boxes.values(), graph.nodes, strict=False):
        shown, used = read_node_label(box.label, box.id), read_node_label(node_label(node, graph), node.id)
        yield from ((name, box.line) for name in _differing(shown, used) if name in box.hidden)
        if "preconditions" in diagram.hidden and "preconditions" in _differing(shown, used):
            yield "preconditions", box.line
    for arrow, edge in zip(diagram.arrows, graph.edges, strict=False):
        if arrow.hidden:
            shown, used = read_edge_label(arrow.label), read_edge_label(edge_label(edge))
            yield from ((name, arrow.line) for name in _differing(shown, used) if name in arrow.hidden)


def _differing(shown: Fields, used: Fields) -> list[str]:
    return [name for name, value in shown.items() if value and str(value).split() != str(used[name]).split()]


def _start(diagram: Diagram) -> str:
    """The node called Start, or else the first that arrows only leave, or else the first."""
    named = [key for key, box in diagram.boxes.items() if START.lower() in (key.lower(), box.label.lower())]
    targets = {arrow.target for arrow in diagram.arrows}
    sources = [arrow.source for arrow in diagram.arrows]
    return [*named, *(key for key in sources if key not in targets), *sources, *diagram.boxes][0]


def _read_box(box: Box, name: str, ways: int) -> Fields:
    read = read_node_label(box.label, name)
    action = read["action"]
    del read["preconditions"]
    is_state = box.shape == "oval" or name in (START, END)
    return read | {
        "id": name,
        "type": "ACTION" if action else "STATE" if is_state else "REASONING",
        "action": "" if action == name else action,
        "terminal": not ways and name != END,
    }


def without_tags(label: str) -> str:
    """Only formatting tags go: `<order id>` stays."""
    broken = re.sub(r"(?i)<[bh]r\b[^<>]*>|</(?:tr|td|p|div|li)>", "\n", label)
    return re.sub(
        r"(?i)</?(?:[biuspo]|em|strong|su[bp]|font|span|div|code|small|table|t[rd]|[hv]r|[uo]l|li)(?:/?|\s[^<>=]*=[^<>]*)>",
        "",
        broken,
    )


def without_entities(text: str) -> str:
    """`html.unescape` alone would drop control characters, and read `&copy=1` as an entity."""
    return re.sub(
        r"&#(\d{1,3});|&#?\w{1,32};", lambda match: chr(int(match[1])) if match[1] else html.unescape(match[0]), text
    )
