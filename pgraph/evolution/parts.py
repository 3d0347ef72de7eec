"""The parts of the optimizer that a user can replace, and what they are given."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pgraph.core.episode import Episode
from pgraph.core.model import Reply, Request
from pgraph.core.plugins import PartError, call_part
from pgraph.core.task import Task
from pgraph.core.tools.tool import ToolSpec
from pgraph.errors import InputError, PgraphError
from pgraph.evolution.history import Round
from pgraph.evolution.search import Candidate, Search
from pgraph.graph.edits import Edits
from pgraph.graph.schema import Graph

Proposal = Edits | Sequence[Edits]
"""One set of edits, or several alternatives to race on training tasks."""


class UnreadableReply(Exception):
    """The refiner has no edits to give. The message says why, and the round is recorded as invalid."""


def _no_objection(edits: Edits) -> None:
    return None


async def no_refiner_model(request: Request, number: int = 0) -> Reply:
    raise InputError("The refiner asked a model, and there is none. Name one with --refiner-model.")


@dataclass
class RefinerModel:
    """Counts its replies, stored ones too, so that a resumed run meets the cap where the first start did."""

    complete: Callable[[Request, int], Awaitable[Reply]] = no_refiner_model
    """Takes the round's number too."""
    most_replies: int | None = None
    replies: int = 0

    @property
    def has_replies(self) -> bool:
        return self.most_replies is None or self.replies < self.most_replies

    async def ask(self, request: Request, number: int) -> Reply:
        if not self.has_replies:
            raise UnreadableReply(f"The refiner has given its {self.most_replies} replies.")
        self.replies += 1  # before the wait, so that requests made at once cannot pass the cap
        try:
            reply = await self.complete(request, number)
        except PgraphError:
            self.replies -= 1
            raise
        self.replies -= reply.ending == "overflow"
        return reply


@dataclass(frozen=True)
class Evidence:
    """What a refiner learns from. It holds training data only."""

    number: int
    """The round, counted from 1."""
    graph: Graph
    """The graph to edit: the retained one, or in a revision the refiner's own draft."""
    tasks: Sequence[Task]
    episodes: Sequence[Episode]
    """That graph's, one for each task."""
    memory: Sequence[Round] = ()
    """The earlier rounds whose edits were not kept."""
    revision: int = 0
    """How many proposals the refiner has made in this round already."""
    note: str = ""
    """In a revision, how the drafts have done so far, in sentences."""
    drafts: int = 1
    """How many alternatives are worth racing. It is above 1 only where episodes make no model call."""
    description: str = ""
    """What the agent is for."""
    tools: Sequence[ToolSpec] = ()
    objection: Callable[[Edits], str | None] = _no_objection
    """Why these edits to `graph` would be refused without a run, or None. Asking changes nothing."""
    ask: Callable[[Request], Awaitable[Reply]] = no_refiner_model
    """Asks the refiner model, within the budget. A resumed run gets the stored reply.

    Raises `UnreadableReply` once `max_refiner_calls` replies have been given.
    """


class Refiner(ABC):
    """Proposes edits to a graph from its runs on training tasks.

    ```python
    class Cautious(pgraph.Refiner):
        def propose(self, evidence):
            edge = pgraph.Edge(source="Start", target="End", pitfalls="Check your answer.")
            return pgraph.Edits(delete_edges=[edge], add_edges=[edge])
    ```
    """

    @abstractmethod
    def propose(self, evidence: Evidence) -> Proposal | Awaitable[Proposal]:
        """Edits to `evidence.graph`, or a list of alternatives. It may be async."""


class Judgement(NamedTuple):
    accepted: bool
    reason: str
    """The refiner reads it later, so it must not speak of a single validation task."""


class Gate(ABC):
    """Decides whether a candidate joins the pool of accepted graphs.

    ```python
    class Demanding(pgraph.Gate):
        def judge(self, candidate, search):
            return candidate.score >= search.parent.score + 0.05
    ```
    """

    @abstractmethod
    def judge(self, candidate: Candidate, search: Search) -> bool | Judgement | Awaitable[bool | Judgement]:
        """Whether to accept a candidate that was made from `search.parent`. It may be async."""

    def select(self, search: Search) -> Candidate | Awaitable[Candidate]:
        """The candidate of `search.pool` that the next round edits. It may be async."""
        return search.retained

    def measure(self, candidate: Candidate, search: Search) -> Awaitable[None] | None:
        """Runs the starting graph, and each candidate before it is judged. Yours may spend less, and be async."""
        return search.validate(candidate)


async def alternatives_of(refiner: Refiner, evidence: Evidence) -> list[Edits]:
    """What the refiner proposes, as a list that is never empty."""
    proposal = await call_part(refiner, "propose", evidence, but=UnreadableReply)
    alternatives = list(proposal) if isinstance(proposal, list | tuple) else [proposal]
    if wrong := [type(each).__name__ for each in alternatives if not isinstance(each, Edits)]:
        message = f"{type(refiner).__name__}.propose must return pgraph.Edits or a list of them, and gave a {wrong[0]}."
        if any(isinstance(each, Graph) for each in alternatives):
            message += " Return pgraph.Edits.between(evidence.graph, your_graph)."
        raise PartError(message, "refiner")
    return alternatives or [Edits()]
