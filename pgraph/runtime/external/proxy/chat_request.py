"""An agent's request in the shape of Chat Completions, checked, and with only what may go on to the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pgraph.core.chat.frameworks import in_openai_shape
from pgraph.core.model import Message
from pgraph.core.tools.foreign import declared_spec
from pgraph.core.tools.tool import ToolSpec
from pgraph.documents.schema import explain
from pgraph.runtime.external.proxy.errors import BadRequest

_PARAMETERS = (
    "frequency_penalty",
    "logit_bias",
    "max_completion_tokens",
    "max_tokens",
    "parallel_tool_calls",
    "presence_penalty",
    "reasoning_effort",
    "response_format",
    "seed",
    "service_tier",
    "stop",
    "temperature",
    "thinking",
    "tool_choice",
    "top_k",
    "top_p",
    "verbosity",
    "web_search_options",
)
"""No others: litellm takes an address, a key and headers as parameters too."""


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Called(_Strict):
    name: str
    arguments: str


class _Call(_Strict):
    id: str
    function: _Called


class _Message(_Strict):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None


class _Parameters(_Strict):
    properties: dict[str, dict[str, Any]] = {}
    required: list[str] = []


class _Function(_Strict):
    name: str = Field(min_length=1)
    description: str | None = None
    parameters: _Parameters | None = None


class _Tool(_Strict):
    type: Literal["function"]
    function: _Function


class _Body(_Strict):
    messages: list[_Message] = Field(min_length=1)
    tools: list[_Tool] | None = None
    tool_choice: str | dict[str, Any] | None = None
    response_format: dict[str, Any] | None = None
    max_tokens: int | None = None
    max_completion_tokens: int | None = None
    n: Literal[1] | None = None
    functions: None = None


@dataclass(frozen=True)
class ChatRequest:
    messages: list[Message]
    declarations: list[dict[str, Any]]
    """Of the tools, as they came."""
    params: dict[str, Any]

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "ChatRequest":
        try:
            _Body.model_validate(fields)
        except ValidationError as error:
            raise BadRequest(f"The request is not one that the proxy takes: {explain(error)}") from None
        tools, messages = fields.get("tools") or [], fields["messages"]
        params = {name: fields[name] for name in _PARAMETERS if fields.get(name) is not None}
        return cls(in_openai_shape(messages) if tools else messages, tools, params)

    @cached_property
    def tools(self) -> dict[str, ToolSpec]:
        return {spec.name: spec for spec in map(declared_spec, self.declarations)}

    def allows(self, tool: str | None) -> bool:
        """Whether the agent would take a call of this tool as the reply. None stands for plain text."""
        choice = self.params.get("tool_choice", "auto")
        if tool is None:
            return choice in ("auto", "none") and self.params.get("response_format", {}).get("type", "text") == "text"
        return tool in self.tools and choice in ("auto", "required", {"type": "function", "function": {"name": tool}})
