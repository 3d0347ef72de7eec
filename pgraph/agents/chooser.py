"""A model that picks one of a few allowed calls. What it picks is checked, and it may correct itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pgraph.agents import PROMPTS
from pgraph.agents.binding import Binding
from pgraph.agents.forms import form_for
from pgraph.core.episode import Situation, Step
from pgraph.core.model import Message, Model
from pgraph.core.profile import Profile
from pgraph.core.tools.tool import ToolSpec, schema_spec

TRIES = 3
CONFIDENCE = {"type": "number", "minimum": 0, "maximum": 1}


class NoChoice(Exception):
    """The model made no valid choice, or none that it is sure of. A person takes over."""


@dataclass(frozen=True)
class Chooser:
    profile: Profile = field(default_factory=Profile)
    least_confidence: float = 0.6
    """For the options that ask for one."""

    @classmethod
    def of(cls, model: Model, least_confidence: float = least_confidence) -> "Chooser":
        return cls(model.profile, least_confidence)

    async def choose(self, situation: Situation, question: str, options: Sequence[ToolSpec]) -> Step:
        """A call of one of the options, with arguments that its `check` takes. Raises NoChoice."""
        form = form_for(self.profile)
        by_name = {option.name: option for option in options}
        limit, complaint = 4000, ""
        corrections: list[Message] = []
        for attempt in range(TRIES):
            values = {"situation": situation, "question": question, "options": options, "limit": limit}
            prompt = PROMPTS.render("chooser", profile=self.profile, **values)
            request = form.request([{"role": "user", "content": prompt}, *corrections], options)
            reply = await situation.ask("solver", request)
            if reply.ending == "overflow":
                limit, complaint = limit // 10, "The request does not fit the model's window."
                continue
            if reply.ending not in ("complete", "cut_off"):
                raise NoChoice(f"The model met {reply.fault.rstrip('.')}.")
            step = form.read(reply, attempt)
            if not (complaint := _complaint(step, by_name)):
                return step
            said = form.messages(step, [complaint])
            if said[0]["role"] == "user" and corrections and corrections[-1]["role"] == "tool":
                said.insert(0, {"role": "assistant", "content": "(empty)"})  # Mistral takes no user after a tool
            corrections += said
        raise NoChoice(f"The model made no valid choice in {TRIES} tries. {complaint.removeprefix('Error: ')}")


def _complaint(step: Step, options: dict[str, ToolSpec]) -> str:
    if step.error:
        return step.observation
    if step.tool not in options:
        wrong = f"{step.tool!r} is not allowed here. " if step.tool else ""
        return f"Error: {wrong}Call one of: {', '.join(options)}."
    try:
        options[step.tool].check(step.arguments)
    except ValueError as error:
        return f"Error: bad arguments for {options[step.tool].signature}: {error}"
    return ""


def label(name: str, description: str, **properties: dict[str, Any]) -> ToolSpec:
    """An option that is only a choice, and calls nothing. Its properties are JSON Schemas, and all are required."""
    schema = {"type": "object", "properties": properties, "required": [*properties]}
    # A constrained model should write nothing more, but more would do no harm, so the check lets it pass.
    return replace(schema_spec(name, description, schema), parameters=schema | {"additionalProperties": False})


def remainder(binding: Binding, note: str = "") -> ToolSpec:
    """The tool with only the parameters that are the model's to fill."""
    tool = binding.tool
    properties = {name: part for name, part in tool.parameters.get("properties", {}).items() if _is_open(binding, name)}
    return replace(
        tool,
        description=f"{tool.description} {note}".strip(),
        parameters={**tool.parameters, "properties": properties, "required": list(binding.missing)},
        check=lambda arguments: tool.check(completed(binding, arguments)),
    )


def completed(binding: Binding, chosen: dict[str, Any]) -> dict[str, Any]:
    """What the graph fixed cannot be overridden."""
    return {name: value for name, value in chosen.items() if _is_open(binding, name)} | binding.arguments


def _is_open(binding: Binding, name: str) -> bool:
    return bool(binding.missing) and name not in binding.arguments
