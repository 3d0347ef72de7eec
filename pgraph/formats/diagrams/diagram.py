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
from pgraph.formats.diagrams.labels import (
    ON_ERROR,
    edge_label,
    node_label,
    read_edge_label,
    read_node_label,
    with_rank,
    without_rank,
)
from pgraph.formats.draft import DraftGraph, Fields, Part, remainder
from pgraph.formats.written.outline import BARE_END
from pgraph.formats.written.provenance import shareable
from pgraph.graph.schema import END, START, Edge, Graph, Node

Shape = Literal["box", "diamond", "oval", "procedure"]

_MAPPINGS = {"set", "ask"}
_SECTIONS = ("parameters", "terms", "handlers", "procedures")
_FRAME = "procedure"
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

    @property
    def frame(self) -> str:
        """The procedure that it is in."""
        return str(self.hidden.get(_FRAME, ""))


@dataclass
class Arrow:
    source: str
    target: str
    label: str = ""
    hidden: Fields = field(default_factory=dict)
    line: int = 0

    @property
    def is_dashed(self) -> bool:
        return without_rank(self.label)[0].strip().startswith(ON_ERROR)


@dataclass
class Diagram:
    boxes: dict[str, Box] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    hidden: Fields = field(default_factory=dict)

    def frames(self) -> dict[str, "Diagram"]:
        """The boxes and arrows of the main graph, under "", and of each procedure."""
        frames: defaultdict[str, Diagram] = defaultdict(Diagram)
        for key, box in self.boxes.items():
            frames[box.frame].boxes[key] = box
        for arrow in self.arrows:
            frames[self.boxes[arrow.source].frame].arrows.append(arrow)
        return dict(frames)


def draw(graph: Graph) -> Diagram:
    """A node that runs a procedure is one box, and the procedure's own steps are drawn once, in a frame."""
    spare = (key for number in count(1) if (key := f"n{number}") not in graph.by_id)
    keys = {name: name if _is_safe_key(name) else next(spare) for name in graph.by_id}
    diagram = Diagram(hidden={"name": graph.name, "description": graph.description, "start": graph.start})
    diagram.hidden |= {"origin": compact_json(shareable(graph).origin), "version": graph.digest}
    sections = graph.model_dump(
        mode="json",
        exclude_defaults=True,
        include=set(_SECTIONS),
        exclude={"procedures": {"__all__": {"nodes", "edges"}}},
    )
    diagram.hidden |= {name: compact_json(section) for name, section in sections.items()}
    for node in graph.all_nodes:
        diagram.boxes[keys[node.id]] = _box(graph, node, keys[node.id])
    ranks: dict[int, int] = {}
    for node in graph.all_nodes:
        if len(exits := sorted(graph.exits(node.id), key=lambda each: each[1].on_error)) > 1:
            ranks |= {number: rank for rank, (number, _) in enumerate(exits, 1)}
    for number, edge in enumerate(graph.all_edges):
        label = with_rank(edge_label(edge), ranks[number]) if number in ranks else edge_label(edge)
        read = _NO_EDGE | read_edge_label(without_rank(label)[0])
        hidden = remainder(edge.model_dump(exclude={"source", "target"}), read)
        diagram.arrows.append(Arrow(keys[edge.source], keys[edge.target], label, hidden))
    rules = [rule.model_dump(exclude_defaults=True) for rule in graph.preconditions]
    if rules != [part.fields for part in _shown_preconditions(diagram)]:
        diagram.hidden["preconditions"] = compact_json(rules)
    return diagram


def _box(graph: Graph, node: Node, key: str) -> Box:
    ways = len(graph.edges_from(node.id))
    shape: Shape = "box" if node.tool else "oval" if node.type != "REASONING" else "diamond" if ways > 1 else "box"
    box = Box(key, node_label(node, graph), "procedure" if node.run else shape)
    fields = node.model_dump() | {"id": node.name}
    box.hidden = remainder(fields, _NO_NODE | _read_box(box, node.name, ways) | {"id": key})
    box.hidden |= {name: compact_json(fields[name]) for name in box.hidden.keys() & _MAPPINGS}
    box.hidden |= {_FRAME: node.routine} if node.routine else {}
    return box


def _is_safe_key(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)) and name not in _KEYWORDS.split()


