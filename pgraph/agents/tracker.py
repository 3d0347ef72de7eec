"""Following an episode's steps through a graph."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from pgraph.agents.answers import stand_ins
from pgraph.agents.binding import as_received, bind
from pgraph.core.episode import Episode, Situation, Step
from pgraph.core.tools.commands import command_in, verb_node, verb_of
from pgraph.core.tools.known_facts import built_in_fields
from pgraph.core.tools.tool import FINISH, RESPOND, ToolSpec
from pgraph.graph.actions import parse_action
from pgraph.graph.expressions import AbsentFact, Expression, expression
from pgraph.graph.ledger import FactLedger
from pgraph.graph.neighbourhood import Route, decided, handler_doubt, retraced, routes_from, ruled_out
from pgraph.graph.past import PastCall
from pgraph.graph.places import reads
from pgraph.graph.schema import Graph, Node
from pgraph.graph.walker import Position, beginning
from pgraph.secrecy import unmask

PRECONDITION = "precondition"
"""The kind of failure of a call that the graph refused."""
UNKNOWN: Any = object()
_MOST_CALLERS = 20


class Tracker:
    """All that it knows follows from the steps, so a guide that has only the messages agrees with a live run."""

    def __init__(
        self, graph: Graph, episode: Episode, tools: Mapping[str, ToolSpec] | None = None, has_person: bool = False
    ) -> None:
        """Where a person can be asked, no input answers for them."""
        given = FactLedger.of(episode.given, episode.observed)
        for name in given.facts.keys() & {f"{observer}_error" for observer in episode.observed}:
            given.facts[name] = unmask(value) if isinstance(value := given.facts[name], str) else value
        declared = {name: fields for name, tool in (tools or {}).items() if (fields := built_in_fields(tool))}
        self.position = beginning(
            graph, episode.input, given, {} if has_person else stand_ins(graph, episode), declared
        )
        self.node: str | None = None
        """The node of the latest call that had one."""
        self.missed = False
        """The latest call matched no node."""
        self.is_stuck = False
        """A call has failed since the episode last moved, and no error edge says what to do."""
        self.done_before_straying: set[str] = set()
        """The tools that had worked when a call last left the open steps. The way from there may lead to them again."""
        self._worked: set[str] = set()
        self._strayed = False
        self._led_to: set[str] = set()
        self._left_at: Node | None = None
        """Where the episode stood when it jumped to a node that no way has led to, unless it has come back."""
        self._expected: Position | None = None
        self._seen = 0

    @classmethod
    def of(cls, graph: Graph, situation: Situation) -> "Tracker":
        """The episode's tracker, brought up to date."""
        key, steps = (cls, graph.digest), situation.episode.steps
        tracker: Tracker | None = situation.cache.get(key)
        if tracker is None or tracker._seen > len(steps):
            tracker = situation.cache[key] = cls(
                graph, situation.episode, situation.tools, situation.oversight.has_person
            )
        for step in steps[tracker._seen :]:
            tracker.follow(step)
        return tracker

    @cached_property
    def routes(self) -> list[Route]:
        return routes_from(self.position)

    def expect(self, position: Position | None) -> None:
        """Say where the next call is made, when that was chosen and need not be inferred."""
        self._expected = position

    def follow(self, step: Step) -> None:
        expected, self._expected, self._seen, self.missed = self._expected, None, self._seen + 1, False
        if not step.tool or not step.is_call:
            self.position = replace(self.position, computed={}, faults=())
        else:
            at = expected if expected and expected.node.tool == step.tool else self.locate(step)
            self._move(_call(step.tool, step), at)
        self.__dict__.pop("routes", None)

    def _move(self, call: PastCall, at: Position | None) -> None:
        self.missed = at is None
        if at and at.strayed:
            self._strayed, self.done_before_straying = True, set(self._worked)
            self._left_at = None if at.node.id in self._led_to else self._left_at or self.position.node
        elif at and not self._left_at:
            self._led_to.add(at.node.id)
        if call.failure is None:
            self._worked.add(call.tool)
        self.position = self.position.after(call, at)
        if at:
            self.is_stuck = call.failure is not None and self.position.failure is not call.failure
            self.node = self.node if self.is_stuck else at.node.id

    def locate(self, step: Step) -> Position | None:
        """Where a step's call stands: at a next step if one has its tool, and otherwise at any node that has."""
        here = self.position
        found = [route.position for route in self.routes if tool_of(route) == (step.tool or FINISH)]
        command = command_in(step.arguments)
        if not found or (command and not any(_fit(position, command) > 0 for position in found)):
            nodes = here.graph.nodes_for(step.tool or FINISH)
            nodes = sorted(nodes, key=lambda node: (node is not here.node, node.routine != here.node.routine))
            found += [position for node in nodes if (position := here.at(node))]
        if command and len({position.node.id for position in found}) > 1:
            best = max(0, *(_fit(position, command) for position in found))
            found = [position for position in found if _fit(position, command) == best]
            found = [position for position in found if position.trail] or found
        if len(found) > 1:
            found.sort(key=lambda position: -_agreement(position, step.arguments))
        return found[0] if found else None

    def annotate(self, step: Step) -> Position | None:
        """Notes on the next step what the graph computed for it, and gives its position."""
        at = self.locate(step)
        faults = [fault for route in self.routes for fault in route.position.faults]
        step.computed = (at or self.position).computed
        step.faults = list(dict.fromkeys([*self.position.faults, *faults, *step.faults]))
        self.expect(at)
        return at

    def vet(self, situation: Situation, step: Step) -> None:
        """Annotates the next step, and refuses its call if a precondition does."""
        at = self.annotate(step)
        if step.error or step.ends not in (None, "done"):
            return
        if spec := situation.tools.get(step.tool or ""):
            self.object_to(step, spec, at)
        if refuse(self._known(at), situation, step) and (steps := self._open_steps(situation, step.tool or FINISH)):
            step.observation += f" The steps that are open: {', '.join(steps)}."

    def object_to(self, step: Step, spec: ToolSpec, at: Position | None) -> None:
        """Notes on the next step what speaks against its call, short of a precondition."""
        if at and (self._strayed or at.strayed):
            step.ruled_out = ruled_out(self._known(at), spec.name)
        if spec.only_reads or spec.name == FINISH:
            return
        if not (way := self._way_to(spec.name, at)):
            return
        step.unjudged = "" if spec.name == RESPOND else way.doubt  # to ask the user is how an agent finds out
        if way.guessed:
            step.ruled_out = step.ruled_out or f"the way to it could not be judged. {way.doubt}".strip()
        elif way.strayed and way.node.routine:
            step.ruled_out = f"no way has led to {way.node.id!r}"
        step.ruled_out = step.ruled_out or _overruled(way, spec, step)

    def _known(self, at: Position | None) -> Position:
        """A call off the open steps has passed no node, and must not escape what those nodes compute."""
        return at if at and not at.strayed else decided(self.position)

    def _way_to(self, tool: str, at: Position | None) -> Position | None:
        """A call's position, with what was guessed on the best way there. None if the graph has no node for it."""
        if at and not (at.strayed or self._left_at):
            return at
        here = self.position
        inside = [node for node in here.graph.nodes_for(tool) if node.routine]
        places = [at] if at else islice((place for node in inside for place in here.places(node)), _MOST_CALLERS)
        ways = [retraced(place, self._left_at or here.node) for place in places]
        for node in () if ways else inside:
            doubt = here.doubt or handler_doubt(here, node)
            ways.append(replace(here, node=node, strayed=True, guessed=here.guessed or bool(doubt), doubt=doubt))
        return min(ways, key=lambda way: (bool(way.doubt), way.guessed), default=None)

    def _open_steps(self, situation: Situation, refused: str) -> list[str]:
        tools = [tool for tool in dict.fromkeys(map(tool_of, self.routes)) if tool in situation.tools]
        graph = self.position.graph
        rules = [rule for rule in graph.preconditions if rule.tool == refused]
        read = {fact.partition(".")[0] for rule in rules for fact in reads(graph, expression(rule.when)).facts}
        again = [f"{refused} with other arguments"] if refused in tools and "arguments" in read else []
        return [tool for tool in tools if tool != refused] + again


