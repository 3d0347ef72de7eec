"""What came of a tool call, as plain data that the journal keeps, and how an agent is told of it."""

import json
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, Literal

from pgraph.core.episode import Step
from pgraph.core.privacy import redact
from pgraph.core.text import compact_json
from pgraph.core.tools.declaration import ToolError
from pgraph.core.values import as_data
from pgraph.documents.parser import is_too_deep
from pgraph.errors import PgraphError
from pgraph.runtime.outages import http_status, is_from_network, is_outage, is_timeout
from pgraph.runtime.user_code import Expired, call

Outcome = dict[str, Any]
"""`output`, `failure`, or both if a call took effect and its result was wrong.

A failure may be marked `without_effect`, `outage`, `from_network` and `expired` (pgraph's own timer ended the call).
The journal adds `at`, `seconds`, `approval`, `typed`, and `settled` for a write that was in doubt and took effect.
"""
Kind = Literal[
    "rejected",
    "unavailable",
    "exception",
    "connection",
    "timeout",
    "bad_output",
    "unverified",
    "bad_arguments",
    "denied",
]
NOT_MADE = ("bad_arguments", "denied")

_LASTING = (
    *(ValueError, LookupError, TypeError, AttributeError, NameError, ArithmeticError, AssertionError),
    *(NotImplementedError, FileNotFoundError, PermissionError, SystemExit),
)
"""The same call would raise these again."""


class Relayed(Exception):
    """A failure that another process has already classified."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def success(output: Any) -> Outcome:
    return {"output": as_data(output)}


def failure(kind: Kind, message: str, retryable: bool = False) -> Outcome:
    return {"failure": {"kind": kind, "message": redact(message), "retryable": retryable}}


async def attempted(
    function: Callable[[], Any], threads: Executor | None, timeout: float | None
) -> tuple[Outcome, Any]:
    """What came of calling a tool or a hook, and what it returned."""
    try:
        returned = await call(function, threads, timeout)
    except PgraphError:
        raise
    except (Exception, SystemExit) as error:  # noqa: BLE001 - a tool's failure is something for the agent to see
        return _raised(error), None
    try:
        return success(returned), returned
    except Exception as error:  # noqa: BLE001 - reading a result can run the user's code
        return {"output": None} | failure("bad_output", f"the result cannot be written as JSON: {error}"), returned


def _raised(error: BaseException) -> Outcome:
    if isinstance(error, Relayed):
        return error.outcome
    if isinstance(error, Expired):
        return failure("timeout", str(error), True) | {"outage": True, "expired": True}
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, ToolError):
        outcome = failure("unavailable" if error.retryable else "rejected", message, error.retryable)
        return outcome | {"without_effect": True, "outage": error.retryable}
    if is_outage(error):
        outcome = failure("timeout" if is_timeout(error) else "connection", message, True)
        return outcome | {"outage": True, "from_network": is_from_network(error)}
    if isinstance(error, _LASTING) or http_status(error):
        return failure("rejected", message)
    return failure("exception", message, True)


def kind_of(outcome: Outcome) -> Kind | None:
    return outcome["failure"]["kind"] if "failure" in outcome else None


def tell(step: Step, outcome: Outcome) -> None:
    """Fill in the step."""
    step.at, step.approval = outcome.get("at", ""), outcome.get("approval", {})
    if kind := kind_of(outcome):
        step.failure = outcome["failure"]
        step.observation = f"Error: {step.failure['message']}"
        step.error = "reply" if kind in NOT_MADE else "tool"
        if kind == "denied":
            step.ends, step.text = "denied", step.failure["message"]
    else:
        step.observation, step.facts = _read(step.tool or "", outcome["output"])


def _read(tool: str, output: Any) -> tuple[str, dict[str, Any]]:
    """An observation and its facts: the fields of an object, or any other value under the tool's name."""
    if output is None:
        return "Done.", {}
    observation = output if isinstance(output, str) else compact_json(output)
    if isinstance(output, str) and output.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            output = output if is_too_deep(parsed := json.loads(output)) else parsed
    return observation or "(empty)", output if isinstance(output, dict) else {tool: output}
