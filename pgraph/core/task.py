"""Tasks and scores."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, model_validator

from pgraph.core.chat.images import data_url, labelled, with_data_urls
from pgraph.core.chat.inputs import Chat, chat_text, read_chat
from pgraph.documents.schema import field_name

_SPLIT_NAMES = {"training": "train", "testing": "test", "val": "validation", "valid": "validation", "dev": "validation"}


class Task(BaseModel):
    """Agents see `input` and `facts`. The rest is for the environment alone."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    id: str = Field(min_length=1)
    input: str = Field(min_length=1)
    """It may be given as a list of chat messages, and is then their text."""
    messages: Chat = Field(default_factory=list, exclude_if=lambda messages: not messages)
    """Those messages, if there were any."""
    images: dict[str, str] = Field(default_factory=dict, exclude_if=lambda images: not images)
    """The data URL of each image that was given in the input or as a fact, by the label that stands there for it."""
    facts: dict[str, Any] = Field(default_factory=dict)
    """Known before any tool is called."""
    answer: Any = None
    data: dict[str, Any] = Field(default_factory=dict)
    kind: str = Field(default="", exclude=True)
    """Splits and batches have the same mix of kinds, and results are given for each. No digest includes it."""

    @model_validator(mode="before")
    @classmethod
    def _as_text(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        images: dict[str, str] = {}
        read: dict[str, Any] = {}
        if isinstance(given := fields.get("input"), list | tuple):
            chat = [each | {"content": labelled(each["content"], images)} for each in read_chat(given)]
            if [each["role"] for each in chat if each["role"] != "system"][-1:] == ["assistant"]:
                raise ValueError("the input ends with the assistant's message, so the agent has nothing to reply to")
            read = {"input": chat_text(chat), "messages": chat}
        elif isinstance(given := with_data_urls(given), str):
            read = {"input": labelled(given, images)}
        if isinstance(facts := fields.get("facts"), dict):
            urls = {name: url for name, value in facts.items() if (url := data_url(value))}
            read["facts"] = facts | {name: labelled(url, images) for name, url in urls.items()}
        return fields | read | ({"images": {**fields.get("images", {}), **images}} if images else {})


class Score(NamedTuple):
    value: float
    """From 0 to 1."""
    feedback: str = ""
    """Shown to the refiner, on training tasks only."""
    measures: Mapping[str, float] = {}
    """Further figures by name, such as exact match. They are reported beside the score, and never steer training."""


class Splits(NamedTuple):
    train: list[Task]
    validation: list[Task]
    test: list[Task]


def split_named(text: str) -> str | None:
    """The split that a word such as `Dev` stands for."""
    name = _SPLIT_NAMES.get(field_name(text), field_name(text))
    return name if name in Splits._fields else None