def refuse(position: Position, situation: Situation, step: Step) -> bool:
    """Fails the step if a precondition refuses its call. An answer in plain text counts as `finish`."""
    tool = step.tool or FINISH
    if tool not in situation.tools or not any(rule.tool == tool for rule in position.graph.preconditions):
        return False
    arguments = as_received(situation.tools[tool], step.arguments if step.tool else {"answer": step.text})
    reason, faults = position.refusal(tool, arguments)
    step.faults += faults
    if reason:
        message = f"{tool} is refused. {reason}"
        step.failure = {"kind": PRECONDITION, "message": message, "retryable": False}
        step.error, step.ends, step.observation = "reply", None, f"Error: {message}"
    return bool(reason)


def _overruled(at: Position, spec: ToolSpec, step: Step) -> str:
    """How a plan's write, or one in place of an automatic step, departs from the arguments that the graph wrote."""
    if "(" not in at.node.action or not (at.node.auto or step.allowed):
        return ""
    try:
        written = bind(at, spec).arguments
    except ValueError as error:
        return str(error)
    sent, meant = as_received(spec, step.arguments), as_received(spec, step.arguments | written)
    return "" if sent == meant else f"its step is {Step(spec.name, written).call}"


def tool_of(route: Route) -> str:
    return route.target.tool or FINISH


def _call(tool: str, step: Step) -> PastCall:
    """Another agent's messages hold only an error's text."""
    failure = (step.failure or {"message": step.observation.removeprefix("Error: ")}) if step.error else None
    observation = unmask(step.observation) if step.error else step.observation
    return PastCall(tool, step.arguments, observation, step.facts, failure)


def written_arguments(position: Position) -> Iterator[tuple[str | None, Expression, Any]]:
    """Each argument of the node's action: its name if it has one, its expression, and its value or UNKNOWN."""
    scope = position.scope
    for name, source in parse_action(position.node.action).arguments if position.node.action else ():
        try:
            yield name, source, source.value(scope)
        except (ValueError, AbsentFact):
            yield name, source, UNKNOWN


def _fit(position: Position, command: str) -> int:
    """1 if a node is for commands with this verb, -1 if it is for another, and 0 if it does not say."""
    written = [value for _, _, value in written_arguments(position) if isinstance(value, str)]
    if len(written) == 1:
        return 1 if verb_of(written[0]) == verb_of(command) else -1
    return int(position.node.name == verb_node(str(position.node.tool), verb_of(command)))


def _agreement(position: Position, arguments: dict[str, Any]) -> int:
    """The arguments that a call shares with a node's action, less those in which it differs."""
    agree = [
        arguments.get(name) == value if name else value in arguments.values()
        for name, _, value in written_arguments(position)
        if value is not UNKNOWN
    ]
    return agree.count(True) - agree.count(False)
