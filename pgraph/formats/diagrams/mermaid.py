"""Mermaid flowcharts. Mermaid's own parser is JavaScript, so the reader here is tested against it."""

import re
from collections.abc import Iterator
from itertools import product

from pgraph.documents.parser import parse_yaml
from pgraph.formats.diagrams.diagram import Arrow, Box, Diagram, Shape, draw, without_entities, without_tags
from pgraph.formats.draft import DraftGraph, Fields, comment_json
from pgraph.graph.schema import Graph

MOST_EDGES, MOST_CHARACTERS = 500, 50_000
"""Mermaid's default `maxEdges` and `maxTextSize`."""

_BRACKETS: dict[Shape, str] = {"box": '["{}"]', "diamond": '{{"{}"}}', "oval": '(["{}"])', "procedure": '[["{}"]]'}
_NAMED_ENTITIES = {'"': "quot", "<": "lt", ">": "gt", "&": "amp"}
# Labels are read as Markdown and HTML, and `direction TB` is a statement even inside quotes.
_ACTIVE = re.compile(
    r"[^\w .,?!'()=/\n-]|(?<![^\W_])_|_(?![^\W_])|^[-=]|(?<=\d)(?<!\(\d)[.)](?= |$)|(?<=direction) |(?<=www)\.", re.M
)


def mermaid_text(graph: Graph) -> str:
    diagram = draw(graph)
    lines = _comment("graph", diagram.hidden)
    for number, (name, frame) in enumerate(diagram.frames().items()):
        if name:
            inner = (f"    {line}" for line in _statements(frame))
            lines += [f'subgraph _procedure{number} ["{_escaped(name)}"]', *inner, "end"]
        else:
            lines += _statements(frame)
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def _statements(frame: Diagram) -> Iterator[str]:
    for box in frame.boxes.values():
        yield from _comment("node", box.hidden)
        yield box.key + _BRACKETS[box.shape].format(_escaped(box.label or box.key))
    for arrow in frame.arrows:
        link = "-.->" if arrow.is_dashed else "-->"
        if arrow.label:
            link += f'|"{_escaped(arrow.label)}"|'
        yield from (*_comment("edge", arrow.hidden), f"{arrow.source} {link} {arrow.target}")


def _comment(kind: str, hidden: Fields) -> list[str]:
    return [f"%% pgraph {kind} {comment_json(hidden)}"] if hidden else []


def _escaped(label: str) -> str:
    text = _ACTIVE.sub(lambda match: f"#{_NAMED_ENTITIES.get(match[0], ord(match[0]))};", label)
    # Mermaid 11 breaks the line at a backslash and an n, however they are spelt, unless a tag parts them.
    return text.replace("\n", "<br>").replace("#92;n", "#92;<b></b>n")


_SHAPES: list[tuple[str, str, Shape]] = [
    *(("(((", r"\)\)\)", "oval"), ("((", r"\)\)", "oval"), ("([", r"\]\)", "oval"), ("(-", r"-\)", "oval")),
    *(("[[", r"\]\]", "box"), ("[(", r"\)\]", "box"), ("[/", r"[/\\]\]", "box"), ("[\\", r"[/\\]\]", "box")),
    *(("{{", "}}", "box"), ("{", "}", "diamond"), ("[", r"\]", "box"), ("(", r"\)", "box"), (">", r"\]", "box")),
]
_NAMED_SHAPES: dict[str, Shape] = {
    **dict.fromkeys(("diam", "diamond", "decision", "question"), "diamond"),
    **dict.fromkeys(("stadium", "pill", "terminal", "circle", "circ", "start", "stop", "dbl-circ"), "oval"),
}
_KEY = r"[\w\\](?:[\w\\]|[.-](?=[\w\\]))*+"
_ASCII_SIGN = "2[0-9a-f]|3[a-f]|40|5[b-e]|60|7[b-e]"
_TEXT = r'(?:"[^"]*"|[^"])+?'
_LINK = (
    r"\s*+(?:(?P<id>\w++)@)?(?P<back>[<xo])?(?:--++[>xo]|---++|==++[>xo]|===++|-?\.++-[>xo]?|(?P<unseen>~~~++)"
    rf"|--(?P<a>{_TEXT})--+[->xo]|==(?P<b>{_TEXT})==+[=>xo]|-\.(?P<c>{_TEXT})(?<!\.)\.++-[>xo]?)"
    rf"(?:\s*+\|(?P<d>{_TEXT})\|)?\s*"
)
_STYLING = (
    r"accDescr\s*\{[^}]*\}|(?:accTitle|accDescr)\s*:.*|end\b(?=[ \t]*(?:[;\n%]|\Z))"
    r'|(?:classDef|class|style|linkStyle|click|direction)[ \t]+(?=["\w])(?:"[^"\n]*"|[^;\n])*'
)


def read_mermaid(text: str, draft: DraftGraph) -> Diagram:
    return _Reader(text, draft).read()


