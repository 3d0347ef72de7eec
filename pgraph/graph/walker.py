"""The one walker: where an episode stands in a graph, and what may come next."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from pgraph.graph.actions import by_parameter
from pgraph.graph.expressions import AbsentFact, Facts, expression

if TYPE_CHECKING:
    from pgraph.graph.schema import Edge, Graph, Node

BUILT_IN = ("task", "result", "calls")
MAX_PASSES = 1000
"""Edges between two calls, beyond one for each edge of the graph."""


class Fault(ValueError):
    """An expression failed. The message names its node, its place and the cause."""


class DeadEnd(Exception):
    """No way leads on from a node."""


class Branch(NamedTuple):
    """An edge that is open."""

    number: int
    edge: Edge
    certain: bool
    """If not, it rests on prose or on a fact that is not known, and only a model can take it."""
    fault: str = ""


class Arguments(NamedTuple):
    known: dict[str, Any]
    missing: dict[str, str]
    """The parameters that still need a value, each with the fact that would have given it."""


@dataclass(slots=True)
class Position:
    """A node, and all that is known there. Moving on gives a new position, so a way can be tried and given up."""

    graph: Graph
    node: Node
    facts: dict[str, Any]
    """The task's, the tools' and the graph's own. Positions share it until a node sets one."""
    built_in: dict[str, Any] = field(default_factory=dict)
    due: bool = False
    """The node's tool is still to be called."""
    failure: Facts | None = None
    """Why the node's tool failed: `kind`, `message` and `retryable`."""
    trail: tuple[int, ...] = ()
    """The edges since the last call, as indices into the graph's. The next three also begin there."""
    computed: dict[str, Any] = field(default_factory=dict)
    faults: tuple[str, ...] = ()
    certain: bool = True
    idle: int = 0
    """How many edges have been taken since a fact was set."""

    @property
    def scope(self) -> Facts:
        """What an expression can read."""
        return ChainMap(self.facts, self.built_in)

    @property
    def is_end(self) -> bool:
        return self.node.id in self.graph.ends and not self.due and self.failure is None

    @property
    def wanted(self) -> dict[str, str]:
        """The facts that the node asks a person for and that are not known, each with its question."""
        return {name: str(question) for name, question in self.node.ask.items() if name not in self.facts}

    def answered(self, name: str, value: Any) -> Position:
        self.facts, self.idle = {**self.facts, name: value}, 0
        return self.reached()

    def moves_on(self, failed: bool) -> bool:
        """Whether a call at this node moves the episode here. A failed one does only if there are error edges."""
        return not failed or any(edge.on_error for _, edge in self.graph.exits(self.node.id))

    def branches(self) -> Iterator[Branch]:
        """The open edges, by priority. The first true `when` outranks the edges after it."""
        failed = self.failure is not None
        scope = ChainMap(_error_facts(self.failure), self.facts, self.built_in) if self.failure else self.scope
        winner = None
        for number, edge in self.graph.exits(self.node.id):
            if edge.on_error != failed or self.graph.is_placeholder(edge):
                continue
            if winner:
                # Prose beside a `when` may be what tells it from another edge, so a model gets to compare them.
                if edge.when == winner.when or (winner.condition and edge.condition and not edge.when):
                    yield Branch(number, edge, bool(edge.when))
            elif not edge.when:
                yield Branch(number, edge, not edge.condition)
            else:
                try:
                    holds = expression(edge.when).holds(scope)
                except ValueError as error:
                    yield Branch(number, edge, False, self.fault(f"the `when` of the edge to {edge.target!r}", error))
                    continue
                if holds is not False:
                    winner = edge if holds else None
                    yield Branch(number, edge, bool(holds))

    def choices(self, judged: bool) -> list[Branch]:
        """Where the graph binds: the first certain edge or, if a model will judge, all that it may choose from."""
        found: list[Branch] = []
        unknown: list[Branch] = []
        for branch in self.branches():
            if branch.fault:
                raise Fault(branch.fault)
            if judged:
                (found if branch.certain or branch.edge.condition else unknown).append(branch)
            elif branch.certain:
                return [branch]
        if found or unknown or self.failure is not None:
            return found or unknown
        exits = self.graph.exits(self.node.id)
        return [Branch(number, edge, True) for number, edge in exits if self.graph.is_placeholder(edge)][:1]

    def take(self, branch: Branch) -> Position:
        """Raises DeadEnd if the way goes round and round."""
        if self.idle and branch.number in self.trail[-self.idle :]:
            raise DeadEnd("the graph loops without calling a tool, so nothing could ever change.")
        if len(self.trail) >= MAX_PASSES + len(self.graph.edges):
            raise DeadEnd(f"the graph has taken {len(self.trail)} edges without calling a tool.")
        target = self.graph.by_id[branch.edge.target]
        ahead = Position(
            self.graph,
            target,
            self.facts,
            self.built_in,
            due=bool(target.tool),
            trail=(*self.trail, branch.number),
            computed=self.computed,
            faults=(*self.faults, branch.fault) if branch.fault else self.faults,
            certain=self.certain and branch.certain,
            idle=self.idle + 1,
        )
        return ahead.reached()

    def reached(self) -> Position:
        """A node's `set` waits for its tool, and for the answers to its questions."""
        return self if self.due or (self.node.ask and self.wanted) else self.arrived()

    def arrived(self) -> Position:
        """Computes the node's facts. One that fails is forgotten, since its old value would pass for the new."""
        if self.node.set:
            self.facts, self.computed, self.idle = dict(self.facts), dict(self.computed), 0
            scope = self.scope
            for name, text in self.node.set.items():
                try:
                    self.facts[name] = self.computed[name] = expression(text).value(scope)
                except (ValueError, AbsentFact) as error:
                    self.facts.pop(name, None)
                    self.faults += (self.fault(f"`set` of {name!r}", error),)
        return self

    def arguments(self, parameters: Mapping[str, Any]) -> Arguments:
        """For the node's tool, given its parameters as a JSON Schema. Raises Fault, or ValueError for a misfit.

        An action with no parentheses takes facts by its parameters' names.
        """
        names = parameters.get("properties", {})
        known, missing = {}, {}
        if "(" not in self.node.action:
            known = {name: self.facts[name] for name in names if name in self.facts}
        else:
            scope = self.scope
            for name, source in by_parameter(self.node.action, list(names)).items():
                try:
                    known[name] = source.value(scope)
                except AbsentFact as absent:
                    missing[name] = str(absent)
                except ValueError as error:
                    raise Fault(self.fault(f"the argument {name!r}", error)) from None
        for name in parameters.get("required", ()):
            if name not in known:
                missing.setdefault(name, name)
        return Arguments(known, missing)

    def refusal(self, tool: str, arguments: Facts) -> tuple[str, list[str]]:
        """Why the graph's preconditions refuse a call, or "", and the faults of those that could not be judged."""
        reasons, faults = [], []
        for rule in self.graph.preconditions:
            if rule.tool != tool:
                continue
            try:
                holds = expression(rule.when).holds(ChainMap({"arguments": arguments}, self.facts, self.built_in))
            except ValueError as error:
                holds = False
                faults.append(f"In a precondition of {tool!r}: {error}")
            if not holds:
                reasons.append(rule.reason or f"It needs `{rule.when}` to be true.")
        return " ".join(reasons), faults

    def meets_postcondition(self) -> bool:
        """Raises Fault."""
        try:
            return not self.node.postcondition or bool(expression(self.node.postcondition).holds(self.scope))
        except ValueError as error:
            raise Fault(self.fault("its postcondition", error)) from None

    def fault(self, place: str, error: Exception) -> str:
        cause = f"there is no fact {str(error)!r}." if isinstance(error, AbsentFact) else error
        return f"At {self.node.id!r}, in {place}: {cause}"


