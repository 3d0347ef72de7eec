"""Any provider or OpenAI-compatible server, through litellm."""

import asyncio
import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pgraph.core.model import Message, Model, Price, Refused, Reply, Request, Role, Unavailable
from pgraph.core.text import clip, compact_json
from pgraph.errors import InputError
from pgraph.models.library import litellm
from pgraph.models.secrets import redact

if TYPE_CHECKING:
    from pgraph.models.spec import ModelSpec

_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input is too long|too many (input )?tokens"
    r"|maximum (model|prompt) length|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low|insufficient (credits|balance)", re.I)
_PASSING_STATUSES = {408, 409, 425, 429}
_CACHE_WRITE_SURCHARGE = 1.25


class HostedModel(Model):
    def __init__(self, spec: "ModelSpec", role: Role) -> None:
        self.name = spec.name
        self.tool_format = spec.tool_format
        self._spec = spec
        model, provider = _route(spec, role)
        listed = _listing(model, provider)
        self.price = spec.price or _listed_price(listed)
        self.window = listed.get("max_input_tokens")
        self._marks_cache = provider == "anthropic" and role == "solver"
        usual = min(16384 if role == "refiner" else 4096, listed.get("max_output_tokens") or 8192)
        self._options: dict[str, Any] = {
            "model": f"{provider}/{model}",
            "api_base": spec.api_base,
            "max_tokens": spec.max_tokens or usual,
            "timeout": spec.timeout,
        }
        if _takes_temperature_zero(model, provider, spec.params):
            self._options["temperature"] = 0
        elif "temperature" not in spec.params:
            self.notes = [f"{spec.name} does not take temperature 0, so it runs at its provider's default."]
        if provider == "openai" and spec.api_base and not os.environ.get("OPENAI_API_KEY"):
            self._options["api_key"] = "none"  # the client wants one even where the server does not
        self._options |= {**spec.params, "max_retries": 0}

    def most_usd(self, request: Request) -> float:
        longest_reply = self._options.get("max_completion_tokens") or self._options["max_tokens"]
        tokens = round(request.most_tokens * (_CACHE_WRITE_SURCHARGE if self._marks_cache else 1))
        return self.price.of(tokens, longest_reply) if self.price else 0.0

    async def complete(self, request: Request) -> Reply:
        payload = request.payload()
        if self._marks_cache:
            _mark_cache(payload["messages"])
        try:
            async with asyncio.timeout(self._spec.timeout):  # litellm's own timeout is no deadline
                response = await litellm.acompletion(**payload, **self._options)
        except TimeoutError:
            raise Unavailable(f"no reply within {self._spec.timeout:g} s", maybe_billed=True) from None
        except litellm.ContentPolicyViolationError:
            return Reply({"role": "assistant", "content": ""})
        except Exception as error:  # noqa: BLE001 - litellm's errors share no base class
            return self._failure(error)
        return self._reply(request, response)

    def _reply(self, request: Request, response: Any) -> Reply:
        if not response.choices:
            raise Unavailable("the reply has no choices", maybe_billed=True)
        choice = response.choices[0]
        message: Message = choice.message.model_dump(exclude_none=True)
        usage = getattr(response, "usage", None)
        input_tokens = getattr(usage, "prompt_tokens", 0)
        output_tokens = getattr(usage, "completion_tokens", 0)
        listed_usd = None if self._spec.price else response._hidden_params.get("response_cost")
        if not input_tokens:
            # A server that reports no usage would otherwise be free, and defeat a budget.
            input_tokens, output_tokens, listed_usd = _size(request.payload()) // 3, _size(message) // 3, None
        usd = listed_usd or (self.price.of(input_tokens, output_tokens) if self.price else 0.0)
        ending: Any = "cut_off" if choice.finish_reason == "length" else "complete"
        return Reply(message, ending, input_tokens, output_tokens, usd)

    def _failure(self, error: Exception) -> Reply:
        status = getattr(error, "status_code", 400)
        cause = clip(redact(str(error).split("\nTraceback")[0].strip(), self._spec.params), 400)
        if status == 402 or _NO_CREDIT.search(f"{error} {getattr(error, 'body', '')}"):
            raise Refused(f"the account has no credit: {cause}") from None
        if status in _PASSING_STATUSES or status >= 500:
            raise Unavailable(
                cause, _retry_after(error), maybe_billed=status == 408, rate_limited=status in (429, 529)
            ) from None
        if status == 413 or isinstance(error, litellm.ContextWindowExceededError) or _OVERFLOW.search(str(error)):
            return Reply({}, "overflow")
        raise Refused(cause) from None


def _route(spec: "ModelSpec", role: Role) -> tuple[str, str]:
    try:
        model, provider, *_ = litellm.get_llm_provider(spec.name)
    except litellm.BadRequestError:
        if spec.api_base:
            return spec.name, "openai"
        raise InputError(
            f"The {role} model {spec.name!r} names no provider. Write it as provider/model, such as "
            "anthropic/claude-sonnet-4-5, or give --api-base for an OpenAI-compatible server."
        ) from None
    return model, provider


def _listing(model: str, provider: str) -> dict[str, Any]:
    """litellm's price map is read directly: `get_model_info` calls some providers' servers."""
    return dict(litellm.model_cost.get(f"{provider}/{model}") or _own_listing(model, provider))


def _own_listing(model: str, provider: str) -> dict[str, Any]:
    listed: dict[str, Any] = litellm.model_cost.get(model, {})
    return listed if listed.get("litellm_provider", "").startswith(provider) else {}


def _listed_price(listed: dict[str, Any]) -> Price | None:
    """The dearest tier, since a budget must hold for long prompts too. A price of 0 means unknown."""

    def dearest(kind: str) -> float:
        tier = re.compile(rf"{kind}_cost_per_token(_above_\d+k_tokens)?")
        return 1e6 * max((cost or 0.0 for name, cost in listed.items() if tier.fullmatch(name)), default=0.0)

    price = Price(dearest("input"), dearest("output"))
    return price if any(price) else None


def _takes_temperature_zero(model: str, provider: str, params: dict[str, Any]) -> bool:
    reasoning = {name: params[name] for name in ("reasoning_effort", "thinking") if name in params}
    with suppress(litellm.BadRequestError):
        sent = litellm.get_optional_params(
            model=model, custom_llm_provider=provider, temperature=0, drop_params=True, **reasoning
        )
        return sent.get("temperature") == 0 and "thinking" not in sent
    return False


def _mark_cache(messages: list[Message]) -> None:
    """Anthropic caches only up to a mark: the prompt that episodes share, and the history before this step's advice."""
    latest = {message["role"]: message for message in messages}
    for role in latest.keys() & {"system", "tool"}:
        latest[role]["cache_control"] = {"type": "ephemeral"}


def _size(value: Any) -> int:
    return len(compact_json(value).encode(errors="replace"))


def _retry_after(error: Exception) -> float | None:
    with suppress(TypeError, ValueError, KeyError):
        return float(getattr(error, "litellm_response_headers", {})["retry-after"])
    return None
