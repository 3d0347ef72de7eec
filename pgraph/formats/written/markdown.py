"""The written procedure as one Markdown document."""

from collections.abc import Iterable, Iterator

from pgraph.formats.written.procedure import Entry, Section, WrittenProcedure, WrittenRule, WrittenStep
from pgraph.graph.schema import Graph

_LONGEST_NOTES_IN_PLACE = 120


def procedure_text(graph: Graph, with_code: bool = False) -> str:
    written = WrittenProcedure.of(graph, with_code)
    return document(
        f"# {written.title}",
        *written.overview,
        written.how_to_read,
        under("Parameters", entries(written.parameters)),
        under("Never break these rules", bullets(written.preconditions)),
        *map(section_text, written.sections),
        *closing(written),
    )


def closing(written: WrittenProcedure) -> list[str]:
    return [
        under("Terms", entries(written.terms)),
        under("Where judgement is needed", bullets(written.judgement)),
        under("Where this came from", written.provenance),
    ]


def document(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def under(heading: str, *parts: str) -> str:
    return "\n\n".join([f"## {heading}", *filter(None, parts)]) if any(parts) else ""


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def entries(some: Iterable[Entry]) -> str:
    return bullets("\n  - ".join([f"{each.label}: {each.text}".strip(), *each.rows]) for each in some)


def section_text(section: Section) -> str:
    steps = "\n".join(line for step in section.steps for line in _step(step))
    return under(section.title, section.introduction, bullets(section.handlers), steps)


def evidence(rule: WrittenRule) -> str:
    return f" [{rule.taken}]" if rule.taken else ""


def _step(step: WrittenStep) -> Iterator[str]:
    marker = f"{step.number}. "
    said = [f"**{step.title}{'' if step.title.endswith(tuple('.?!:')) else '.'}**", step.description, *step.commands]
    below = [*step.advice, *step.notes, step.then]
    if not step.advice and (len(step.notes) < 2 or sum(map(len, step.notes)) <= _LONGEST_NOTES_IN_PLACE):
        said, below = [*said, *below], []
    yield marker + " ".join(filter(None, said))
    indent = " " * len(marker)
    yield from (f"{indent}- {line}" for line in below if line)
    for rank, rule in enumerate(step.rules, 1):
        yield f"{indent}{rank}. {rule.case}: {rule.action}{evidence(rule)}"
