"""An Agent Skill: SKILL.md, with the steps in a second file where they are many."""

import re

import yaml

from pgraph.errors import InputError
from pgraph.formats.written.markup import one_line, sentence
from pgraph.formats.written.outline import Outline, title
from pgraph.formats.written.procedure import document, steps_text
from pgraph.graph.schema import Graph

_MOST_LINES = 500
_LONGEST_DESCRIPTION = 1024
_STEPS_FILE = "references/steps.md"


def skill_files(graph: Graph, name: str) -> dict[str, str]:
    """Each file's text by its path inside the skill's folder, which is called `name`."""
    if name != (valid := "-".join(re.findall("[a-z0-9]+", name.lower()))[:64].strip("-") or "procedure"):
        raise InputError(
            f"A skill is named after its folder, and {name!r} is not 1 to 64 lower-case letters, digits and single "
            f"hyphens. Call the folder {valid!r}."
        )
    fields = {"name": name, "description": _description(graph, name), "metadata": {"pgraph-version": graph.digest}}
    front = f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=float('inf'))}---\n\n"
    outline = Outline(graph)
    steps = steps_text(outline)
    if (whole := front + document(outline, steps)).count("\n") < _MOST_LINES:
        return {"SKILL.md": whole}
    pointer = (
        f"Read the {len(outline.steps)} steps in [{_STEPS_FILE}]({_STEPS_FILE}) before you begin, and follow them."
    )
    return {"SKILL.md": front + document(outline, pointer), _STEPS_FILE: f"# {outline.title}: steps\n\n{steps}\n"}


def _description(graph: Graph, name: str) -> str:
    """An agent picks a skill by this text. The format forbids tags in it, and `---` would end the front matter."""
    subject = title((graph.name or name).replace("-", " "))
    task = f" Use it for this task: {sentence(graph.description)}" if graph.description else " Use it for such tasks."
    text = one_line(f"{subject}: a step-by-step procedure, with its branches and pitfalls.{task}")
    text = re.sub("-{3,}", "--", text).replace("<", "\uff1c").replace(">", "\uff1e")
    return text if len(text) <= _LONGEST_DESCRIPTION else f"{text[: _LONGEST_DESCRIPTION - 3]}..."
