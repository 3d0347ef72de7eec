"""What is sent beside the conversation, and how our defaults give way when a server objects to them."""

import os
import re
from collections.abc import Mapping
from typing import Any

from pgraph.core.model import Request, Role
from pgraph.core.profile import Profile
from pgraph.models.hosted.failures import stated_output_rate, stated_window
from pgraph.models.hosted.listing import ModelListing
from pgraph.models.spec import ModelSpec

_LIMITS = ("max_completion_tokens", "max_tokens")
_SHORT_REPLY = 8192
"""A longer one is streamed."""
_SMALLEST_LIMIT = 2048
_SECONDS_A_TOKEN = 3600 / 128_000
"""What Anthropic's client allows."""
_LONGEST_SILENCE = 1800.0
"""Models that hide their reasoning send nothing while they think."""
_OLLAMA_WINDOW = 32768
"""Unless it is asked for more, Ollama silently cuts a prompt to a few thousand tokens."""
_NO_TEMPERATURE = re.compile(r"temperature\W+(is |does )?(deprecated|not support)|unsupported.{0,20}temperature", re.I)
_NO_STREAM = re.compile(
    r"verified to stream|stream_options|stream\w*\W+(is |are )?(not|un) ?(support|permit)|support stream", re.I
)
_ON_THE_LIMIT = re.compile(r"max_?(completion_|output_?|new_)?tokens", re.I)


class Options:
    def __init__(self, spec: ModelSpec, role: Role, listing: ModelListing, profile: Profile) -> None:
        self._spec, self._listing = spec, listing
        self._given = {name: value for name, value in spec.params.items() if name not in (*_LIMITS, "stream")}
        self._ours: dict[str, Any] = {"model": listing.route, "api_base": spec.api_base}
        if profile.temperature_zero and listing.takes_temperature_zero(spec.params):
            self._ours["temperature"] = 0
        if listing.provider == "openai" and spec.api_base and not os.environ.get("OPENAI_API_KEY"):
            self._ours["api_key"] = "none"  # the client wants one even where the server does not
        self.window: int | None = listing.limits.get("max_input_tokens") or profile.window
        if listing.provider == "ollama_chat":
            given = spec.params.get("num_ctx")
            self.window = self._ours["num_ctx"] = given if isinstance(given, int) else _OLLAMA_WINDOW
        limit_name = "max_completion_tokens" if profile.completion_tokens and not listing.entry else "max_tokens"
        self._limit_name = next((name for name in _LIMITS if spec.params.get(name)), limit_name)
        self.given_room = _limit_in(spec.params) or spec.max_tokens
        self.room = self.given_room or self._default_room(role, profile)
        """The longest reply."""
        self._streams = bool(spec.params.get("stream", role == "refiner" or self.room > _SHORT_REPLY))

    def _default_room(self, role: Role, profile: Profile) -> int:
        longest: int = self._listing.limits.get("max_output_tokens") or profile.longest_reply
        if role != "refiner":
            return min(longest, profile.reply_tokens)
        # Its first prompt may take half of the window, and the conversation grows.
        return min(longest, max(self.window // 3, _SHORT_REPLY)) if self.window else longest

    def room_for(self, request: Request) -> int:
        return self.given_room or _limit_in(request.params) or min(self.room, request.affordable_tokens or self.room)

    def fields(self, request: Request) -> dict[str, Any]:
        """What a request asks for overrides our defaults, and the user's settings override both."""
        room = self.room_for(request)
        fields = self._ours | {name: value for name, value in request.params.items() if name not in _LIMITS}
        fields |= {self._limit_name: room, "timeout": self._timeout(room), "max_retries": 0}
        if self._streams:
            fields |= {"stream": True, "stream_options": {"include_usage": True}}
        return fields | self._given

    def _timeout(self, room: int) -> float:
        if "timeout" in self._spec.model_fields_set:
            return self._spec.timeout
        needed = max(self._spec.timeout, room * _SECONDS_A_TOKEN)
        return min(needed, _LONGEST_SILENCE) if self._streams else needed

    @property
    def temperature_note(self) -> str:
        if "temperature" in self._ours | self._given:
            return ""
        return f"{self._spec.name} does not take temperature 0 well, so it runs at its provider's default."

    def stop_streaming(self) -> str:
        self._streams = False
        return f"{self._spec.name} does not stream, so each reply is awaited whole."

    def adapt(self, complaint: str, sent: dict[str, Any], asked: Mapping[str, Any]) -> str:
        """Changes the default that the server objects to, and says so. What was asked for is never changed."""
        name = self._spec.name
        if "temperature" in sent.keys() - {*self._given, *asked} and _NO_TEMPERATURE.search(complaint):
            self._ours.pop("temperature", None)
            return self.temperature_note
        if sent.get("stream") and "stream" not in self._spec.params and _NO_STREAM.search(complaint):
            return self.stop_streaming()
        if "max_tokens" in sent and "Use 'max_completion_tokens'" in complaint:
            self._limit_name = "max_completion_tokens"
            return f"{name} takes its limit as max_completion_tokens, so that is sent."
        if "/v1/responses" in complaint and "/responses/" not in sent["model"]:
            self._ours["model"] = f"{self._listing.provider}/responses/{self._listing.model}"
            return f"{name} takes tools only through the Responses API, so that is used."
        return "" if self.given_room or _limit_in(asked) else self._shrink(complaint, _limit_in(sent) or self.room)

    def _shrink(self, complaint: str, sent: int) -> str:
        if window := stated_window(complaint):
            room, cause = window // 4, f"takes a window of {window} tokens"
        elif rate := stated_output_rate(complaint):
            room, cause = rate, f"may write {rate} tokens a minute"
        elif _ON_THE_LIMIT.search(complaint) or re.search(rf"\b{sent}\b", complaint):
            stated = [
                each for each in map(int, re.findall(r"\b\d{4,6}\b", complaint)) if _SMALLEST_LIMIT <= each < sent
            ]
            room, cause = max(stated, default=max(sent // 2, _SHORT_REPLY)), f"refuses replies of {sent} tokens"
        else:
            return ""
        if room >= sent:
            return ""
        self.room = min(self.room, room)
        return f"{self._spec.name} {cause}, so a reply may take {room}."


def _limit_in(params: Mapping[str, Any]) -> int | None:
    return next(filter(None, map(params.get, _LIMITS)), None)
