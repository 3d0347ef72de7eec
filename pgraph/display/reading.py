"""A graph's written procedure, with the place of each node and edge in it."""

from functools import cache, lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pgraph.core.text import compact_json
from pgraph.formats.written.outline import title
from pgraph.formats.written.procedure import WrittenProcedure
from pgraph.graph.expressions import expression
from pgraph.graph.readability.phrases import literal
from pgraph.graph.schema import Graph
from pgraph.secrecy import hide

_LONGEST_REPEATED = 60


class Way(NamedTuple):
    """An edge that is a rule of some step."""

    step: str
    rank: int | None
    """Its turn among the step's rules, from 1. None if it is the only one."""
    case: str

    def __str__(self) -> str:
        return f"{self.step}{f', rule {self.rank}' if self.rank else ''}: {self.case}"


class Reading:
    def __init__(self, graph: Graph) -> None:
        self.written = WrittenProcedure.of(graph.replace(origin={}))  # a run is shown with its own counts
        self.places = {node.id: _place(node.routine, node.name) for node in graph.all_nodes}
        """By node, in words."""
        self.fixed = _fixed_values(graph)
        self.ways: dict[int, Way] = {}
        """By the edge's number."""
        for step in (step for section in self.written.sections for step in section.steps):
            for rank, rule in enumerate(step.rules, 1):
                way = Way(self.places[step.node], rank if step.rules[1:] else None, as_plain(rule.case))
                self.ways[rule.edges[0]] = way


def _fixed_values(graph: Graph) -> dict[str, str]:
    """By a value that the graph spells out: what to say in its place."""
    fixed = {}
    for node in graph.all_nodes:
        for value in (literal(expression(text).tree) for text in node.set.values()):
            if value is not ... and len(text := compact_json(value)) > _LONGEST_REPEATED:
                fixed[text] = f"(fixed, at {node.id})"
    for name, parameter in graph.parameters.items():
        value = parameter.value
        if (value and isinstance(value, list | dict)) or len(compact_json(value)) > _LONGEST_REPEATED:
            fixed[compact_json(value)] = f"(the parameter {name})"
    return fixed


def _place(routine: str, node: str) -> str:
    return f"{title(routine)} > {title(node)}" if routine else title(node)


def as_plain(markdown: str) -> str:
    return "".join(token.content for token in _tokens(markdown))


def as_html(markdown: str) -> str:
    return str(_parser().renderer.render([Token("inline", "", 0, children=_tokens(markdown))], _parser().options, {}))


@lru_cache(maxsize=4096)
def _parsed(markdown: str) -> list[Token]:
    return _parser().parseInline(markdown)[0].children or []


def _tokens(markdown: str) -> list[Token]:
    """Secrets are hidden here, where neither Markdown's escapes nor HTML's disguise them."""
    return [token.copy(content=hide(token.content)) for token in _parsed(markdown)]


@cache
def _parser() -> MarkdownIt:
    """With no links, images or HTML."""
    return MarkdownIt("zero").enable(["emphasis", "backticks", "escape"])
