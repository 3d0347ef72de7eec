"""Writing a Strands `.sop.md`. `sop_md_reader` reads these sentences back, so the two change together."""

import re
import unicodedata
from collections.abc import Iterator

from pgraph.formats.draft import Fields, comment_json, remainder
from pgraph.formats.written.layout import flat, is_long
from pgraph.formats.written.legend import BUILT_IN, legend
from pgraph.formats.written.markup import as_code_reads, code, escaped
from pgraph.formats.written.outline import Outline, title
from pgraph.formats.written.plain_words import RULE_BELOW, below, plain_words, quoted
from pgraph.formats.written.provenance import provenance
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import Edge, Graph, Node

END_HERE = "You MUST end the procedure here"
DEAD_END = "You MUST stop and report it, because no way on is laid down"
CHECK = "You MUST check afterwards that "
CALL_FAILS = "the call fails"
NO_WORDS = "this holds"
_HOW_TO_READ = (
    "You MUST begin at step 1, and do only the steps that you are sent to. Of a step's branches, you MUST take the "
    "first that applies. A name in a condition is a parameter, or a field that a tool returned."
)


def sop_md_text(graph: Graph) -> str:
    outline = Outline(graph)
    header = {"name": graph.name, **({"start": graph.start} if graph.start in outline.numbers else {})}
    parts = [
        *(f"# {outline.title}", f"<!-- pgraph {comment_json(header)} -->"),
        *("## Overview", escaped(graph.description) or overview(graph.name)),
        *("## Parameters", "\n".join(_parameters(outline))),
        "## Steps",
        " ".join([_HOW_TO_READ, *legend(graph)]),
        *(part for node in outline.steps for part in _step(outline, node)),
        _preconditions(graph),
        *("## Troubleshooting", "### No branch applies, or a call fails and no branch covers it"),
        "You MUST stop, and report the step and what you know. You MUST NOT pick a branch anyway, because its action "
        "may not be allowed in this case.",
        *("## Where judgement is needed", outline.judgement(), "## Where this came from", provenance(graph)),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def overview(name: str) -> str:
    """The format requires one, even of a graph with no description."""
    return f"This SOP lays down the steps of {code(name) if name else 'a task'}."


def step_id(heading: str) -> str:
    return "_".join(re.findall(r"\w+", unicodedata.normalize("NFC", heading).lower()))[:100] or "step"


def _parameters(outline: Outline) -> Iterator[str]:
    """The facts that the first call reads can have come from no tool."""
    first = outline.steps[0]
    action = parse_action(first.action or "none")
    facts = {fact for value in (*action.positional, *dict(action.named).values()) for fact in value.facts}
    facts -= BUILT_IN.keys()
    for name in sorted(facts):
        yield f"- **{escaped(name)}** (required): Passed to {code(action.tool)} in step 1"
    yield f"- **request** ({'optional' if facts else 'required'}): The case to handle, with the facts known about it"
    yield "\n**Constraints for parameter acquisition:**"
    yield "- You MUST ask for all missing required parameters in one message before step 1"
    yield "- You MUST NOT make up a value, because the calls and branches depend on it"


def _step(outline: Outline, node: Node) -> Iterator[str]:
    heading, call = title(node.id), as_code_reads(flat(node.action) or node.tool) if node.tool else ""
    read = {
        "id": step_id(heading),
        "type": "ACTION" if call else "REASONING",
        "action": "" if call == node.id else call,
        "auto": node.auto and bool(call),
    }
    yield f"### {outline.numbers[node.id]}. {escaped(heading)}"
    yield _comment(remainder(node.model_dump(include=set(read)), read))
    yield escaped(node.description)
    lines = ["**Constraints:**"]
    lines += [
        f"- You MUST ask for {code(name)}, unless it is known: {escaped(str(text))}" for name, text in node.ask.items()
    ]
    if call:
        lines += [f"- You MUST call {quoted(call)}{' automatically' if node.auto else ''}", *below(call)]
    lines += [f"- {label}: {text}" for label, text in outline.advice(node)]
    for name, value in node.set.items():
        lines += [f"- You MUST set {code(name)} to {quoted(value)}", *below(value)]
    if node.postcondition:
        lines += [f"- {CHECK}{_test(node.postcondition)}", *below(node.postcondition)]
    edges = outline.branches(node)
    for edge in edges:
        lines += _branch(outline, edge, edge is edges[0])
    if node.id in outline.graph.ends or not edges:
        lines.append(f"- {END_HERE if node.id in outline.graph.ends else DEAD_END}")
    yield "\n".join(lines)


def _branch(outline: Outline, edge: Edge, is_first: bool) -> Iterator[str]:
    tests = [CALL_FAILS] if edge.on_error else []
    if edge.when not in ("", ALWAYS):
        tests.append(_test(edge.when))
    if edge.condition:
        tests.append(f'"{escaped(edge.condition)}" applies')
    hidden: Fields = edge.model_dump(include={"relation"}, exclude_defaults=True)
    if tests:
        lead = f"If {', and if '.join(tests)}, you"
        hidden |= {"when": ALWAYS} if edge.when == ALWAYS else {}
    else:
        lead = "You" if not edge.when else "In every case, you" if is_first else "Otherwise, you"
    force = "MAY" if outline.is_open_choice(edge) else "MUST"
    yield f"- {lead} {force} {outline.move(edge)} {_comment(hidden)}".strip()
    yield from below(edge.when)
    yield from (f"  - {label}: {text}" for label, text in outline.last_advice(edge))


def _preconditions(graph: Graph) -> str:
    lines = []
    for rule in graph.preconditions:
        lines += [f"- You MAY call {code(rule.tool)} only if {_test(rule.when)}", *below(rule.when)]
        if reason := escaped(rule.reason):
            lines.append(f"  - Reason: {reason}")
    return "\n".join(["## Preconditions\n\nYou MUST keep to these at every step.\n", *lines]) if lines else ""


def _test(when: str) -> str:
    return RULE_BELOW if is_long(when) else f"{plain_words(when) or NO_WORDS} (in code: {code(flat(when))})"


def _comment(hidden: Fields) -> str:
    return f"<!-- pgraph {comment_json(hidden)} -->" if hidden else ""
