"""The seam between pgraph and a language model."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol

from pgraph.core.profile import Profile, ToolFormat, profile_for
from pgraph.core.text import compact_json, without_reasoning
from pgraph.core.tools.tool import ToolSpec
from pgraph.errors import PgraphError
from pgraph.secrecy import hide

Message = dict[str, Any]
"""In the OpenAI chat shape."""
Role = Literal["solver", "guide", "refiner", "judge", "user", "router", "planner", "validator"]
ENVIRONMENT_ROLES = ("judge", "user")
"""What these use is the environment's, and not the agent's."""
Ending = Literal["complete", "cut_off", "overflow", "filtered", "refused", "malformed", "rejected"]
FAULTS: dict[Ending, str] = {
    "cut_off": "a reply that was cut off",
    "overflow": "a request that does not fit the window",
    "filtered": "a content filter",
    "refused": "a refusal",
    "malformed": "a malformed call",
    "rejected": "a request that the provider rejected",
}
"""The endings of a reply that is not whole, in the words under which they are counted."""

_FRAMING_TOKENS = 600
"""What providers add to a request, with their instructions on tools."""
_BYTES_PER_TOKEN = 3
_IMAGE_TOKENS = 5000
"""Providers scale a larger image down."""


def setting_of(role: Role) -> str:
    return "model" if role == "solver" else f"{role}_model"


def estimated_tokens(text: str) -> int:
    """For models that count none. It errs high for English, so that a budget holds."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: dict[str, Any] | None = None
    """A JSON Schema that the reply should be held to."""
    id: str = field(default="", compare=False)
    """Set by the runtime. It is the same for each try of a request, also after a resume."""
    reply_tokens: int | None = None
    """The room that its reply needs, for a model whose usual limit is short. The user's `max_tokens` overrides it."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """What the user's own agent asked for, such as `tool_choice`, under OpenAI's names."""
    affordable_tokens: int | None = field(default=None, compare=False)
    """Set by `Model.within`: the longest reply that the budget can buy."""

    def payload(self) -> dict[str, Any]:
        """A fresh copy in the OpenAI chat shape."""
        payload: dict[str, Any] = {**self.params, "messages": [dict(message) for message in self.messages]}
        if self.tools:
            payload["tools"] = [{"type": "function", "function": tool.declaration} for tool in self.tools]
        if self.schema:
            payload["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": self.schema},
            }
        return payload

    def without_secrets(self) -> "Request":
        tools = [
            replace(tool, description=hide(tool.description), parameters=hide(tool.parameters)) for tool in self.tools
        ]
        hidden = replace(self, messages=hide(list(self.messages)), tools=tools, schema=hide(self.schema))
        return replace(hidden, params=hide(dict(self.params))) if self.params else hidden

    @property
    def most_tokens(self) -> int:
        """No tokenizer makes more than one token of a byte."""
        return self._tokens(bytes_each=1) + _FRAMING_TOKENS

    @property
    def likely_tokens(self) -> int:
        return self._tokens(_BYTES_PER_TOKEN)

    def _tokens(self, bytes_each: int) -> int:
        contents = (message.get("content") for message in self.messages)
        images = [part for parts in contents if isinstance(parts, list) for part in parts if "image_url" in part]
        whole, *pictures = (len(compact_json(each).encode(errors="replace")) for each in (self.payload(), *images))
        return (whole - sum(pictures)) // bytes_each + _IMAGE_TOKENS * len(images)


@dataclass(frozen=True)
class Reply:
    message: Message
    ending: Ending = "complete"
    """Any but `complete` concerns this request alone. No call of such a reply is run."""
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0
    """If this is left at 0, it is worked out from the tokens and the model's price."""
    cause: str = ""
    """What the provider said of a reply that is not whole."""
    seconds: float = field(default=0.0, compare=False)
    """How long the call took. Set by the runtime."""

    @property
    def fault(self) -> str:
        """Why the reply is not whole, in words, or ""."""
        return ": ".join(filter(None, [FAULTS.get(self.ending), self.cause]))

    @property
    def text(self) -> str:
        return without_reasoning(self.message.get("content") or "")


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0

    @classmethod
    def of(cls, reply: Reply) -> "Usage":
        return cls(1, reply.input_tokens, reply.output_tokens, reply.usd)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.usd + other.usd,
        )


def added_up(parts: Iterable[Mapping[str, Usage]]) -> dict[str, Usage]:
    """By role, or by whatever else the parts are."""
    total: dict[str, Usage] = {}
    for part in parts:
        for name, used in part.items():
            total[name] = total.get(name, Usage()) + used
    return total


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float

    def of(self, input_tokens: float, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class Unavailable(Exception):
    """A passing fault: the same request is worth another try."""

    def __init__(
        self, cause: str, retry_after: float | None = None, maybe_billed: bool = False, rate_limited: bool = False
    ) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.maybe_billed = maybe_billed
        self.rate_limited = rate_limited


class Adapted(Unavailable):
    """The model has changed what it sends to suit its server, so the request is tried again at once."""


class Lost(Unavailable):
    """A long wait or a stream ended with no reply. It may have been billed, so it is asked for only a few times."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, maybe_billed=True)


class Refused(Exception):
    """A fault that no retry mends, such as a wrong key or an unknown model."""

    def __init__(self, cause: str = "", maybe_billed: bool = False) -> None:
        super().__init__(cause)
        self.maybe_billed = maybe_billed


class Model(ABC):
    """Subclass this and write `complete` to bring a model that litellm does not reach."""

    name: str = "custom"
    tool_format: ToolFormat = "native"
    price: Price | None = None
    """Dollars for a million tokens in and out. A pair will do."""
    max_tokens: int | None = None
    """The longest reply, if known."""
    window: int | None = None
    """The most tokens in a request, if known."""
    concurrency: int = 8
    """Episodes at once, unless the settings say otherwise."""
    terse: bool = False
    """For a small model. See `profile_for`."""
    takes_images: bool = False
    """If so, a message's content may be a list of `text` and `image_url` parts."""
    notes: Sequence[str] = ()
    """What a reader of the run should know, such as a parameter that the provider does not take."""

    @property
    def profile(self) -> Profile:
        return profile_for(self.tool_format, self.terse)

    @abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt. Raises `Unavailable` or `Refused`; the caller retries, budgets and journals."""

    async def admit(self, request: Request) -> None:  # noqa: B027 - most models take every request
        """Runs before a request counts as a call. An error from here stops the run at no cost."""

    def most_usd(self, request: Request) -> float:
        """The most that this request can cost, which a dollar budget sets aside before the call."""
        if self.price is None:
            return 0.0
        return Price(*self.price).of(request.most_tokens, self.max_tokens or self.profile.reply_tokens)

    def most_tokens(self, request: Request) -> int:
        """Likewise in tokens, its reply included."""
        return request.most_tokens + (self.max_tokens or self.profile.reply_tokens)

    def within(self, request: Request, usd: float, tokens: float) -> Request:
        """The request with less room for its reply, if it has room to spare and could cost more than this."""
        return request


class Ask(Protocol):
    """How agents and refiners reach models: journaled, budgeted and retried."""

    async def __call__(self, role: Role, request: Request) -> Reply: ...


async def no_model(role: Role, request: Request) -> Reply:
    raise PgraphError(f"There is no {role} model here.")
