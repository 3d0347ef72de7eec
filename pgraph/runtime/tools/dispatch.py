"""Making a checked call: what is the same for simulated and real tools."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from concurrent.futures import Executor

from pgraph.core.stages import enter, leave
from pgraph.core.tools.tool import Tool
from pgraph.errors import Stopped
from pgraph.runtime.limits import EpisodeLimits
from pgraph.runtime.tools.call import ToolCall
from pgraph.runtime.tools.guards import Guards, Ruling
from pgraph.runtime.tools.outcome import Outcome, failure

UNVERIFIED = "the call returned, but its effect was not found."
_OUTCOMES = {"allow": "allowed", "ask": "ask", "deny": "denied"}


class ToolOutage(Stopped):
    """Like a model's, it is neither scored nor stored."""

    def __init__(self, call: ToolCall, outcome: Outcome) -> None:
        advice = "Resume with --out and the run's folder once it is back."
        if outcome.expired:
            advice = "If it needs longer, resume with a larger --set guards.timeout=SECONDS."
        super().__init__(
            f"The tool call {call.text} met an outage, which is not scored: {outcome.message}\n{advice} "
            "If the agent is at fault, let the tool raise pgraph.ToolError."
        )


class Calls(ABC):
    """Makes the calls of one episode, whose arguments have been checked."""

    asks_about_guesses = False
    """Whether a person may allow a write past a `when` that could not be judged. That help must enter no score."""

    def __init__(self, guards: Guards, limits: EpisodeLimits | None = None) -> None:
        self._guards, self._limits = guards, limits or EpisodeLimits(guards)

    @abstractmethod
    async def make(self, call: ToolCall) -> Outcome:
        """Raises Waiting, ToolOutage or OverLimit."""

    @abstractmethod
    def timeout(self, tool: Tool, threads: Executor | None) -> float | None: ...

    @abstractmethod
    def leaves_unknown(self, outcome: Outcome) -> bool:
        """Whether a write that failed so may have taken effect."""

    def end(self) -> None:  # noqa: B027 - a simulator has nothing to check
        """The episode has made its last call."""

    async def read_ahead(self, call: ToolCall, later: Iterable[ToolCall]) -> None:  # noqa: B027 - only `run` does
        """The call is next. Those that are `later` are reads that need not wait for it."""

    def drop_reads(self) -> None:  # noqa: B027 - likewise
        """What was read ahead will not be used."""

    def close(self) -> None:  # noqa: B027 - likewise
        """The episode has ended or stopped."""

    async def _wait_for_turn(self, call: ToolCall) -> None:
        with self._limits.waiting() as patience:
            has_turn = await call.wait_for_turn(patience)
        if not has_turn:
            raise self._limits.out_of_time()

    def _confine(self, call: ToolCall) -> Outcome | None:
        """A failure, if a path leaves the workspace."""
        try:
            given, call.arguments = call.arguments, self._guards.confine(call.tool, call.arguments)
        except ValueError as error:
            return failure("bad_arguments", f"bad arguments for {call.tool.spec.signature}: {error}")
        if call.arguments != given and not call.undoing:
            enter("risk_assess", call.name)
        return None

    async def _ruling(self, call: ToolCall) -> tuple[Ruling, str]:
        """What the policy says, and why."""
        risk = await call.risk()
        ruling: Ruling = getattr(self._guards.policy, risk)
        if ruling != "allow" or callable(call.tool.declared.risk):
            enter("risk_assess", call.name)
            leave(_OUTCOMES[ruling])
        return ruling, f"is of {risk} risk"
