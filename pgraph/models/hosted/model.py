"""One attempt at a request, and what is learned from it about the server."""

import asyncio
import os
import re
from dataclasses import replace
from datetime import date
from typing import Any

from pgraph.core.model import Adapted, Ending, Model, Refused, Reply, Request, Role, Unavailable
from pgraph.core.privacy import redact
from pgraph.core.profile import FAMILIES, Profile, family_of
from pgraph.core.text import clip
from pgraph.models.hosted import symptoms
from pgraph.models.hosted.bookkeeping import bookkeeping
from pgraph.models.hosted.failures import outcome_of, stated_window
from pgraph.models.hosted.listing import Listing
from pgraph.models.hosted.payload import Payload
from pgraph.models.library import litellm
from pgraph.models.spec import ModelSpec

_REFINER_TOKENS = 16384
_UNLISTED_TOKENS = 8192
_OLLAMA_WINDOW = 32768
"""Unless it is asked for more, Ollama silently cuts a prompt to a few thousand tokens."""
_CACHE_WRITE_SURCHARGE = 1.25
_ENDINGS: dict[str, Ending] = {
    "length": "cut_off",
    "content_filter": "filtered",
    "refusal": "refused",
    "MALFORMED_FUNCTION_CALL": "malformed",
    "UNEXPECTED_TOOL_CALL": "malformed",
}
_NO_TEMPERATURE = re.compile(r"temperature\W+(is |does )?(deprecated|not support)|unsupported.{0,20}temperature", re.I)
_NO_PARSER = (
    "it returns tool calls as text. Start vLLM with --enable-auto-tool-choice and --tool-call-parser, or llama.cpp "
    "with --jinja, or give --set model.tool_format=json."
)


