"""Reading a Strands `.sop.md`: steps follow one another, except where a constraint sends the reader elsewhere."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll

from pgraph.documents.parser import parse_json
from pgraph.formats.diagrams.layout import joined
from pgraph.formats.draft import DraftGraph, Fields, Part
from pgraph.formats.written.markup import code
from pgraph.formats.written.outline import ADVICE, BARE_END, BARE_START
from pgraph.formats.written.sop_md import CARRIED, overview, words_digest
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import END, START, Graph

# Sentences of the files that releases up to 0.2 exported, which hold their code beside their words.
END_HERE = "You MUST end the procedure here"
DEAD_END = "You MUST stop and report it, because no way on is laid down"
CHECK = "You MUST check afterwards that "
CALL_FAILS, NO_WORDS, THE_START = "the call fails", "this holds", "the start"
RULE_BELOW, CODE_BELOW = "the rule below holds", "the code below"

_IN_WORDS = "Do the steps in order, unless you are sent elsewhere."
_BY_MODEL = "To have a model read the words, give --format prose and --model. Or edit the graph, and export it again."
_CODE = r"(?P<fence>`{1,100}+) ?(?P<code>.+?) ?(?P=fence)"
_COMMENT = re.compile(r"(?<!\\)<!-- pgraph ([^<>]*) -->\Z")
_CALL = re.compile(rf"You MUST call {_CODE}(?P<auto> automatically)?\.?", re.IGNORECASE)
_SET = re.compile(rf"You MUST set `(?P<name>[^`]+)` to {_CODE}\.?")
_ASK = re.compile(r"You MUST ask for `(?P<name>[^`]+)`, unless it is known: (?P<question>.+)")
_PRECONDITION = re.compile(r"You MAY call (?P<fence>`{1,100}+) ?(?P<tool>.{1,200}?) ?(?P=fence) only if (?P<test>.+)")
_WAY = re.compile(r"(?:branch (\d{1,9}) of )?step (\d+)")
_ADVICE = re.compile(r"(?P<label>How|Pitfall)(?:, coming from (?P<ways>[\w, ]+))?: (?P<text>.*)")
_FIELDS = {label: name for name, label in ADVICE.items()}
_TEST = re.compile(rf"(?P<words>(?:(?!\(in code: `).)*+)\(in code: {_CODE}\)(?:, and if |\.?\Z)")
_BRANCH = re.compile(
    r"(?:If (?P<tests>.+), |(?P<always>Otherwise|In every case), )?you (?:MUST|SHOULD|MAY) (?:then )?"
    r"(?:finish|(?:go|return|proceed|continue|skip|jump)(?: back| directly)? to step (?P<step>\d+)"
    r"(?: \(.{0,500}\))?)\.?",
    re.IGNORECASE,
)
_STRESS = re.compile(r"(?<!\\)(\*\*|__|\*)((?:MUST|SHOULD|MAY)(?: NOT)?)\1")
_PROHIBITION = re.compile(r"\b(?:(?:MUST|SHOULD|SHALL) NOT|NEVER)\b")


class _Block(NamedTuple):
    tag: str
    """`h1` to `h6`, `p`, or `code` and `html` for a block that is kept as it stands."""
    depth: int
    """How many lists it is inside."""
    text: str
    line: int


@dataclass
class _Step:
    node: Part
    edges: list[Part] = field(default_factory=list)
    """Until all steps are known, a target is a step's number."""
    texts: dict[str, list[str]] = field(default_factory=lambda: {"description": [], "guidance": [], "pitfalls": []})
    some_ways: list[tuple[re.Match[str], int]] = field(default_factory=list)
    """Advice that holds for only some of the edges into the step, and its line."""
    computed: dict[str, str] = field(default_factory=dict)
    asked: dict[str, str] = field(default_factory=dict)
    stops: bool = False


