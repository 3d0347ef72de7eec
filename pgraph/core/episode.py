"""An episode, its steps, and the agent that decides them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NamedTuple, Protocol

from pgraph.core.chat.inputs import Chat
from pgraph.core.model import Ask, Message, Usage
from pgraph.core.oversight import Oversight
from pgraph.core.task import Task
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.core.values import with_numbers
from pgraph.graph.ledger import FactLedger

Status = Literal["running", "done", "failed", "denied", "escalated", "step_limit", "over_budget", "spoiled"]


class Upcoming(NamedTuple):
    """A later call of a plan."""

    tool: str
    arguments: dict[str, Any] | None
    """None unless it may be made now."""
    node: str | None = None
    """Tells it from an equal call of the plan that may not."""


@dataclass(slots=True)
class Step:
    """An agent fills in what it decided; the runtime adds what came of it."""

    tool: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    """What the agent said. With no tool, this is its answer."""
    ends: Status | None = None
    """Set by an agent to end the episode with this status."""
    message: Message | None = None
    """The model's reply, whole, to be sent back to it."""

    node: str | None = None
    """Where in the graph the agent stood when it decided."""
    advice: str = ""
    missed: bool = False
    """The step before matched no node."""
    auto: bool = False
    """Code decided this step, with no model."""
    computed: dict[str, Any] = field(default_factory=dict)
    """The facts that the graph has set since the step before. They are the graph's, and never the episode's."""
    faults: list[str] = field(default_factory=list)
    """The graph's expressions that failed since the step before, each with its node, place and cause."""
    ruled_out: str = ""
    """Why the graph rules this call out, if it does."""
    unjudged: str = ""
    """The fault of a `when` that could not be judged, if the way to this write passes over one."""
    troubles: list[str] = field(default_factory=list)
    """What went wrong with the models while this step was decided, by the names under which it is counted."""
    shortening: int = 0
    """How many times observations were shortened to fit the model's window."""
    edges: list[int] = field(default_factory=list)
    """Where the graph binds: the edges that led here from the step before, as indices into the graph's `all_edges`."""
    allowed: list[str] = field(default_factory=list)
    """Where the graph binds: the tools that this step could have called."""
    plan: dict[str, Any] = field(default_factory=dict)
    """On the first step of a plan: its `workflow` and `steps`."""
    iteration: int = 0
    """How many times the agent has been sent back to try again."""
    upcoming: list[Upcoming] = field(default_factory=list, compare=False)
    """For the gateway, which may begin independent reads along with this one. It is not stored."""
    shown: list[dict[str, Any]] = field(default_factory=list)
    """In `run`: each request that a model chose by, with its `role`, `messages` and `tools`."""
    asked: list[dict[str, Any]] = field(default_factory=list)
    """In `run`: each `question` that the agent put to a person, with `answer` or `approved`, `by` and `at`."""

    observation: str = ""
    error: Literal["reply", "tool"] | None = None
    """`reply`: the agent's decision could not be carried out. `tool`: the tool raised."""
    facts: dict[str, Any] = field(default_factory=dict)
    failure: dict[str, Any] = field(default_factory=dict)
    """Why the tool failed: `kind`, `message` and `retryable`."""
    approval: dict[str, Any] = field(default_factory=dict)
    """If a person was asked: `approved`, `by` and `at`."""
    reused: bool = False
    """The write was not made again: this is its earlier outcome."""
    undo: Literal["done", "failed"] | None = None
    at: str = field(default="", compare=False)
    """When a real tool was called."""
    seconds: float = field(default=0.0, compare=False)

    @property
    def is_last(self) -> bool:
        """Where the graph binds, only its end ends the episode."""
        return bool(self.ends) or (self.tool in (FINISH, None) and not self.error and not self.allowed)

    @property
    def is_call(self) -> bool:
        """A solver's malformed call never reached a tool. One that the graph itself made has failed all the same."""
        return bool(self.tool) and (self.error != "reply" or self.auto or bool(self.allowed))

    def record_in(self, ledger: FactLedger) -> None:
        if self.tool and self.is_call:
            ledger.record(self.tool, self.facts)

    @property
    def answer(self) -> str:
        return str(self.arguments.get("answer", self.text))

    @property
    def call(self) -> str:
        arguments = ", ".join(f"{name}={compact_json(value)}" for name, value in self.arguments.items())
        return f"{self.tool}({arguments})"


@dataclass(slots=True)
class Episode:
    task_id: str
    input: str
    given: dict[str, Any] = field(default_factory=dict)
    """The facts that came with the task."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Those, and the latest result of each tool."""
    steps: list[Step] = field(default_factory=list)
    status: Status = "running"
    answer: str = ""
    """Empty unless the episode is `done`."""
    score: float = 0.0
    feedback: str = ""
    usage: dict[str, Usage] = field(default_factory=dict)
    """By role, replayed calls included: what the episode costs when it is run alone."""
    cause: str = ""
    """Why the episode is not `done`."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """The scorer's further figures."""
    seconds: float = field(default=0.0, compare=False)
    """How long the agent's model calls took when they were made, added up."""
    observed: dict[str, list[str]] = field(default_factory=dict, compare=False)
    """For each observer, the given facts that came from it."""

    @classmethod
    def of(cls, task: Task) -> "Episode":
        facts = with_numbers(task.facts)
        return cls(task.id, task.input, given=facts, facts=dict(facts))

    def recount(self) -> FactLedger:
        """Works `facts` out from `given` and the steps. They follow any later step that is recorded in the ledger."""
        ledger = FactLedger.of(self.given, self.observed)
        for step in self.steps:
            step.record_in(ledger)
        self.facts = ledger.facts
        return ledger

    @property
    def is_spoiled(self) -> bool:
        """By something other than the agent. Its 0 is no score, and must enter no mean and no comparison."""
        return self.status == "spoiled"

    @property
    def actions(self) -> list[Step]:
        """The tool calls that were carried out, without the closing `finish`."""
        return [step for step in self.steps if step.tool and step.tool != FINISH and not (step.error or step.reused)]

    @property
    def tools(self) -> list[str]:
        """The names of those calls, in order."""
        return [step.tool for step in self.actions if step.tool]


def automatic_share(episodes: Iterable[Episode]) -> float:
    """The share of the steps that code took, with no model. Merely reaching an end is no step."""
    taken = [step.auto for episode in episodes for step in episode.steps if step.tool or not step.auto]
    return sum(taken) / len(taken) if taken else 0.0


def mean_measures(episodes: Iterable[Episode]) -> dict[str, float]:
    """Each measure's mean over the episodes that have it."""
    values = defaultdict(list)
    for episode in episodes:
        for name, value in episode.measures.items():
            values[name].append(value)
    return {name: fmean(values[name]) for name in sorted(values)}


@dataclass(frozen=True, slots=True)
class Situation:
    """All that an agent may see. The task's answer and hidden data are not in it."""

    description: str
    tools: Mapping[str, ToolSpec]
    episode: Episode
    ask: Ask
    max_steps: int | None = None
    chat: Chat = field(default_factory=list)
    """The task's input as messages, if it was given so."""
    cache: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)
    """For the episode's agent, to keep what it could also work out again from the steps."""
    oversight: Oversight = field(default_factory=Oversight, compare=False, repr=False)


class Agent(Protocol):
    """Keeps no state of its own, so one agent serves many episodes at once."""

    @property
    def key(self) -> str:
        """Equal for two agents exactly when they behave the same. Stored episodes are found by it."""

    async def decide(self, situation: Situation) -> Step: ...
