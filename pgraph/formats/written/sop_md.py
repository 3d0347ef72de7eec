"""Writing a Strands `.sop.md`: the written procedure in that format's sections, and its graph in a closing comment."""

import re
from collections.abc import Iterator

from pgraph.core.text import digest
from pgraph.formats.draft import comment_json
from pgraph.formats.written.markdown import bullets, closing, document, entries, evidence, under
from pgraph.formats.written.markup import code, escaped
from pgraph.formats.written.outline import Outline
from pgraph.formats.written.procedure import Section, WrittenProcedure, WrittenStep
from pgraph.formats.written.provenance import shareable
from pgraph.graph.actions import parse_action
from pgraph.graph.files import graph_data
from pgraph.graph.places import reads
from pgraph.graph.schema import Graph
from pgraph.graph.walker import BUILT_IN

CARRIED = re.compile(r"^<!-- pgraph graph ([^<>]*) -->[ \t]*$", re.MULTILINE)


def sop_md_text(graph: Graph, with_code: bool = False) -> str:
    written = WrittenProcedure.of(graph, with_code)
    main, *procedures = written.sections
    text = document(
        f"# {written.title}",
        under("Overview", *written.overview or [overview(graph.name)]),
        under("Parameters", "\n".join(_inputs(graph))),
        under("Steps", written.how_to_read, *_section(main)),
        *(under(section.title, *_section(section)) for section in procedures),
        under("Limits and tables", entries(written.parameters)),
        under("Preconditions", bullets(f"You MAY {_continued(rule)}" for rule in written.preconditions)),
        *("## Troubleshooting", "### No rule applies, or a call fails and no rule covers it"),
        "You MUST stop, and report the step and what you know. You MUST NOT pick a rule anyway, because its action "
        "may not be allowed in this case.",
        *closing(written),
    )
    carried = {"words": words_digest(text), "graph": graph_data(shareable(graph))}
    return f"{text}\n<!-- pgraph graph {comment_json(carried)} -->\n"


def words_digest(text: str) -> str:
    """Tells whether the words have been edited, whatever has become of their spacing."""
    return digest(" ".join(CARRIED.sub("", text).split()))


def overview(name: str) -> str:
    """The format requires one, even of a graph with no description."""
    return f"This SOP lays down the steps of {code(name) if name else 'a task'}."


def _inputs(graph: Graph) -> Iterator[str]:
    """The facts that the first call reads can have come from no tool."""
    action = parse_action(Outline(graph).steps[0].action or "none")
    facts = {fact for _, value in action.arguments for fact in reads(graph, value).facts}.difference(BUILT_IN)
    for name in sorted(facts):
        yield f"- **{escaped(name)}** (required): Passed to {code(action.tool)} in step 1"
    yield f"- **request** ({'optional' if facts else 'required'}): The case to handle, with the facts known about it"
    yield "\n**Constraints for parameter acquisition:**"
    yield "- You MUST ask for all missing required parameters in one message before step 1"
    yield "- You MUST NOT make up a value, because the calls and branches depend on it"


def _section(section: Section) -> Iterator[str]:
    yield from (section.introduction, bullets(section.handlers))
    for step in section.steps:
        constraints = bullets(_constraints(step)) or "- You MUST go on to the next step."
        yield from (f"### {step.number}. {step.title}", step.description, f"**Constraints:**\n{constraints}")


def _constraints(step: WrittenStep) -> Iterator[str]:
    yield from (f"You MUST {_continued(command)}" for command in step.commands)
    yield from step.advice
    for note in step.notes:
        yield note if note.startswith(("If ", "Unless ")) else f"You MUST {_continued(note)}"
    if step.then:
        yield step.then
    if step.rules:
        rules = (f"  {n}. {rule.case}: {rule.action}{evidence(rule)}" for n, rule in enumerate(step.rules, 1))
        yield "\n".join(["You MUST follow the first of these rules that applies:", *rules])


def _continued(command: str) -> str:
    return command[0].lower() + command[1:]