def read_sop_md(text: str, draft: DraftGraph, tools: Collection[str] | None) -> Graph:
    if not (comment := CARRIED.search(text)):
        if _IN_WORDS in text:
            raise draft.error(1, f"the closing comment that held its graph is gone. {_BY_MODEL}")
        _Reader(draft).read(_blocks(text))
        return draft.graph(tools)
    line = text.count("\n", 0, comment.start()) + 1
    match parse_json(comment[1], draft.path, line):
        case {"words": str(words), "graph": dict(fields)}:
            if words != words_digest(text):
                raise draft.error(line, f"the words were edited, and the graph in this comment was not. {_BY_MODEL}")
            return draft.checked(fields, tools)
    raise draft.error(line, f"this comment holds no graph. {_BY_MODEL}")


def step_id(heading: str) -> str:
    return "_".join(re.findall(r"\w+", unicodedata.normalize("NFC", heading).lower()))[:100] or "step"


def _blocks(text: str) -> list[_Block]:
    blocks, depth, tag = [], 0, ""
    for token in MarkdownIt("commonmark").disable("inline").parse(_plainly(text)):
        line = token.map[0] + 1 if token.map else 0
        if token.tag == "li":
            depth += token.nesting
        elif token.type == "inline":
            blocks.append(_Block(tag, depth, re.sub(r"\n *", " ", token.content), line))
        elif token.info == "python" and blocks and (whole := _with_code(blocks[-1].text, token.content)):
            blocks[-1] = blocks[-1]._replace(text=whole)
        elif token.content:
            blocks.append(_Block(token.tag or "html", depth, token.content.strip(), line))
        tag = token.tag
    return blocks


def _with_code(sentence: str, block: str) -> str:
    """One of our sentences as it would be had its code not been too long for it. Empty for any other."""
    inline = code(joined(block.strip().split("\n")))
    if re.fullmatch(rf"You MUST (call|set `[^`]+` to) {CODE_BELOW}( automatically)?", sentence):
        return sentence.replace(CODE_BELOW, inline)
    if re.match(rf"(If |If {CALL_FAILS}, and if |{CHECK}|You MAY call `.{{1,200}}` only if ){RULE_BELOW}", sentence):
        return sentence.replace(RULE_BELOW, f"{NO_WORDS} (in code: {inline})", 1)
    return ""


def _plainly(text: str) -> str:
    """Outside code and comments, without the no-break spaces and bold keywords that would hide a call or a branch."""
    parts = re.split(r"(```python\n(?:(?! *```).*\n)*+|`.*`|<!--[^<>]*-->)", text)
    parts[::2] = [_STRESS.sub(r"\2", part.replace("\xa0", " ")) for part in parts[::2]]
    return "".join(parts)


