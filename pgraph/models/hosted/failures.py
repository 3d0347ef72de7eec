"""What a provider's error means: a passing fault, a lasting one, or the trouble of one request."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import httpx

from pgraph.core.model import Ending, Refused, Reply, Unavailable
from pgraph.models.library import litellm

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit balance is too low|insufficient (credits|balance)"
    r"|enforced_spend_limit_reached|reached your (specified )?(workspace )?API usage limit",
    re.I,
)
_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input is too long|too many (input )?tokens"
    r"|maximum (model|prompt) length|exceeds the maximum number of tokens",
    re.I,
)
_OVER_THE_RATE = re.compile(r"request too large|extra usage is required for long context", re.I)
"""One request has more tokens than the account may use in a minute, so no wait helps."""
_A_MINUTE = re.compile(r"rate limit\b.* of ([\d,]+) (input|output) tokens per minute")
_NO_QUOTA = re.compile(r"per[ -]?day|limit: 0\b", re.I)
_FILTERED = re.compile(
    r"content[ _](filter|policy|exists risk|management policy)|(was|been) flagged|(bio|cyber)_policy"
    r"|data_inspection_failed",
    re.I,
)
_MALFORMED = re.compile(
    r"MALFORMED_(FUNCTION_CALL|RESPONSE)|tool_use_failed|failed to call a function|tool call validation failed"
    r"|(error parsing|failed to parse) (tool call|input at pos)|does not match the expected \S+ format",
    re.I,
)
"""As Gemini, Groq, Ollama and llama.cpp word it. Some give it the status of an outage."""
_WINDOW = re.compile(r"(?:maximum context length is|available context size \(|max_model_len=\D*)\s*(\d+)")
_RETRY_DELAY = re.compile(r"retryDelay\W+([\d.]+)s")
_PASSING_STATUSES = {408, 409, 425, 429}
_GATEWAY_STATUSES = {408, 502, 504, 524}
"""Something on the way gave up, and the model may have done the work all the same."""


def outcome_of(error: Exception, cause: str, has_begun: bool) -> Reply | Unavailable | Refused:
    """`cause` is the error as it may be shown. A reply `has_begun` once the server has sent any of it."""
    # litellm reports Anthropic's 529 as a 500, and keeps the true status beside it.
    status = getattr(error, "litellm_provider_origin_status", None) or getattr(error, "status_code", None)
    text = f"{error} {getattr(error, 'body', '')}"
    if _is_unreadable(error):  # its text is then the model's own, and may say anything
        return Unavailable(f"the server broke off its reply: {cause}", maybe_billed=True)
    if status == 402 or _NO_CREDIT.search(text):
        return Refused(f"the account has no credit: {cause}")
    if ending := _ending(error, status, text, has_begun):
        return Reply({}, ending, cause=cause)
    if status == 429 and _NO_QUOTA.search(text):
        return Refused(f"the account has no quota left for today: {cause}")
    if has_begun or (status and (status in _PASSING_STATUSES or status >= 500)):
        billed = has_begun or (_was_cut(error) if _transport_errors(error) else status in _GATEWAY_STATUSES)
        return Unavailable(cause, _retry_after(error, text), billed, rate_limited=status in (429, 529))
    if status in (400, 422):
        return Reply({}, "rejected", cause=cause)
    return Refused(cause)


def is_silence(error: Exception) -> bool:
    """Whether a server that was reached said nothing for too long."""
    return isinstance(error, TimeoutError) or any(type(each).__name__ == "ReadTimeout" for each in _chain(error))


def stated_window(complaint: str) -> int | None:
    """The size of its window, if a server named it. A limit on the rate bounds a request just as a window does."""
    match = _WINDOW.search(complaint) or (_OVER_THE_RATE.search(complaint) and re.search(r"Limit (\d+)", complaint))
    return int(match[1]) if match else None


def stated_output_rate(complaint: str) -> int | None:
    """The tokens that replies may have in a minute, if a server named them."""
    match = _A_MINUTE.search(complaint)
    return int(match[1].replace(",", "")) if match and match[2] == "output" else None


def _was_refused_at_rest(error: Exception, text: str) -> bool:
    """Anthropic words a request that is too large like one that came too soon. Then the whole allowance is left."""
    if not (match := _A_MINUTE.search(text)):
        return False
    with suppress(TypeError, ValueError, KeyError):
        left = getattr(error, "litellm_response_headers", {})[f"anthropic-ratelimit-{match[2]}-tokens-remaining"]
        return int(left) >= int(match[1].replace(",", ""))
    return False


def _is_unreadable(error: Exception) -> bool:
    causes = list(_chain(error))
    is_refusal = any(type(each).__name__.endswith("StatusError") for each in causes)
    return not is_refusal and any(isinstance(each, json.JSONDecodeError) for each in causes)


def _ending(error: Exception, status: int | None, text: str, has_begun: bool) -> Ending | None:
    if _MALFORMED.search(text):
        return "malformed"
    if status in (413, 429) and (_OVER_THE_RATE.search(text) or _was_refused_at_rest(error, text)):
        return "overflow"
    # An error within a stream has no status of its own, and litellm gives it 500.
    if status in _PASSING_STATUSES or ((status or 0) >= 500 and not has_begun):
        return None
    if isinstance(error, litellm.ContentPolicyViolationError) or _FILTERED.search(text):
        return "filtered"
    if status == 413 or isinstance(error, litellm.ContextWindowExceededError) or _OVERFLOW.search(text):
        return "overflow"
    return None


def _was_cut(error: Exception) -> bool:
    """A connection that was never made cost nothing. One that was dropped may have."""
    return not any(isinstance(each, httpx.ConnectError | httpx.ConnectTimeout) for each in _transport_errors(error))


def _transport_errors(error: Exception) -> list[BaseException]:
    return [each for each in _chain(error) if isinstance(each, httpx.TransportError)]


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(error: Exception, text: str) -> float | None:
    """Gemini gives its wait in the body."""
    with suppress(TypeError, ValueError, KeyError):
        return float(getattr(error, "litellm_response_headers", {})["retry-after"])
    match = _RETRY_DELAY.search(text)
    return float(match[1]) if match else None
