"""What litellm's list says of a model: its route, limits, price and end of life."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from pgraph.core.model import Price
from pgraph.errors import InputError
from pgraph.models import EXAMPLE_MODEL
from pgraph.models.library import litellm

_OUTDATED_PRICES = [(r"(gemini|vertex_ai)/gemini-3\.[78]-flash", Price(0.75, 3.75), Price(1.5, 7.5))]
"""A name, the price that litellm 1.115 lists, and the provider's since January 2027."""


@dataclass(frozen=True)
class ModelListing:
    provider: str
    model: str
    base_model: str = ""
    """What an alias stands for, if the user has said so."""

    @classmethod
    def of(cls, name: str, has_server: bool = False, base_model: str = "") -> "ModelListing":
        try:
            model, provider, *_ = litellm.get_llm_provider(name)
        except litellm.BadRequestError:
            if has_server:
                return cls("openai", name, base_model)
            raise InputError(
                f"The model {name!r} names no provider. Write it as provider/model, such as {EXAMPLE_MODEL}, or "
                "give --api-base for an OpenAI-compatible server."
            ) from None
        # litellm's plain `ollama` route only imitates tool calls.
        return cls("ollama_chat" if provider == "ollama" else provider, model, base_model)

    @property
    def route(self) -> str:
        return f"{self.provider}/{self.model}"

    @cached_property
    def entry(self) -> dict[str, Any]:
        """The price map is read directly: `get_model_info` calls some providers' servers."""
        model = self.base_model.removeprefix(f"{self.provider}/") or self.model.removeprefix("responses/")
        if entry := litellm.model_cost.get(f"{self.provider}/{model}"):
            return dict(entry)
        entry = litellm.model_cost.get(model, {})
        return dict(entry) if entry.get("litellm_provider", "").startswith(self.provider) else {}

    @cached_property
    def limits(self) -> dict[str, Any]:
        """Behind a router, a model has the limits that its maker lists. Its price may differ."""
        name = self.model.rpartition("/")[2].partition(":")[0]
        listed = (litellm.model_cost.get(each) for each in (name, name.replace(".", "-")))
        return self.entry or dict(next(filter(None, listed), {}) if self.provider == "openrouter" else {})

    def takes_cache_marks(self, if_unlisted: bool) -> bool:
        """litellm would pass them on to an Azure deployment that it does not know, and Azure has none."""
        if self.entry:
            return bool(self.entry.get("cache_creation_input_token_cost"))
        return if_unlisted and self.provider != "azure"

    @property
    def usual_price(self) -> Price | None:
        return self._price("")

    @property
    def dearest_price(self) -> Price | None:
        """A budget must hold for long prompts too."""
        return self._price(r"(_above_\d+k_tokens)?")

    def _price(self, tiers: str) -> Price | None:
        """A price of 0 means unknown."""

        def dearest(kind: str) -> float:
            tier = re.compile(f"{kind}_cost_per_token{tiers}")
            costs = [cost or 0.0 for name, cost in self.entry.items() if tier.fullmatch(name)]
            return round(1e6 * max(costs, default=0.0), 9)

        price = Price(dearest("input"), dearest("output"))
        return price if any(price) else None

    @property
    def corrected_price(self) -> Price | None:
        """Only while litellm still lists the old one."""
        for name, old, new in _OUTDATED_PRICES:
            if re.fullmatch(name, self.route) and self.usual_price == old:
                return new
        return None

    def cache_rate(self, kind: str) -> float:
        """What a token costs that is `read` from the cache, or written by its `creation`, against a plain one."""
        cost, plain = self.entry.get(f"cache_{kind}_input_token_cost"), self.entry.get("input_cost_per_token")
        return float(cost / plain) if cost and plain else 1.0

    def retirement(self, today: date) -> str:
        """A sentence on a model that is past its shutdown date, or ""."""
        ended = self.entry.get("deprecation_date")
        if not ended or ended > today.isoformat():
            return ""
        successor = self.entry.get("successor_model", "").removeprefix(f"{self.provider}/")
        advice = f" Its successor is {self.provider}/{successor}." if successor else ""
        return f"{self.route} was shut down on {ended}.{advice}"

    def takes_temperature_zero(self, params: dict[str, Any]) -> bool:
        reasoning = {name: params[name] for name in ("reasoning_effort", "thinking") if name in params}
        with suppress(litellm.BadRequestError):
            sent = litellm.get_optional_params(
                self.base_model or self.model,
                custom_llm_provider=self.provider,
                temperature=0,
                drop_params=True,
                **reasoning,
            )
            return sent.get("temperature") == 0 and "thinking" not in sent
        return False
