"""litellm's record of a call, without the work that pgraph has no use for. That is half of a call's CPU time."""

from datetime import datetime
from typing import Any

from pgraph.models.library import Logging, litellm


class _Unlogged(Logging):  # type: ignore[misc]
    def post_call(self, original_response: Any, *arguments: Any, **keywords: Any) -> None:
        self.model_call_details["original_response"] = original_response

    async def async_success_handler(self, *arguments: Any, **keywords: Any) -> None:
        """It would build a log entry for callbacks."""


class _Unpriced(_Unlogged):
    def response_cost_calculator(self, *arguments: Any, **keywords: Any) -> None:
        """It would search the price list."""


def is_plugged_into() -> bool:
    """Whether the user's program has added something to litellm, which must then see every call."""
    return bool(
        litellm.callbacks or litellm.success_callback or litellm.failure_callback or litellm.custom_provider_map
    )


def record_for(fields: dict[str, Any], call_id: str, priced: bool) -> Any:
    now = datetime.now()
    if is_plugged_into():
        return litellm.utils.function_setup("acompletion", litellm.Rules(), now, litellm_call_id=call_id, **fields)[0]
    kind = _Unlogged if priced else _Unpriced
    return kind(fields["model"], [], bool(fields.get("stream")), "acompletion", now, call_id, "")