def _error_facts(failure: Facts) -> dict[str, Any]:
    return {"error": failure["message"], **{f"error.{key}": value for key, value in failure.items()}}


class Call(NamedTuple):
    """A call that was made, and what came of it."""

    tool: str
    arguments: Facts
    observation: str
    facts: Facts
    failure: Facts | None = None


def beginning(graph: Graph, task: str, given: Facts) -> Position:
    start = graph.by_id[graph.start]
    position = Position(graph, start, dict(given), {"task": task, "result": "", "calls": []}, due=bool(start.tool))
    return position.reached()


def after(call: Call, here: Position, at: Position | None) -> Position:
    """Where a call leaves an episode that stood `here`. `at` is the call's node, with its tool due, if it has one.

    A call with no node, or one that fails with no error edge, leaves the episode where it was.
    The result takes over the facts of the given positions, so they cannot be used again.
    """
    failed = call.failure is not None
    entry = {"tool": call.tool, "arguments": dict(call.arguments), "result": call.observation, "failed": failed}
    built_in = {**here.built_in, "result": call.observation, "calls": [*here.built_in.get("calls", ()), entry]}
    if at is None or not at.moves_on(failed):
        here.facts.update(call.facts)
        return Position(here.graph, here.node, here.facts, built_in, here.due, here.failure)
    at.facts.update(call.facts)
    moved = Position(at.graph, at.node, at.facts, built_in, failure=call.failure)
    return moved if failed else moved.arrived()