class _Reader:
    def __init__(self, draft: DraftGraph) -> None:
        self._draft = draft
        self._steps: dict[str, _Step] = {}
        self._is_export = False
        """pgraph's own files spell out every edge, and their other sections say nothing that the steps do not."""

    def read(self, blocks: list[_Block]) -> None:
        draft, section, about, step = self._draft, "", [], None
        for block in blocks:
            if block.tag == "h1":
                draft.fields.setdefault("name", unescapeAll(block.text))
            elif block.tag == "h2":
                section, step = block.text.lower().strip(":"), None
                if section not in ("overview", "parameters", "steps", "preconditions") and not self._is_export:
                    draft.warn(block.line, f"The section {block.text!r} was not imported.")
            elif block.tag == "h3" and section == "steps":
                step = self._begin(block)
            elif block.tag == "html" and (comment := _COMMENT.match(block.text)):
                (step.node.fields if step else draft.fields).update(draft.comment_fields(comment[1], block.line))
                self._is_export |= not step
            elif step:
                self._add(step, block)
            elif section == "preconditions":
                self._add_precondition(block)
            elif section == "overview" or (section in ("parameters", "steps") and not self._is_export):
                about.append(block.text)
        if not self._steps:
            raise draft.error(1, "no steps: a .sop.md has `## Steps`, and under it headings such as `### 1. Name`.")
        filler = overview(str(draft.fields.get("name", "")))
        draft.fields["description"] = "\n".join(unescapeAll(text) for text in about if text != filler)
        self._link()

    def _begin(self, block: _Block) -> _Step:
        heading = re.fullmatch(r"(?i)(?:(?:step )?(\d+)[.:)] +)?(.*)", unescapeAll(block.text), re.DOTALL)
        assert heading
        number = heading[1] or str(len(self._steps) + 1)
        if number in self._steps:
            raise self._draft.error(block.line, f"there are two steps numbered {number}.")
        step = self._steps[number] = _Step(Part({"id": step_id(heading[2])}, block.line))
        return step

    def _add_precondition(self, block: _Block) -> None:
        rules = self._draft.preconditions
        if (rule := _PRECONDITION.fullmatch(block.text)) and (test := _TEST.fullmatch(rule["test"])):
            rules.append(Part({"tool": rule["tool"], "when": self._expression(test, block.line)}, block.line))
        elif rules and block.depth > 1 and block.text.startswith("Reason: "):
            rules[-1].fields["reason"] = unescapeAll(block.text.removeprefix("Reason: "))
        elif block.depth or not self._is_export:
            form = "You MAY call `tool` only if ... (in code: `expression`)"
            self._draft.warn(block.line, f"This was not imported. A precondition is written: {form}.")

    def _add(self, step: _Step, block: _Block) -> None:
        text, node = block.text, step.node.fields
        if block.tag != "p":
            if not text.startswith("<!--"):
                step.texts["guidance"].append(text)
        elif not block.depth:
            if text.strip("*:").lower() != "constraints":
                step.texts["description"].append(unescapeAll(text))
        elif advice := _ADVICE.match(text):
            if advice["ways"]:
                step.some_ways.append((advice, block.line))
            elif block.depth > 1 and step.edges:
                _advise(step.edges[-1], advice)
            else:
                step.texts[_FIELDS[advice["label"]]].append(unescapeAll(advice["text"]))
        elif block.depth > 1:
            self._keep(step, block)
        elif (call := _CALL.fullmatch(text)) and "call" not in node:
            node["call"] = call["code"]
            node.setdefault("auto", bool(call["auto"]))
        elif self._is_export and (computed := _SET.fullmatch(text)):
            step.computed[computed["name"]] = computed["code"]
        elif self._is_export and (asked := _ASK.fullmatch(text)):
            step.asked[asked["name"]] = unescapeAll(asked["question"])
        elif text.startswith(CHECK) and (test := _TEST.fullmatch(text.removeprefix(CHECK))):
            node["postcondition"] = self._expression(test, block.line)
        elif text.rstrip(".") in (END_HERE, DEAD_END):
            step.stops, node["terminal"] = True, text.startswith(END_HERE)
        elif branch := _BRANCH.fullmatch(_COMMENT.sub("", text).strip()):
            hidden = self._draft.comment_fields(comment[1], block.line) if (comment := _COMMENT.search(text)) else {}
            step.edges.append(Part({**hidden, **self._edge(branch, block.line)}, block.line))
        else:
            self._keep(step, block)

    def _keep(self, step: _Step, block: _Block) -> None:
        step.texts["pitfalls" if _PROHIBITION.search(block.text) else "guidance"].append(unescapeAll(block.text))
        if re.search(r"(?i)\bto step \d", block.text):
            self._draft.warn(
                block.line, "This names another step, but was kept as text. Add an edge if it is a branch."
            )
        elif re.search(r"(?i)\bMUST call\b", block.text):
            self._draft.warn(block.line, "This was kept as text. A step's one call is written: You MUST call `tool`.")

    def _edge(self, branch: re.Match[str], line: int) -> Fields:
        edge: Fields = {"target": branch["step"], **({"when": ALWAYS} if branch["always"] else {})}
        tests = branch["tests"] or ""
        if failure := re.match(rf"{CALL_FAILS}(?:, and if |\Z)", tests):
            edge["on_error"], tests = True, tests[failure.end() :]
        if test := _TEST.match(tests):
            edge["when"], tests = self._expression(test, line), tests[test.end() :]
        return edge | {"condition": unescapeAll(re.sub(r'\A"(.*)" applies\Z', r"\1", tests))}

    def _expression(self, test: re.Match[str], line: int) -> str:
        said = re.findall(r'"[^"]*"|(?<![\w.])\d+(?:\.\d+)?', test["words"])
        if any(unescapeAll(each.strip('"')) not in test["code"] for each in said):
            self._draft.warn(line, f"The code was used, and it says: {code(test['code'])}.")
        return test["code"]

    def _link(self) -> None:
        draft, steps, ids = self._draft, self._steps, {}
        taken: set[str] = set()
        for number, step in steps.items():
            node = step.node.fields
            ids[number] = node["id"] = f"{node['id']}_{number}" if node["id"] in taken else node["id"]
            taken.add(node["id"])
        first = next(iter(steps))
        if "start" not in draft.fields:
            draft.nodes.append(Part(BARE_START.model_dump(), 1))
            draft.edges.append(Part({"source": START, "target": ids[first]}, steps[first].node.line))
        for step, following in zip(steps.values(), [*list(steps)[1:], None], strict=True):
            self._fall_through(step, following)
            for edge in step.edges:
                if (number := edge.fields["target"]) and number not in ids:
                    raise draft.error(edge.line, f"there is no step {number}.")
                edge.fields |= {"source": step.node.fields["id"], "target": ids.get(number, END)}
                draft.edges.append(edge)
        for number, step in steps.items():
            for advice, line in step.some_ways:
                for edge in self._ways_in(advice["ways"], ids[number], line):
                    _advise(edge, advice)
        arrivals: dict[str, list[Fields]] = {}
        for edge in draft.edges:
            arrivals.setdefault(edge.fields["target"], []).append(edge.fields)
        draft.nodes += [_finished(step, arrivals.get(ids[number], [])) for number, step in steps.items()]
        if END in arrivals and END not in taken:
            draft.nodes.append(Part(BARE_END.model_dump(), 1))

    def _ways_in(self, ways: str, target: str, line: int) -> Iterator[Part]:
        for way in re.split(", | or ", ways):
            edges = []
            if way == THE_START and "start" not in self._draft.fields:
                edges = self._draft.edges[:1]
            elif (named := _WAY.fullmatch(way)) and named[2] in self._steps:
                edges = self._steps[named[2]].edges
                edges = edges[int(named[1]) - 1 : int(named[1])] if named[1] else edges
            if not (edges := [edge for edge in edges if edge.fields["target"] == target]):
                raise self._draft.error(line, f"{way} does not lead to this step.")
            yield from edges

    def _fall_through(self, step: _Step, following: str | None) -> None:
        edges = [edge.fields for edge in step.edges]
        if step.stops or (edges and self._is_export):
            return
        if all(edge["condition"] or edge.get("on_error") or edge.get("when", ALWAYS) != ALWAYS for edge in edges):
            last: Fields = {"target": following, "condition": "", "when": ALWAYS if edges else ""}
            step.edges.append(Part(last, step.node.line))
            edges.append(last)
        if any(
            edge["condition"] for edge in edges
        ):  # code must not take the fallback past a branch that it cannot judge
            for edge in edges:
                edge |= {"when": "", "condition": "Otherwise"} if edge.get("when") == ALWAYS else {}


def _advise(edge: Part, advice: re.Match[str]) -> None:
    name = _FIELDS[advice["label"]]
    edge.fields[name] = f"{edge.fields.get(name, '')}\n{unescapeAll(advice['text'])}"


def _finished(step: _Step, arrivals: list[Fields]) -> Part:
    """A step's constraints are advice on the edges that lead to it."""
    node, texts = step.node.fields, step.texts
    for name in ("guidance", "pitfalls"):
        for edge in arrivals:
            edge[name] = "\n".join([str(edge.get(name, "")), *texts[name]])
        texts["description"] += [] if arrivals else texts[name]
    call = node.pop("call", "")
    read = {"type": "ACTION" if call else "REASONING", "action": "" if call == node["id"] else call}
    said = {"set": step.computed, "ask": step.asked, "description": "\n".join(texts["description"])}
    return Part(read | said | node, step.node.line)
