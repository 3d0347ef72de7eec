"""Replies in a fixed form, and advice that fits its room."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pgraph.core.episode import Episode, Step
from pgraph.core.model import Reply, Request
from pgraph.core.text import clip, compact_json, find_object

ReplyT = TypeVar("ReplyT", bound=BaseModel)
ItemT = TypeVar("ItemT")
_HEADING = 80
"""Characters left for the line that introduces a list."""


def _closed(schema: dict[str, Any]) -> None:
    schema.update(required=list(schema["properties"]), additionalProperties=False)


class ReplyForm(BaseModel):
    """A constrained reply has every field and no other. A free one is read more leniently."""

    model_config = ConfigDict(json_schema_extra=_closed)


def form_request(prompt: str, form: type[BaseModel], constrained: bool) -> Request:
    return Request([{"role": "user", "content": prompt}], schema=form.model_json_schema() if constrained else None)


def read_reply(reply: Reply, form: type[ReplyT]) -> ReplyT | None:
    try:
        return form.model_validate(find_object(reply.text, form.model_fields))
    except ValidationError:
        return None


def bounded(**limits: int) -> Any:
    """Bounds a constrained reply, which a small model would not end. A longer free reply is still read."""
    return Field(json_schema_extra=dict(limits))


def listing(heading: str, texts: Iterable[str], room: int) -> str:
    """Nothing, if there are no texts."""
    kept = fitting(texts, room - _HEADING)
    return "\n".join([heading, *(f"- {text}" for text in kept)]) if kept else ""


def fitting(texts: Iterable[str], room: int) -> list[str]:
    """The different texts that fit, in order, and always the first."""
    kept: list[str] = []
    for text in dict.fromkeys(filter(None, texts)):
        room -= len(text) + 4
        if room < 0 and kept:
            break
        kept.append(text)
    return kept


def groups(items: Sequence[ItemT], size: int) -> list[Sequence[ItemT]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def step_line(step: Step, limit: int = 1000) -> str:
    action = clip(step.call if step.tool else step.text, limit)
    return f"{action} -> {clip(step.observation, limit)}" if step.observation else action


def task_text(episode: Episode) -> str:
    return f"{episode.input} {compact_json(episode.given)}" if episode.given else episode.input


def example(episode: Episode, steps: Sequence[Step], room: int) -> str:
    """Some steps of an episode, with as much of their text as fits."""
    for limit in (1000, 400, 160, 80, 40):
        lines = [f"Task: {clip(task_text(episode), 2 * limit)}", *(step_line(step, limit) for step in steps)]
        if len(text := "\n  ".join(lines)) <= room:
            break
    return text