def read_diagram(draft: DraftGraph, diagram: Diagram, expressions: bool, tools: Collection[str] | None) -> Graph:
    """With `expressions`, the user has said that every edge's label is one."""
    if not diagram.boxes:
        raise draft.error(1, "the diagram has no nodes.")
    if "version" in diagram.hidden:
        diagram.arrows = _in_order_of_rank(diagram.arrows)
    for arrow in diagram.arrows:
        if diagram.boxes[arrow.source].frame != diagram.boxes[arrow.target].frame:
            raise draft.error(
                arrow.line, "this edge leads into or out of a procedure. Add such a step in the graph file."
            )
    frames = diagram.frames()
    if "" not in frames:
        raise draft.error(1, "the diagram has no nodes outside its procedures.")
    draft.nodes, draft.edges = _parts(draft, frames[""], expressions)
    draft.fields = {"start": diagram.boxes[_start(frames[""])].id, **diagram.hidden}
    draft.fields |= {
        name: parse_json(str(draft.fields[name]), draft.path) for name in _SECTIONS if name in draft.fields
    }
    for name in frames.keys() - {""}:
        match draft.fields:
            case {"procedures": dict(heads)} if isinstance(heads.get(name), dict):
                nodes, edges = _parts(draft, frames[name], expressions)
                heads[name] |= {"nodes": [each.fields for each in nodes], "edges": [each.fields for each in edges]}
            case _:
                raise draft.error(1, f"the hidden field `procedures` does not have {name!r}.")
    draft.preconditions = _shown_preconditions(diagram)
    if "preconditions" in draft.fields:
        rules = parse_json(str(draft.fields.pop("preconditions")), draft.path)
        draft.preconditions = [Part(rule, 1) for rule in (rules if isinstance(rules, list) else [rules])]
    _supply_end(draft)
    graph = draft.graph(tools)
    for name, line in _overruled(diagram, graph):
        draft.warn(line, f"The label and the hidden field {name!r} differ. The hidden field was used.")
    return graph


def _parts(draft: DraftGraph, frame: Diagram, expressions: bool) -> tuple[list[Part], list[Part]]:
    ways, nodes, edges = Counter(arrow.source for arrow in frame.arrows), [], []
    for key, box in frame.boxes.items():
        fields = _read_box(box, box.id, ways[key]) | {name: each for name, each in box.hidden.items() if name != _FRAME}
        for name in box.hidden.keys() & _MAPPINGS:
            fields[name] = parse_json(str(fields[name]), draft.path, box.line)
        nodes.append(Part(fields, box.line))
    for arrow in frame.arrows:
        read = {"source": frame.boxes[arrow.source].id, "target": frame.boxes[arrow.target].id}
        read |= read_edge_label(arrow.label)
        if expressions and not read["when"]:
            read["when"] = read.pop("condition")
        edges.append(Part(read | arrow.hidden, arrow.line))
    return nodes, edges


def _in_order_of_rank(arrows: list[Arrow]) -> list[Arrow]:
    """The numbered arrows of a box trade places until their numbers are in order, and lose those numbers."""
    forks: defaultdict[tuple[str, bool], list[tuple[int, int]]] = defaultdict(list)
    for slot, arrow in enumerate(arrows):
        arrow.label, rank = without_rank(arrow.label)
        if rank is not None:
            forks[arrow.source, bool(arrow.hidden.get("on_error", arrow.is_dashed) in (True, "true"))].append(
                (rank, slot)
            )
    ordered = list(arrows)
    for fork in forks.values():
        for (_, slot), (_, due) in zip(fork, sorted(fork), strict=True):
            ordered[slot] = arrows[due]
    return ordered


def _shown_preconditions(diagram: Diagram) -> list[Part]:
    """A tool's are shown on each of its nodes."""
    lines: dict[tuple[str, str], int] = {}
    for box in diagram.boxes.values():
        read = read_node_label(box.label, box.id)
        tool = read["action"].partition("(")[0].strip() or box.id
        for when in read["preconditions"]:
            lines.setdefault((tool, when), box.line)
    return [Part({"tool": tool, "when": when}, line) for (tool, when), line in lines.items()]


def _supply_end(draft: DraftGraph) -> None:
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
    frames = [(frame, graph.routines[name]) for name, frame in diagram.frames().items()]
    for box, node in (pair for f, routine in frames for pair in zip(f.boxes.values(), routine.nodes, strict=False)):
        shown, used = read_node_label(box.label, box.id), read_node_label(node_label(node, graph), node.name)
        yield from ((name, box.line) for name in _differing(shown, used) if name in box.hidden)
        if "preconditions" in diagram.hidden and "preconditions" in _differing(shown, used):
            yield "preconditions", box.line
    for arrow, edge in (pair for frame, routine in frames for pair in zip(frame.arrows, routine.edges, strict=False)):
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
        "type": "ACTION" if action or read["run"] else "STATE" if is_state else "REASONING",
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