class HostedModel(Model):
    def __init__(self, spec: ModelSpec, role: Role) -> None:
        self.name, self.tool_format, self.terse, self._spec = spec.name, spec.tool_format, spec.terse, spec
        self._listing = listing = Listing.of(spec.name, has_server=bool(spec.api_base))
        family = FAMILIES[spec.family or family_of(listing.route)]
        self._profile = replace(family, tool_format=spec.tool_format, terse=spec.terse)
        self._own_price = spec.price or listing.corrected_price
        self.price = self._own_price or listing.dearest_price
        self.window = listing.entry.get("max_input_tokens")
        self._marks_cache = role == "solver" and self._profile.append_only and self._takes_cache_marks()
        self._options = self._first_options(role)
        self.max_tokens = self._options.get("max_completion_tokens") or self._options["max_tokens"]
        if listing.provider == "ollama_chat":
            self.window = self._options["num_ctx"]
        self._has_called_tools = False
        self.notes = list(filter(None, [self._price_note(), self._temperature_note(), self._retirement()]))

    @property
    def profile(self) -> Profile:
        return self._profile

    def _first_options(self, role: Role) -> dict[str, Any]:
        spec, listing = self._spec, self._listing
        wanted = _REFINER_TOKENS if role == "refiner" else self._profile.reply_tokens
        options: dict[str, Any] = {
            "model": listing.route,
            "api_base": spec.api_base,
            "max_tokens": spec.max_tokens or min(wanted, listing.entry.get("max_output_tokens") or _UNLISTED_TOKENS),
            "timeout": spec.timeout,
        }
        if spec.params.get("max_completion_tokens"):
            del options["max_tokens"]  # a request may have only one of the two
        if self._profile.temperature_zero and listing.takes_temperature_zero(spec.params):
            options["temperature"] = 0
        if listing.provider == "ollama_chat":
            options["num_ctx"] = _OLLAMA_WINDOW
        if listing.provider == "openai" and spec.api_base and not os.environ.get("OPENAI_API_KEY"):
            options["api_key"] = "none"  # the client wants one even where the server does not
        return options | spec.params | {"max_retries": 0}

    def _takes_cache_marks(self) -> bool:
        return self._listing.provider == "anthropic" or bool(self._listing.entry.get("cache_creation_input_token_cost"))

    def _price_note(self) -> str:
        if not (price := self._own_price or self._listing.usual_price):
            return f"{self.name} has no known price, so its dollars are not counted. Give one with --price."
        source = "as you gave it" if self._spec.price else "its listed price. If that has changed, give --price"
        return f"{self.name}: ${price.input:g} in and ${price.output:g} out for a million tokens, {source}."

    def _temperature_note(self) -> str:
        if "temperature" in self._options:
            return ""
        return f"{self.name} does not take temperature 0 well, so it runs at its provider's default."

    def _retirement(self) -> str:
        return self._listing.retirement(date.today())

    def most_usd(self, request: Request) -> float:
        surcharge = _CACHE_WRITE_SURCHARGE if self._takes_cache_marks() else 1
        return self.price.of(round(request.most_tokens * surcharge), self.max_tokens or 0) if self.price else 0.0

    async def complete(self, request: Request) -> Reply:
        payload, options = Payload(request, self._profile, self._marks_cache), self._options
        by_list = bool(self.price) and not self._own_price
        try:
            async with asyncio.timeout(self._spec.timeout):  # litellm's own timeout is no deadline
                response = await litellm.acompletion(
                    **payload.fields, **options, **bookkeeping(options["model"], request.id, by_list)
                )
        except TimeoutError:
            raise Unavailable(f"no reply within {self._spec.timeout:g} s", maybe_billed=True) from None
        except Exception as error:  # noqa: BLE001 - litellm's errors share no base class
            return self._failure(error, options)
        if not response.choices:
            raise Unavailable("the reply has no choices", maybe_billed=True)
        return self._examined(request, self._reply(request, payload, response))

    def _reply(self, request: Request, payload: Payload, response: Any) -> Reply:
        choice, usage = response.choices[0], getattr(response, "usage", None)
        reply = Reply(payload.kept(choice.message.model_dump(exclude_none=True)), _ending(choice))
        if not (usage and usage.prompt_tokens):
            return reply  # its tokens are then estimated, so that it is not free
        usd = None if self._own_price else response._hidden_params.get("response_cost")
        tokens = {"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens}
        return replace(reply, **tokens, usd=usd or self._usd(usage))

    def _usd(self, usage: Any) -> float:
        """At the price that was given, with the listed rates for the cache."""
        if not self.price:
            return 0.0
        tokens = usage.prompt_tokens
        for kind, field in (("read", "cached_tokens"), ("creation", "cache_creation_tokens")):
            tokens += (getattr(usage.prompt_tokens_details, field, 0) or 0) * (self._listing.cache_rate(kind) - 1)
        return self.price.of(tokens, usage.completion_tokens)

    def _examined(self, request: Request, reply: Reply) -> Reply:
        """A user's own server can fail without an error. A provider's is not suspected."""
        self._has_called_tools |= bool(reply.message.get("tool_calls"))
        if self._listing.entry and self._listing.provider != "ollama_chat":
            return reply
        if symptoms.was_truncated(request, reply):
            cause = f"the server silently cut the prompt to {reply.input_tokens} tokens. Give it a larger window."
            return replace(reply, message={}, ending="overflow", cause=cause)
        if not symptoms.is_call_as_text(request, reply):
            return reply
        if not self._has_called_tools:
            raise Refused(_NO_PARSER, maybe_billed=True)
        return replace(reply, ending="malformed", cause="the server could not read the call")

    def _failure(self, error: Exception, sent: dict[str, Any]) -> Reply:
        said = redact(str(error).split("\nTraceback")[0].strip(), {**self._spec.params, "url": self._spec.api_base})
        outcome = outcome_of(error, clip(said, 400))
        if isinstance(outcome, Unavailable):
            raise outcome from None
        if isinstance(outcome, Refused):
            raise Refused(f"{outcome} {self._retirement()}".strip()) from None
        self._adapt(error, sent)
        if outcome.ending == "rejected":
            return replace(outcome, cause=f"{outcome.cause} {self._retirement()}".strip())
        return outcome

    def _adapt(self, error: Exception, sent: dict[str, Any]) -> None:
        """Raises Adapted if the server objects to a default of ours. What the user has set is never changed."""
        given, window = self._spec.params, stated_window(error)
        if "temperature" in sent and "temperature" not in given and _NO_TEMPERATURE.search(str(error)):
            self._options = {name: value for name, value in self._options.items() if name != "temperature"}
            raise Adapted(self._temperature_note()) from None
        limit_given = self._spec.max_tokens or given.keys() & {"max_tokens", "max_completion_tokens"}
        if window and not limit_given and sent["max_tokens"] > window // 4:
            self._options = {**self._options, "max_tokens": window // 4}
            raise Adapted(f"{self.name} has a window of {window} tokens, so a reply may take {window // 4}.") from None
        if "/v1/responses" in str(error) and "/responses/" not in sent["model"]:
            self._options = {**self._options, "model": f"{self._listing.provider}/responses/{self._listing.model}"}
            raise Adapted(f"{self.name} takes tools only through the Responses API, so that is used.") from None


def _ending(choice: Any) -> Ending:
    """litellm folds the providers' reasons into OpenAI's few, and keeps each one's own beside it."""
    own_reason = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    if getattr(choice.message, "refusal", None) or (choice.message.provider_specific_fields or {}).get("refusal"):
        return "refused"
    return _ENDINGS.get(own_reason or "") or _ENDINGS.get(choice.finish_reason, "complete")
