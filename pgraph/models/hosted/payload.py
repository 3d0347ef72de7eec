"""A request as one family's providers take it, and their reply as pgraph keeps it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from pgraph.core.chat.messages import text_of
from pgraph.core.model import Message, Request
from pgraph.core.profile import Profile
from pgraph.core.text import digest
from pgraph.documents.files import well_formed
from pgraph.models.hosted import turns
from pgraph.models.hosted.schemas import portable

_BOUND_TO = "pgraph_bound_to"
"""In a stored reply: a digest of all that the model had been sent."""
_LONGEST_NAME = 64


class Payload:
    def __init__(self, request: Request, profile: Profile, marks_cache: bool) -> None:
        self.fields: dict[str, Any] = _encodable(request.payload())
        self._sent_names = _sendable_names(tool.name for tool in request.tools)
        self._sent_arguments: dict[str, dict[str, str]] = {}
        self._prefix = ""
        for tool, spec in zip(self.fields.get("tools", ()), request.tools, strict=True):
            self._declare(tool["function"], spec.name, profile)
        messages = self.fields["messages"]
        for function in (function for message in messages for function in _functions(message)):
            _rename_arguments(function, self._sent_arguments.get(function["name"], {}))
            function["name"] = self._sent_names.get(function["name"]) or _sendable(function["name"])
        if request.schema and not profile.takes_schema:
            self.fields["response_format"] = {"type": "json_object"}
        if profile.needs_reasoning:
            for message in filter(_functions, messages):
                message.setdefault("reasoning_content", " ")
        if profile.binds_reasoning:
            self._drop_unbound_reasoning(messages)
        if profile.result_images != "in_result":
            messages = list(_with_images_after_results(messages, profile.result_images == "after_reply"))
        self.fields["messages"] = messages = [piece for message in messages for piece in turns.as_sent(message)]
        if marks_cache and messages[0]["role"] == "system":
            # What episodes share, and the history that the next step sends again.
            for message in (messages[0], messages[-1]):
                message["cache_control"] = {"type": "ephemeral"}

    def kept(self, message: Message) -> Message:
        """The reply, with its tools and their arguments under their own names."""
        own_names = _inverted(self._sent_names)
        for function in _functions(message):
            function["name"] = name = own_names.get(function.get("name", ""), function.get("name", ""))
            _rename_arguments(function, _inverted(self._sent_arguments.get(name, {})))
        return {**message, _BOUND_TO: self._prefix} if self._prefix else message

    def _declare(self, function: dict[str, Any], name: str, profile: Profile) -> None:
        function["name"] = self._sent_names[name]
        function["parameters"] = parameters = portable(function["parameters"], profile.typed_schemas)
        if profile.strict_by_default:
            function.setdefault("strict", False)
        if profile.plain_argument_names:
            self._sent_arguments[name] = sent = _sendable_names(parameters["properties"])
            parameters["properties"] = {sent[own]: part for own, part in parameters["properties"].items()}
            if "required" in parameters:
                parameters["required"] = [sent.get(own, own) for own in parameters["required"]]

    def _drop_unbound_reasoning(self, messages: list[Message]) -> None:
        """After shortening or a change of tools, the provider would refuse reasoning from before."""
        self._prefix = digest(self.fields.get("tools"))
        for message in messages:
            if message.pop(_BOUND_TO, self._prefix) != self._prefix:
                turns.drop_reasoning(message)
            self._prefix = digest([self._prefix, message])


def _functions(message: Message) -> list[dict[str, Any]]:
    return [call["function"] for call in message.get("tool_calls") or () if "function" in call]


def _with_images_after_results(messages: list[Message], replies_first: bool) -> Iterator[Message]:
    for are_results, run in groupby(messages, key=lambda message: message["role"] == "tool"):
        images: list[dict[str, Any]] = []
        for message in run:
            parts = message.get("content")
            if are_results and isinstance(parts, list) and (own := [part for part in parts if "image_url" in part]):
                images += own
                message["content"] = text_of(parts)
            yield message
        if images and replies_first:
            yield {"role": "assistant", "content": "Show me the images."}
        if images:
            yield {"role": "user", "content": [{"type": "text", "text": "The images of those results:"}, *images]}


def _inverted(names: dict[str, str]) -> dict[str, str]:
    return {sent: own for own, sent in names.items()}


def _rename_arguments(function: dict[str, Any], names: dict[str, str]) -> None:
    if any(old != new for old, new in names.items()):
        with suppress(ValueError, AttributeError):  # the solver is told of arguments that are no object
            given = json.loads(function["arguments"]).items()
            function["arguments"] = json.dumps({names.get(name, name): value for name, value in given})


def _encodable(value: Any) -> Any:
    """A deep copy without halves of emoji, which a request's UTF-8 cannot hold."""
    if isinstance(value, dict):
        return {_encodable(key): _encodable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_encodable(each) for each in value]
    return well_formed(value) if isinstance(value, str) and not value.isascii() else value


def _sendable(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[:_LONGEST_NAME]


def _sendable_names(given: Iterable[str]) -> dict[str, str]:
    """MCP allows dots and long names, and most providers do not."""
    names = list(given)
    sent: dict[str, str] = {}
    for name in names:
        plain = _sendable(name)
        if plain != name and (plain in names or plain in sent.values()):
            plain = f"{plain[: _LONGEST_NAME - 7]}_{digest(name)[:6]}"
        sent[name] = plain
    return sent
