"""One attempt at a request, and what is learned from it about the server."""

import time
from dataclasses import replace
from datetime import date
from typing import Any

from pgraph.core.model import Adapted, Lost, Model, Refused, Reply, Request, Role, Unavailable, setting_of
from pgraph.core.privacy import redact
from pgraph.core.profile import Profile, family_of, profile_for
from pgraph.core.text import clip
from pgraph.models.hosted import symptoms, turns
from pgraph.models.hosted.call import HostedCall
from pgraph.models.hosted.failures import is_silence, outcome_of
from pgraph.models.hosted.listing import ModelListing
from pgraph.models.hosted.options import Options
from pgraph.models.hosted.payload import Payload
from pgraph.models.spec import ModelSpec

_CACHE_WRITE_SURCHARGE = 1.25
_LEAST_ROOM = 16384
"""A reply is not given less to save money: it would be cut off, and paid for all the same."""
_LONG_CALL = 60.0
"""Seconds."""
_NO_PARSER = (
    "it returns tool calls as text. Start vLLM with --enable-auto-tool-choice and --tool-call-parser, or llama.cpp "
    "with --jinja, or give --set model.tool_format=json."
)


class HostedModel(Model):
    def __init__(self, spec: ModelSpec, role: Role) -> None:
        self.name, self.tool_format, self.terse, self._spec = spec.name, spec.tool_format, spec.terse, spec
        self._role, self._setting = role, setting_of(role)
        self._listing = listing = ModelListing.of(
            spec.name, bool(spec.api_base), str(spec.params.get("base_model", ""))
        )
        family = spec.family or family_of(f"{listing.route} /{listing.base_model}")
        self._profile = profile_for(spec.tool_format, spec.terse, family)
        self._own_price = spec.price or listing.corrected_price
        self.price = self._own_price or listing.dearest_price
        self._has_cache_marks = family == "claude" or listing.takes_cache_marks(self._profile.append_only)
        self._options = Options(spec, role, listing, self._profile)
        self.max_tokens, self.window = self._options.room, self._options.window
        # An unlisted model's server can say no. To DeepSeek, litellm would leave the images out in silence.
        sees = bool(listing.limits.get("supports_vision")) if listing.limits else listing.provider != "deepseek"
        self.takes_images = sees if spec.takes_images is None else spec.takes_images
        self._has_called_tools = self._has_replied = False
        self.notes = list(filter(None, [self._price_note(), self._options.temperature_note, self._retirement()]))

    @property
    def profile(self) -> Profile:
        return self._profile

    def _price_note(self) -> str:
        if not (price := self._own_price or self._listing.usual_price):
            return f"{self.name} has no known price, so its dollars are not counted. Give one with --price."
        source = "as you gave it" if self._spec.price else "its listed price. If that has changed, give --price"
        return f"{self.name}: ${price.input:g} in and ${price.output:g} out for a million tokens, {source}."

    def _retirement(self) -> str:
        return self._listing.retirement(date.today())

    def most_usd(self, request: Request) -> float:
        if not self.price:
            return 0.0
        surcharge = _CACHE_WRITE_SURCHARGE if self._has_cache_marks else 1
        return self.price.of(round(request.most_tokens * surcharge), self._options.room_for(request))

    def most_tokens(self, request: Request) -> int:
        return request.most_tokens + self._options.room_for(request)

    def within(self, request: Request, usd: float, tokens: float) -> Request:
        room = self._options.room_for(request)
        if self._options.given_room or room <= _LEAST_ROOM:
            return request
        excess = self.most_tokens(request) - tokens
        if self.price and self.price.output:
            excess = max(excess, (self.most_usd(request) - usd) / self.price.of(0, 1))
        return replace(request, affordable_tokens=max(room - 1 - int(excess), _LEAST_ROOM)) if excess > 0 else request

    async def complete(self, request: Request) -> Reply:
        goes_on = self._role == "solver" or (self._role == "refiner" and bool(request.tools))
        marks_cache = goes_on and self._profile.append_only and self._has_cache_marks
        payload = Payload(replace(request, params={}), self._profile, marks_cache)
        fields = payload.fields | self._options.fields(request)
        call = HostedCall(fields, request.id, priced=bool(self.price) and not self._own_price)
        started = time.monotonic()
        try:
            reply = await self._reply(request, call, payload)
        except Unavailable as fault:
            # A server that has never ended a stream may not speak this API, and each try counts at its dearest.
            never_ends = call.has_begun and not self._has_replied and not fault.rate_limited
            is_dear = never_ends or time.monotonic() - started > _LONG_CALL
            if fault.maybe_billed and type(fault) is Unavailable and is_dear:
                raise Lost(str(fault)) from None
            raise
        self._has_replied = True
        if reply.ending == "cut_off":
            room = self._options.room_for(request)
            fix = f"Allow more with --set {self._setting}.max_tokens=N."
            return replace(reply, cause=f"It may take {room} tokens, thinking included. {fix}")
        return self._examined(request, reply)

    async def _send(self, call: HostedCall) -> Any:
        return await call.response()

    async def _reply(self, request: Request, call: HostedCall, payload: Payload) -> Reply:
        try:
            response = await self._send(call)
        except Exception as error:  # noqa: BLE001 - litellm's errors share no base class
            return self._failure(error, request, call)
        self._require_stream(call)
        if not (response and response.choices):
            raise Unavailable("the reply has no choices", maybe_billed=True)
        choice, usage = response.choices[0], getattr(response, "usage", None)
        if reason := turns.broken_off_by(choice, call.body):
            raise Unavailable(f"the server broke off its reply ({reason})", maybe_billed=True)
        message = turns.stored(choice.message.model_dump(exclude_none=True), call.body)
        reply = Reply(payload.kept(message), turns.ending_of(choice, message, call.body))
        if not (usage and usage.prompt_tokens):
            return reply  # its tokens are then estimated, so that it is not free
        usd = None if self._own_price else response._hidden_params.get("response_cost")
        tokens = {"input_tokens": usage.prompt_tokens, "output_tokens": usage.completion_tokens}
        return replace(reply, **tokens, usd=usd or self._usd(usage))

    def _require_stream(self, call: HostedCall) -> None:
        if call.ignored_stream:
            raise Adapted(self._options.stop_streaming(), maybe_billed=True) from None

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

    def _failure(self, error: Exception, request: Request, call: HostedCall) -> Reply:
        self._require_stream(call)
        if is_silence(error):
            fix = f"Allow more with --set {self._setting}.timeout=N."
            raise Lost(f"it sent no reply for {call.fields['timeout']:g} s. {fix}") from None
        if call.body.get("status") == "completed":  # litellm takes a response of reasoning alone for an error
            used = call.body.get("usage") or {}
            empty = {"role": "assistant", "content": ""}
            return Reply(empty, "complete", used.get("input_tokens", 0), used.get("output_tokens", 0))
        said = redact(str(error).split("\nTraceback")[0].strip(), {**self._spec.params, "url": self._spec.api_base})
        outcome = outcome_of(error, clip(said, 400), has_begun=call.has_begun or bool(call.body.get("status")))
        if isinstance(outcome, Unavailable):
            raise outcome from None
        if note := self._options.adapt(str(error), call.fields, request.params):
            raise Adapted(note) from None
        if isinstance(outcome, Refused):
            raise Refused(f"{outcome} {self._retirement()}".strip()) from None
        if outcome.ending == "rejected":
            return replace(outcome, cause=f"{outcome.cause} {self._retirement()}".strip())
        return outcome
