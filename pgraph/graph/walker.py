"""The one walker: where an episode stands in a graph, and what may come next."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from pgraph.graph.actions import by_parameter, inputs_given, parse_action
from pgraph.graph.branches import NO_NUMBER, Branch, Candidate, Fault, binding_choices, fault, open_branches
from pgraph.graph.expressions import ALWAYS, AbsentFact, Facts, Scope, expression
from pgraph.graph.ledger import FactLedger
from pgraph.graph.past import Frame, Past, PastCall
from pgraph.graph.schema import Edge, Graph, Handler, Node, Routine
from pgraph.secrecy import MASK, unmask

BUILT_IN = ("task", "result", "calls")
MAX_PASSES = 1000
"""Edges between two calls, beyond one for each edge of the graph."""
MAX_NESTING = 20
"""Of procedures in procedures, and of terms in terms."""


class DeadEnd(Exception):
    """No way leads on from a node."""


class Arguments(NamedTuple):
    known: dict[str, Any]
    missing: dict[str, str]
    """The parameters that still need a value, each with the fact that would have given it."""


@dataclass(slots=True)
class Position:
    """A node, and all that is known there. Moving on gives a new position, so a way can be tried and given up."""

    graph: Graph
    node: Node
    ledger: FactLedger
    """The facts of the procedure that the node is in. Positions share it until one changes."""
    past: Past = field(default_factory=Past)
    caller: Frame | None = None
    pending: Literal["call", "run", "handlers", ""] = ""
    """What must happen at the node before its `set`."""
    wanted: tuple[str, ...] = ()
    """The facts that a person is still to be asked for, before anything else."""
    failure: Facts | None = None
    """Why the node's call failed: `kind`, `message` and `retryable`."""
    guessed: bool = False
    """The episode has gone on past a `when` that could not be judged, or a question that nobody answered."""
    doubt: str = ""
    """The fault of the first such `when`."""
    way: tuple[tuple[int, tuple[str, ...]], ...] = ()
    """The edges since the last call, each with the nodes that waited then. All that follows also begins there."""
    computed: dict[str, Any] = field(default_factory=dict)
    faults: tuple[str, ...] = ()
    certain: bool = True
    idle: int = 0
    """How many edges have been taken since a fact was set."""
    strayed: bool = False
    """No way led here."""

    @classmethod
    def on(cls, graph: Graph, node: Node, facts: Facts) -> Position:
        """With these facts alone, and no past."""
        return cls(graph, node, FactLedger.of(facts), Past(facts, FactLedger.of(facts), stand_ins=facts))

    @property
    def facts(self) -> dict[str, Any]:
        return self.ledger.facts

    @property
    def scope(self) -> Scope:
        """What an expression can read."""
        return self._scope(self.facts)

    @property
    def trail(self) -> tuple[int, ...]:
        """The numbers of the edges since the last call."""
        return tuple(number for number, _ in self.way)

    @property
    def routine(self) -> Routine:
        return self.graph.routines[self.node.routine]

    @property
    def frames(self) -> Iterator[Frame]:
        """The nodes that wait, innermost first."""
        frame = self.caller
        while frame:
            yield frame
            frame = frame.caller

    @property
    def due(self) -> bool:
        """The node's tool is still to be called."""
        return self.pending == "call"

    @property
    def is_done(self) -> bool:
        """The node has done its work, and computed its facts."""
        return not (self.pending or self.wanted) and self.failure is None

    @property
    def is_end(self) -> bool:
        return self.node.id in self.graph.ends and self.is_done

    # What may come next

    def branches(self, verdicts: Mapping[str, bool] | None = None) -> list[Branch]:
        """The open ways on, by priority."""
        return open_branches(self._candidates(), verdicts or {})

    def choices(self, judge: Callable[[Branch], bool], has_model: bool) -> list[Branch]:
        """Where the graph binds. `judge` settles what neither code nor a model can. Raises Fault."""
        found = binding_choices(self.branches, judge, has_model and not self.pending)
        if found or self.failure is not None:
            return found
        exits = self.graph.exits(self.node.id)
        return [Branch(number, edge) for number, edge in exits if self.graph.is_placeholder(edge)][:1]

    def _candidates(self) -> Iterator[Candidate]:
        node, failed = self.node, self.failure is not None
        if self.pending == "run":
            yield _passage(node.id, self.graph.routines[node.procedure or ""].start), {}
        elif self.pending == "handlers":
            for handler, scope in self._handlers():
                target = self.graph.routines[handler.procedure].start if handler.procedure else node.id
                yield _passage(node.id, target, handler.when or ALWAYS)._replace(handler=handler), scope
            yield _passage(node.id, node.id), {}
        elif self.caller and not failed and node.id in self.routine.ends:
            yield _passage(node.id, self.caller.node.id), {}
        else:
            scope = self._scope(_error_facts(self.failure), self.facts)
            for number, edge in self.graph.exits(node.id):
                if edge.on_error == failed and not self.graph.is_placeholder(edge):
                    yield Branch(number, edge), scope
            if self.caller and failed and any(self._has_error_edge(frame.node) for frame in self.frames):
                yield _passage(node.id, self.caller.node.id), {}

    def _handlers(self) -> Iterator[tuple[Handler, Scope]]:
        """Its procedure's, and then its callers'. An error edge, or a handler at work, ends the list."""
        failed, past = self.failure is not None, self.past
        waiting = [(frame.node, frame.ledger, frame.handler) for frame in self.frames]
        for node, ledger, at_work in [(self.node, self.ledger, None), *waiting]:
            if at_work or (failed and self._has_error_edge(node)):
                return
            newest = past.latest.facts if past.latest and node is not self.node else {}
            for handler in self.graph.routines[node.routine].handlers:
                if handler.on_error == failed:
                    yield handler, self._scope(_error_facts(self.failure), newest, ledger.facts)

    def _has_error_edge(self, node: Node) -> bool:
        return any(edge.on_error for edge in self.graph.edges_from(node.id))

    def _scope(self, *facts: Facts) -> Scope:
        searched_only = [name for name in self.past.contested if not any(name in each for each in facts)]
        return Scope(self.graph.definitions, *facts, self.past.built_in, searched_only=searched_only)

    # Moving

    def has_taken(self, branch: Branch) -> bool:
        """Since the last call, and for the same callers."""
        return self._mark(branch) in self.way

    def _mark(self, branch: Branch) -> tuple[int, tuple[str, ...]]:
        return branch.number, self.caller.path if self.caller else ()

    def take(self, branch: Branch) -> Position:
        """Raises DeadEnd if the way goes round and round."""
        ahead = self._copy()
        ahead.certain = self.certain and branch.certain
        if branch.faults:
            ahead.faults, ahead.guessed = tuple(dict.fromkeys((*self.faults, *branch.faults))), True
            ahead.doubt = self.doubt or branch.faults[0]
        if branch.number == NO_NUMBER:
            return ahead._pass(branch.handler)
        if self.idle and self._mark(branch) in self.way[-self.idle :]:
            raise DeadEnd("the graph loops without calling a tool, so nothing could ever change.")
        if len(self.way) >= MAX_PASSES + len(self.graph.all_edges):
            raise DeadEnd(f"the graph has taken {len(self.way)} edges without calling a tool.")
        ahead.way, ahead.idle = (*self.way, self._mark(branch)), self.idle + 1
        return ahead._reach(self.graph.by_id[branch.edge.target])

    def answered(self, name: str, *value: Any) -> Position:
        """With a person's answer to one of the node's questions or, if there is no value, with none."""
        ahead = self._copy()
        ahead.ledger, ahead.wanted = self.ledger.copy(), tuple(each for each in self.wanted if each != name)
        ahead.ledger.answers |= {name}
        ahead.ledger.forget(name)
        for each in value:
            ahead.ledger.keep(name, each)
        ahead.idle, ahead.certain, ahead.guessed = 0, self.certain and bool(value), self.guessed or not value
        return ahead._arrive() if ahead.is_done else ahead

    def unasked(self) -> Position:
        """Where nobody is asked, the task's own facts stand in, and any other answer is not known."""
        here, stand_ins = self, self.past.stand_ins
        for name in self.wanted:
            here = here.answered(name, stand_ins[name]) if name in stand_ins else here.answered(name)
        return here

    def at(self, node: Node) -> Position | None:
        """At a node that no edge led to, with its work to do. None if its procedure's caller would be a guess."""
        places = list(islice(self.places(node), 2))
        return places[0] if len(places) == 1 else None

    def places(self, node: Node) -> Iterator[Position]:
        """At a node that no edge led to, once for each chain of callers that it may have."""
        here = replace(self, pending=_work(node), wanted=(), failure=None)
        if self.pending == "handlers" and (doubts := self.branches()[0].faults):
            here.guessed, here.doubt = True, self.doubt or doubts[0]
        for frame in self.frames:
            if here.node.routine != node.routine:
                here.node, here.ledger, here.caller = frame.node, frame.ledger, frame.caller
        if here.node.routine == node.routine:
            yield replace(here, node=node, pending=_work(node), strayed=True)
            return
        for runner in self.graph.runners[node.routine]:
            for outside in self.places(runner):
                yield replace(outside._pass(None).unasked(), node=node, pending=_work(node), strayed=True)

    def done(self) -> Position:
        """As if the node's call had worked."""
        return self._copy()._arrive()

    def _copy(self) -> Position:
        """As `replace` does, in a fraction of its time."""
        return Position(*_FIELDS(self))

    # These change a position that nobody else has seen yet.

    def _reach(self, node: Node) -> Position:
        self.node, self.pending, self.wanted, self.failure = node, _work(node), tuple(node.ask), None
        return self._arrive() if self.is_done else self

    def _arrive(self) -> Position:
        self.pending = ""
        if self.node.set:
            self._own_facts()
            scope = self.scope
            for name, text in self.node.set.items():
                self._compute(name, f"`set` of {name!r}", expression(text).value, scope)
        return self

    def _own_facts(self) -> None:
        self.ledger, self.computed, self.idle = self.ledger.copy(), dict(self.computed), 0

    def _compute(
        self, name: str, place: str, value: Callable[[Facts], Any], scope: Facts, at: Node | None = None
    ) -> None:
        """A fact that fails is forgotten, since its old value would pass for the new."""
        try:
            self.ledger.keep(name, found := value(scope))
        except (ValueError, AbsentFact) as error:
            self.ledger.forget(name)
            self.faults += (fault((at or self.node).id, place, error),)
        else:
            self.computed[f"{self.node.routine}/{name}" if self.node.routine else name] = found

    def _pass(self, handler: Handler | None) -> Position:
        """Takes a way that is no edge."""
        if self.pending == "run":
            return self._enter(self.node.run, self.scope, None)
        if handler and handler.run:
            return self._enter(handler.run, next(scope for each, scope in self._handlers() if each is handler), handler)
        if self.pending:
            self.pending, self.failure = "", None if handler else self.failure
            return self if self.failure is not None else self._arrive()
        assert self.caller
        return self._leave(self.caller)

    def _enter(self, run: str, scope: Facts, handler: Handler | None) -> Position:
        procedure, runner = self.graph.routines[parse_action(run).tool], self.node
        path = (*(self.caller.path if self.caller else ()), runner.id)
        if len(path) > MAX_NESTING * 2:  # handlers can double the depth that a check allows
            raise DeadEnd("procedures are nested too deeply.")
        self.caller = Frame(runner, self.ledger, self.caller, path, handler, len(self.past.calls))
        self.node, self.ledger = self.graph.by_id[procedure.start], self.past.fresh_ledger()
        self.computed, outside = dict(self.computed), self.caller.ledger
        self._hear(outside)
        for name, source in inputs_given(run, procedure.inputs).items():
            self._compute(name, f"the input {name!r} of {procedure.name}", source.value, scope, runner)
            if source.text in outside.answers:
                self.ledger.answers |= {name}
        return self._reach(self.node)

    def _hear(self, other: FactLedger, inputs: Collection[str] = ()) -> None:
        """A person's answer replaces the task's fact of that name in every procedure, or a "no" could read as yes."""
        for name in (other.answers & self.past.given.keys()) - set(inputs):
            self.ledger.answers |= {name}
            self.ledger.forget(name)
            if name in other.facts:
                self.ledger.keep(name, other.facts[name])

    def _leave(self, frame: Frame) -> Position:
        """A failure inside is a failure of the node that waits."""
        procedure, inside, latest = self.routine, self.ledger, self.past.latest
        self.node, self.ledger, self.caller = frame.node, frame.ledger, frame.caller
        if procedure.outputs or frame.handler or inside.answers:
            self._own_facts()
            self._hear(inside, procedure.inputs)
        if frame.handler and latest and len(self.past.calls) > frame.calls_before:
            self.ledger.record(latest.tool, latest.facts)
        for name in procedure.outputs:
            if self.failure is None:
                self._compute(name, f"the output {name!r} of {procedure.name}", expression(name).value, inside.facts)
                self.ledger.answers |= inside.answers & {name}
            else:
                self.ledger.forget(name)
        return self._arrive() if self.failure is None else self

    # The node's call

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
                holds = expression(rule.when).holds(self._scope({"arguments": arguments}, self._overall_facts()))
            except ValueError as error:
                holds = False
                faults.append(f"In a precondition of {tool!r}: {error}")
            if not holds:
                reasons.append(self.graph.fill(rule.reason) or f"It needs `{rule.when}` to be true.")
        return " ".join(reasons), faults

    def _overall_facts(self) -> Facts:
        """The main graph's own, what tools returned in whichever procedure, and what a person answered in this one."""
        if not self.graph.procedures:
            return self.facts
        main = [self.ledger, *(frame.ledger for frame in self.frames)][-1]
        own = self.graph.routines[""].own_facts.union(main.facts.keys() - main.givers.keys() - self.past.given.keys())
        own |= {name for node in self.graph.all_nodes for name in node.ask}
        returned = {name: value for name, value in self.past.ledger.facts.items() if name not in own}
        answers = {name: self.facts[name] for name in self.ledger.answers if name in self.facts}
        return returned | {name: main.facts[name] for name in own if name in main.facts} | answers

    def meets_postcondition(self) -> bool:
        """Raises Fault."""
        try:
            return not self.node.postcondition or bool(expression(self.node.postcondition).holds(self.scope))
        except ValueError as error:
            raise Fault(self.fault("its postcondition", error)) from None

    def fault(self, place: str, error: Exception) -> str:
        return fault(self.node.id, place, error)

    def after(self, call: PastCall, at: Position | None) -> Position:
        """Where a call leaves an episode that stood here. `at` is the call's node, with its tool due, if it has one.

        A call with no node, or one that fails where the graph does not say what then, leaves the episode where it was.
        """
        self.past.add(call)
        if at:
            moved = at._knowing(call)
            moved.pending, moved.failure = "handlers", call.failure
            if any(moved._handlers()) and moved.branches()[0].handler:
                return moved
            moved.pending = ""
            if call.failure is None:
                return moved._arrive()
            if any(map(self._has_error_edge, (moved.node, *(frame.node for frame in moved.frames)))):
                return moved
        return self._knowing(call)

    def _knowing(self, call: PastCall) -> Position:
        (ledger := self.ledger.copy()).record(call.tool, call.facts)
        caller = self.caller and self.caller.without(call.tool)
        state = (self.pending, self.wanted, self.failure, self.guessed, self.doubt)
        return Position(self.graph, self.node, ledger, self.past, caller, *state)


_FIELDS = attrgetter(*(each.name for each in fields(Position)))


def beginning(
    graph: Graph, task: str, given: FactLedger, stand_ins: Facts, declared: Mapping[str, Collection[str]]
) -> Position:
    """`declared` is as in Past."""
    past = Past(dict(given.facts), given.copy(), declared=declared, stand_ins=stand_ins)
    past.built_in = {"task": task, "result": "", "calls": past.calls}
    for observer, facts in given.by_tool.items():
        past.give_up_names(observer, facts)
    start = graph.by_id[graph.start]
    return Position(graph, start, given, past)._reach(start)


def _work(node: Node) -> Literal["call", "run", ""]:
    return "call" if node.tool else "run" if node.run else ""


@lru_cache(maxsize=4096)
def _passage(source: str, target: str, when: str = "") -> Branch:
    return Branch(NO_NUMBER, Edge.model_construct(source=source, target=target, when=when))


def _error_facts(failure: Facts | None) -> dict[str, Any]:
    if failure is None:
        return {}
    facts = {f"error.{key}": value for key, value in failure.items() if key != "message"}
    message = unmask(failure["message"])
    # Without a secret that it held, the message is not known.
    return facts if MASK.search(message) else {"error": message, "error.message": message, **facts}
