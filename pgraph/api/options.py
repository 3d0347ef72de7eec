"""The typed keywords that the commands share."""

from collections.abc import Mapping
from typing import Any, TypedDict

from pgraph.core.model import Model


class ModelOptions(TypedDict, total=False):
    """A model, and what it may cost. docs/reference.md describes each."""

    model: str | Mapping[str, Any] | Model
    api_base: str | None
    price: str | tuple[float, float] | None
    max_calls: int | None
    budget_usd: float | None
    retries: int
