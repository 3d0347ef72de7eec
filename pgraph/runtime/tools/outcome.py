"""What came of a tool call, and how an agent is told of it."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pgraph.core.chat.images import labelled
from pgraph.core.episode import Step
from pgraph.core.privacy import masked
from pgraph.core.text import compact_json
from pgraph.core.tools.declaration import ToolError
from pgraph.core.tools.results import declared_error, facts_of
from pgraph.core.values import as_data
from pgraph.errors import PgraphError
from pgraph.runtime.outages import http_status, is_from_network, is_outage, is_timeout
from pgraph.runtime.user_code import Expired, call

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
    "repeated",
    "unjudged",
]
NOT_MADE = ("bad_arguments", "denied", "repeated", "unjudged")

_LASTING = (
    *(ValueError, LookupError, TypeError, AttributeError, NameError, ArithmeticError, AssertionError),
    *(NotImplementedError, FileNotFoundError, PermissionError, SystemExit),
)
"""The same call would raise these again."""
_MARKS = ("without_effect", "declared", "outage", "from_network", "expired", "settled", "approval", "at", "seconds")


@dataclass(frozen=True, slots=True)
class Outcome:
    """A call that took effect has an `output`, and one that failed has a `kind`. A wrong result has both."""

    took_effect: bool = False
    output: Any = None
    """As plain data."""
    typed: Any = None
    """The output with its types, where a hook may need them after a resume."""

    kind: Kind | None = None
    message: str = ""
    retryable: bool = False
    without_effect: bool = False
    """It is known that nothing changed."""
    declared: bool = False
    """The tool returned, and its result, which is the `output`, says that it failed."""
    outage: bool = False
    from_network: bool = False
    expired: bool = False
    """pgraph's own timer ended the call."""
    abandoned: Future[Any] | None = None
    """Its thread, which could not be stopped."""

    settled: bool = False
    """The write was in doubt, and took effect."""
    approval: dict[str, Any] = field(default_factory=dict)
    at: str = ""
    seconds: float = 0.0

    @property
    def changed_nothing(self) -> bool:
        return self.without_effect or self.kind in (*NOT_MADE, "unverified")

    @property
    def failure(self) -> dict[str, Any]:
        """As a step and a graph's error edges have it."""
        return {"kind": self.kind, "message": self.message, "retryable": self.retryable} if self.kind else {}

    def stored(self) -> dict[str, Any]:
        """In the journal's form, which every release shares."""
        data = {name: value for name in _MARKS if (value := getattr(self, name))}
        if self.took_effect or self.declared:
            data["output" if self.took_effect else "returned"] = self.output
        if self.typed is not None:
            data["typed"] = self.typed
        return data | {"failure": self.failure} if self.kind else data

    @classmethod
    def from_stored(cls, data: Mapping[str, Any]) -> "Outcome":
        marks = {name: data[name] for name in _MARKS if name in data}
        output = data.get("output", data.get("returned"))
        if "output" in data and not (data.get("failure") or data.get("settled")) and (error := declared_error(output)):
            return replace(failure("rejected", error), declared=True, output=output, **marks)  # stored by 0.2.0
        return cls("output" in data, output, data.get("typed"), **data.get("failure", {}), **marks)


class Relayed(Exception):
    """A failure that another process has already classified."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def success(output: Any) -> Outcome:
    return Outcome(took_effect=True, output=as_data(output))


def failure(kind: Kind, message: str, retryable: bool = False) -> Outcome:
    return Outcome(kind=kind, message=masked(message), retryable=retryable)


def bad_output(output: Any, cause: str) -> Outcome:
    return replace(failure("bad_output", cause), took_effect=True, output=output)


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
        return bad_output(None, f"the result cannot be written as JSON: {error}"), returned


def _raised(error: BaseException) -> Outcome:
    if isinstance(error, Relayed):
        return error.outcome
    if isinstance(error, Expired):
        return replace(failure("timeout", str(error), True), outage=True, expired=True, abandoned=error.abandoned)
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, ToolError):
        outcome = failure("unavailable" if error.retryable else "rejected", message, error.retryable)
        return replace(outcome, without_effect=True, outage=error.retryable)
    if is_outage(error):
        outcome = failure("timeout" if is_timeout(error) else "connection", message, True)
        return replace(outcome, outage=True, from_network=is_from_network(error))
    if isinstance(error, _LASTING) or http_status(error):
        return failure("rejected", message)
    return failure("exception", message, True)


def tell(step: Step, outcome: Outcome) -> None:
    """Fill in the step."""
    step.at, step.approval = outcome.at, outcome.approval
    if not outcome.kind:
        step.observation, step.facts = _text(outcome.output), facts_of(step.tool or "", outcome.output)
        return
    step.failure = outcome.failure
    step.observation = _text(outcome.output) if outcome.declared else f"Error: {outcome.message}"
    step.error = "reply" if outcome.kind in NOT_MADE else "tool"
    if outcome.kind in ("denied", "unjudged"):
        step.ends, step.text = "denied" if outcome.kind == "denied" else "failed", outcome.message


def _text(output: Any) -> str:
    if output is None:
        return "Done."
    return labelled(output if isinstance(output, str) else compact_json(output)) or "(empty)"