class _Reader:
    def __init__(self, text: str, draft: DraftGraph) -> None:
        self._text, self._draft = text, draft
        self._at, self._line = 0, 1
        self._diagram = Diagram()
        self._hidden: dict[str, Fields] = {}
        """From comments, for the next statement."""
        self._subgraphs: set[str] = set()
        self._link_ids: set[str] = set()

    def read(self) -> Diagram:
        if front := self._take(r"(?s)\s*+---[ \t]*\n(.*?)\n[ \t]*+---"):
            self._diagram.hidden["name"] = str(self._mapping(front[1]).get("title", ""))
        self._skip_to_statement()
        if not self._take(r"(?:flowchart(?:-elk)?|graph)\b(?:[ \t]+(?:TB|TD|BT|LR|RL)\b)?"):
            raise self._unexpected("`flowchart` or `graph`. Other kinds of diagram are not procedures")
        while self._skip_to_statement():
            if group := self._take(r'subgraph\b[ \t]*([\w-]*)(?:"[^"]*"|[^;\n])*'):
                self._subgraphs.add(group[1])
            elif not self._take(_STYLING):
                self._chain()
        for key in self._subgraphs & self._diagram.boxes.keys():
            cause = f"{key!r} is a subgraph, so no step is named. Lead its links to and from nodes inside it."
            raise self._draft.error(self._diagram.boxes[key].line, cause)
        for key in self._link_ids - {end for arrow in self._diagram.arrows for end in (arrow.source, arrow.target)}:
            self._diagram.boxes.pop(key, None)
        for box in self._diagram.boxes.values():
            if "\\" in box.key:
                box.hidden.setdefault("id", _unescaped_id(box))
        return self._diagram

    def _skip_to_statement(self) -> bool:
        while skipped := self._take(r"[\s;]+|%%\spgraph\s(graph|node|edge)\s(.*)|%%\{(?:[^%]|%(?!%))*+(?<=\})%%|%%.*"):
            if skipped[1]:
                self._hidden[skipped[1]] = self._draft.comment_fields(skipped[2], self._line)
        self._diagram.hidden |= self._hidden.pop("graph", {})
        return self._at < len(self._text)

    def _chain(self) -> None:
        arrows, sources = self._diagram.arrows, self._group()
        self._diagram.boxes[sources[0]].hidden |= self._hidden.pop("node", {})
        hidden = self._hidden.pop("edge", {})
        while link := self._take(_LINK):
            line, targets = self._line, self._group()
            label = _label(link["a"] or link["b"] or link["c"] or link["d"] or "")
            self._draft.require_room(len(arrows) + len(sources) * len(targets), line)
            self._link_ids |= {link["id"]} - {None}
            for source, target in () if link["unseen"] else product(sources, targets):
                ways = [(source, target), (target, source)][: 2 if link["back"] == "<" else 1]
                arrows += [Arrow(*way, label, hidden, line) for way in ways]
            sources = targets
        if not self._take(r"[ \t]*(?=[;\n]|%%|\Z)"):
            raise self._unexpected("a link such as `-->`, or the end of the line")

    def _group(self) -> list[str]:
        keys = [self._node()]
        while self._take(r"[ \t]*+&\s*"):
            keys.append(self._node())
        return keys

    def _node(self) -> str:
        if not (key := self._take(_KEY)):
            raise self._unexpected("a node's id")
        box = self._diagram.boxes.setdefault(key[0], Box(key[0], line=self._line))
        for opening, closing, shape in _SHAPES:
            if self._text.startswith(opening, self._at):
                self._at += len(opening)
                if not (label := self._take(rf'((?:"[^"]*"|[^"\[\](){{}}])*?){closing}')):
                    raise self._unexpected(
                        f"a label and the end of `{opening}`. Put quotes around a label with brackets"
                    )
                box.label, box.shape = _label(label[1]), shape
                break
        self._take(r":::\w(?:\w|-(?=\w))*")
        if data := self._take(rf"@\{{({_TEXT})\}}"):
            given = self._mapping(data[1] if "\n" in data[1] else f"{{{data[1]}}}")
            box.label = _label(str(given["label"])) if "label" in given else box.label
            box.shape = _NAMED_SHAPES.get(str(given.get("shape")), box.shape)
        return key[0]

    def _take(self, pattern: str) -> re.Match[str] | None:
        if match := re.compile(pattern).match(self._text, self._at):
            self._at, self._line = match.end(), self._line + match[0].count("\n")
        return match

    def _mapping(self, text: str) -> Fields:
        data = parse_yaml(text.encode(), f"{self._draft.path}:{self._line}")
        return data if isinstance(data, dict) else {}

    def _unexpected(self, wanted: str) -> Exception:
        rest = self._text[self._at : self._at + 40].split("\n")[0]
        return self._draft.error(self._line, f"not a Mermaid flowchart at {rest!r}: expected {wanted}.")


def _unescaped_id(box: Box) -> str:
    """LangGraph writes a sign in an id as a backslash and its code in hex, with no mark where the code ends."""
    name = box.label.split("\n")[0]
    ending = re.sub(r"[^\w-]", lambda match: f"\\{ord(match[0]):x}", name, flags=re.ASCII)
    if not box.key.endswith(ending):  # inside a subgraph, the label is the id's last part
        name = ending = ""
    rest = box.key.removesuffix(ending)
    return re.sub(rf"\\({_ASCII_SIGN}|[0-9a-f]{{1,4}})", lambda match: chr(int(match[1], 16)), rest) + name


def _label(text: str) -> str:
    text = re.sub(r'(?s)\A"(?:`(.*)`|(.*))"\Z', r"\1\2", text.strip()).replace("\\n", "\n")
    entities = re.sub(
        r"&?#(?:(\d+)|(\w+));", lambda match: f"&#{match[1]};" if match[1] else f"&{match[2]};", without_tags(text)
    )
    return without_entities(entities)
