"""An Agent Skill: a short SKILL.md, the whole procedure as its reference, and the graph that pgraph can run."""

import re

import yaml

from pgraph.errors import InputError
from pgraph.formats.written.markdown import bullets, document, entries, procedure_text, section_text, under
from pgraph.formats.written.markup import one_line, sentence
from pgraph.formats.written.outline import title
from pgraph.formats.written.procedure import WrittenProcedure
from pgraph.formats.written.provenance import shareable
from pgraph.graph.files import yaml_text
from pgraph.graph.schema import Graph

_MOST_LINES = 80
_LONGEST_DESCRIPTION = 1024
_REFERENCE, _GRAPH = "references/procedure.md", "assets/graph.yaml"


def skill_files(graph: Graph, name: str, with_code: bool = False) -> dict[str, str]:
    """Each file's text by its path inside the skill's folder, which is called `name`."""
    if name != (valid := "-".join(re.findall("[a-z0-9]+", name.lower()))[:64].strip("-") or "procedure"):
        raise InputError(
            f"A skill is named after its folder, and {name!r} is not 1 to 64 lower-case letters, digits and single "
            f"hyphens. Call the folder {valid!r}."
        )
    fields = {"name": name, "description": _description(graph, name), "metadata": {"pgraph-version": graph.digest}}
    front = f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=float('inf'))}---\n\n"
    return {
        "SKILL.md": front + _body(WrittenProcedure.of(graph, with_code)),
        _REFERENCE: procedure_text(graph, with_code),
        _GRAPH: yaml_text(shareable(graph)),
    }


def _body(written: WrittenProcedure) -> str:
    """The main steps are left to the reference if they are many, and the rest if it is long."""
    main, *procedures = written.sections
    model = " --model MODEL" if written.judgement else ""
    command = f'    pgraph run {_GRAPH} --tools TOOLS.py --request "THE REQUEST"{model}'
    link = f"[{_REFERENCE}]({_REFERENCE})"
    head = [
        f"# {written.title}",
        *written.overview,
        under(
            "Running it",
            "Where pgraph is installed and the tools are Python functions, this carries the procedure out:",
            command,
            "Add `--input JSON` for the facts that you know. Otherwise follow it yourself.",
        ),
        under("Never break these rules", bullets(written.preconditions)),
    ]
    steps = [written.how_to_read, section_text(main)]
    detail = [
        under("Parameters", entries(written.parameters)),
        *map(section_text, procedures),
        under("Terms", entries(written.terms)),
    ]
    for body in (
        document(*head, *steps, *detail, f"{link} also says where this came from."),
        document(*head, *steps, f"Before you begin, read the parameters, procedures and terms in {link}."),
    ):
        if body.count("\n") <= _MOST_LINES:
            return body
    return document(*head, f"Read the {len(main.steps)} steps in {link} before you begin, and follow them.")


def _description(graph: Graph, name: str) -> str:
    """An agent picks a skill by this text. The format forbids tags in it, and `---` would end the front matter."""
    subject = title((graph.name or name).replace("-", " "))
    task = (
        f" Use it for this task: {sentence(graph.fill(graph.description))}"
        if graph.description
        else " Use it for such tasks."
    )
    text = one_line(f"{subject}: a step-by-step procedure, with its branches and pitfalls.{task}")
    text = re.sub("-{3,}", "--", text).replace("<", "\uff1c").replace(">", "\uff1e")
    return text if len(text) <= _LONGEST_DESCRIPTION else f"{text[: _LONGEST_DESCRIPTION - 3]}..."
