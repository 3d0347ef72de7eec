"""The exchange with the model: its draft, the faults found, and its repairs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from pgraph.agents.strict import StrictPolicy
from pgraph.commands.imports import faults
from pgraph.commands.imports.brief import Brief
from pgraph.commands.imports.sample import Sample
from pgraph.core.episode import Episode
from pgraph.core.model import Message, Reply, Request
from pgraph.documents.schema import problems
from pgraph.errors import InputError, Stopped
from pgraph.evolution.parts import UnreadableReply
from pgraph.evolution.refiners.llm.replies import proposals_in
from pgraph.formats.written.outline import BARE_END, BARE_START
from pgraph.graph.checks import MAX_ERRORS
from pgraph.graph.readability import unreadable
from pgraph.graph.schema import END, START, Edge, Graph, Handler, Node, Parameter, Precondition, Procedure, Term
from pgraph.models.text.external import AwaitingReply

_MOST_WARNINGS = 60


class _Proposal(BaseModel):
    description: str | None = ""
    parameters: dict[str, Parameter] | None = None
    terms: dict[str, Term] | None = None
    procedures: dict[str, Procedure] | None = None
    handlers: list[Handler] | None = None
    nodes: list[Node]
    edges: list[Edge]
    preconditions: list[Precondition] | None = None

    def graph(self) -> Graph:
        procedures = {name: dict(each) | {"nodes": _with_ends(each)} for name, each in (self.procedures or {}).items()}
        return Graph.model_validate(dict(self) | {"nodes": _with_ends(self), "procedures": procedures})


def _with_ends(routine: _Proposal | Procedure) -> list[Node]:
    """`Start` and `End` are supplied where edges use them and the reply left them out."""
    missing = {end for edge in routine.edges for end in (edge.source, edge.target)} - {n.id for n in routine.nodes}
    return [*[BARE_START] * (START in missing), *routine.nodes, *[BARE_END] * (END in missing)]


class ReadReply(NamedTuple):
    """What came of one reply."""

    graph: Graph | None
    """None unless it is usable."""
    faults: list[str]
    trial: Sequence[Episode] = ()
    style: Sequence[str] = ()
    """Where it has code with no meaning."""

    @property
    def badness(self) -> tuple[int, int, int]:
        return sum(episode.status != "done" for episode in self.trial), len(self.faults), len(self.style)


@dataclass(frozen=True)
class ProseReader:
    ask: Callable[[Request], Awaitable[Reply]]
    as_first_worded: Callable[[str, Sequence[str]], str]
    """A request, given the replies before it. Tools' results may vary, and a reply fits only what was asked."""
    brief: Brief
    sample: Sample | None
    repairs: int
    constrained: bool = False

    async def read(self) -> list[ReadReply]:
        """One for each reply. The last has no fault, unless the repairs or the budget ran out."""
        messages: list[Message] = [{"role": "user", "content": self.as_first_worded(self.brief.request(), [])}]
        schema = _Proposal.model_json_schema() if self.constrained else None
        readings: list[ReadReply] = []
        replies: list[str] = []
        for _ in range(1 + self.repairs):
            try:
                reply = await self.ask(Request(messages, schema=schema))
            except (Stopped, InputError) as stop:  # such as a spent budget, or a recording that has run out
                if isinstance(stop, AwaitingReply) or not any(each.graph for each in readings):
                    raise
                return [each._replace(faults=[*each.faults, f"The repair was cut short. {stop}"]) for each in readings]
            if reply.ending == "overflow" and not readings:
                raise InputError("The procedure does not fit the model's window. Split it, or use a larger model.")
            if reply.ending == "overflow":
                break
            readings.append(reading := await self._checked(reply))
            if not (reading.faults or reading.style):
                break
            replies.append(said := reply.text or "(empty)")
            found = [*reading.faults[:MAX_ERRORS], *reading.style[:_MOST_WARNINGS]]
            repair = self.as_first_worded(self.brief.repair(found, reading.trial), replies)
            messages = [*messages, {"role": "assistant", "content": said}, {"role": "user", "content": repair}]
        return readings

    async def _checked(self, reply: Reply) -> ReadReply:
        if reply.ending != "cut_off" and "nodes" not in reply.text:
            return ReadReply(None, ["The reply holds no JSON object with `nodes` and `edges`."])
        try:
            graph = _Proposal.model_validate(proposals_in(reply)[0]).graph()
        except UnreadableReply as error:
            return ReadReply(None, [str(error)])
        except ValidationError as error:
            return ReadReply(None, [message for _, message in problems(error)])
        if errors := faults.errors(graph, self.brief):
            return ReadReply(None, errors)
        trial = []
        if self.sample and self.sample.can_run:
            trial = await self.sample.episodes(StrictPolicy(graph), self.brief.max_steps or self.sample.env.max_steps)
        return ReadReply(
            graph, faults.doubts(graph, self.brief, trial), trial, [each.message for each in unreadable(graph)]
        )


def best_of(readings: Sequence[ReadReply]) -> ReadReply:
    """A faultless one, or else the usable one that ran best. With none usable, the last."""
    usable = [each for each in reversed(readings) if each.graph]
    return min(usable, key=lambda each: (bool(each.faults), each.badness), default=readings[-1])
