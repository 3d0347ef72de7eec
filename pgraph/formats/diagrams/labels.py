"""The labels of a diagram, written and read.

A label is prose, except for first lines of a fixed form, so nothing is ever guessed to be an expression or a tool.
"""

import re
from textwrap import wrap

from pgraph.formats.diagrams.layout import joined, laid_out
from pgraph.formats.draft import Fields
from pgraph.formats.written.markup import one_line
from pgraph.graph.schema import Edge, Graph, Node

ON_ERROR = "when the call fails"
_AUTO = " automatically"
_PROSE_WIDTH, _CODE_WIDTH = 36, 60
_MOST_LINES = 12
"""Of one expression. A longer one is cut short, and a hidden field holds it."""
_CODE = r"`(.+|[^`\n]+(?:\n.*[^`\n](?=\n))*+\n.*)`"
_ASK = re.compile(r"ask for `[^`\s]+`\n")
_CALL = re.compile(rf"call {_CODE}({_AUTO})?\n")
_RUN = re.compile(rf"run {_CODE}\n")
_RANK = re.compile(r"\s*\((\d{1,6})\)[ \t]*(?:\n|\Z)")
_ONLY_IF = re.compile(rf"only if {_CODE}\n")
_SET = re.compile(rf"set (?=`\w+ = ){_CODE}\n")
_WHEN = re.compile(rf"when {_CODE}\n")


def node_label(node: Node, graph: Graph) -> str:
    lines = [] if node.tool == node.name else [one_line(node.name)]
    lines += [f"ask for `{name}`" for name in node.ask]
    if node.tool:
        call = _shown(node.action) if node.action else one_line(node.tool)
        lines.append(f"call `{call}`{_AUTO if node.auto else ''}")
    if node.run:
        lines.append(f"run `{_shown(node.run)}`")
    lines += [f"only if `{_shown(rule.when)}`" for rule in graph.preconditions if rule.tool == node.tool]
    lines += [f"set `{name} = {_shown(value)}`" for name, value in node.set.items()]
    return "\n".join([*lines, *_wrapped(node.description)])


def edge_label(edge: Edge) -> str:
    lines = [ON_ERROR] if edge.on_error else []
    if edge.when:
        lines.append(f"when `{_shown(edge.when)}`")
    return "\n".join([*lines, *_wrapped(edge.condition)])


def with_rank(label: str, rank: int) -> str:
    return f"({rank})\n{label}".strip()


def without_rank(label: str) -> tuple[str, int | None]:
    """The rest of a label, and the place of its edge in the order in which they are tried."""
    return (label[rank.end() :], int(rank[1])) if (rank := _RANK.match(label)) else (label, None)


def _shown(text: str) -> str:
    lines = [one_line(line) for line in laid_out(text, _CODE_WIDTH)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 2 : -1] = [f"... and {len(lines) - _MOST_LINES + 1} more lines"]
    return "\n".join(lines)


def _wrapped(text: str) -> list[str]:
    return wrap(one_line(text), _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)


def read_node_label(label: str, name: str) -> Fields:
    text, at = _tidy(label).removeprefix(f"{one_line(name)}\n"), 0
    read: Fields = {"action": "", "run": "", "auto": False, "preconditions": [], "set": {}}
    while asked := _ASK.match(text, at):  # a hidden field holds the question
        at = asked.end()
    if call := _CALL.match(text, at):
        read["action"], read["auto"], at = _code(call), bool(call[2]), call.end()
    elif run := _RUN.match(text, at):
        read["run"], at = _code(run), run.end()
    while rule := _ONLY_IF.match(text, at):
        read["preconditions"].append(_code(rule))
        at = rule.end()
    while computed := _SET.match(text, at):
        fact, _, value = _code(computed).partition(" = ")
        read["set"][fact], at = value, computed.end()
    return read | {"description": one_line(text[at:])}


def read_edge_label(label: str) -> Fields:
    lines = _tidy(label).split("\n")
    text = "\n".join(line for line in lines if line != ON_ERROR)
    when = _WHEN.match(text)
    return {
        "when": _code(when) if when else "",
        "condition": one_line(text[when.end() :] if when else text),
        "on_error": ON_ERROR in lines,
    }


def _tidy(label: str) -> str:
    return "".join(f"{line}\n" for line in map(one_line, label.split("\n")) if line)


def _code(match: re.Match[str]) -> str:
    return joined(match[1].split("\n"))
