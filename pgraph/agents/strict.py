"""The graph binds: code takes the edges, and a model is asked only what code cannot decide."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from pgraph.agents.answers import YES_OR_NO, Misfit, read_answer, uses_of
from pgraph.agents.binding import Binding, as_received, bind
from pgraph.agents.chooser import Chooser, NoChoice, completed, label, remainder
from pgraph.agents.detour import Detour
from pgraph.agents.planned.roles import audited
from pgraph.agents.tracker import PRECONDITION, Tracker, refuse
from pgraph.core.episode import Episode, Situation, Status, Step
from pgraph.core.oversight import Declined, Query
from pgraph.core.text import clip, compact_json, digest
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.errors import suggestion
from pgraph.graph.branches import Branch, Fault
from pgraph.graph.expressions import ALWAYS, Facts, fact, has_fact
from pgraph.graph.schema import Edge, Graph, Node, NodeQuestion
from pgraph.graph.walker import DeadEnd, Position

Judge = Callable[[Node, Edge, Facts], bool]


@dataclass(frozen=True)
class StrictPolicy:
    """A step is one tool call, with the edges that led to it. A last step, with no call, says how the run ended."""

    graph: Graph
    chooser: Chooser | None = None
    detour: Detour | None = None
    judge: Judge | None = None
    """With no chooser, it says whether an edge's prose `condition` holds."""

    @cached_property
    def key(self) -> str:
        key = f"strict{'+chooser' if self.chooser else ''}:{self.graph.digest}"
        if not self.detour:
            return key
        return f"{key}:detour:{digest([[step.call for step in self.detour.kept], self.detour.tools])}"

    async def decide(self, situation: Situation) -> Step:
        tracker, steps = Tracker.of(self.graph, situation), situation.episode.steps
        walk = Walk(situation, tracker.position, steps[-1] if steps else None, self.chooser, self.judge)
        step = await walk.next_step(self.detour)
        if step.tool and not walk.position.due:  # a detour's call, which the graph did not lead to
            at = tracker.locate(step)
            step.node = at.node.id if at else tracker.node
        else:
            tracker.expect(walk.position)
        return step


@dataclass(slots=True)
class Walk:
    """From one tool call to the next."""

    situation: Situation
    position: Position
    last: Step | None
    chooser: Chooser | None = None
    judge: Judge | None = None
    asked: bool = False
    """Whether the chooser had a part in this step."""

    async def next_step(self, detour: Detour | None = None) -> Step:
        try:
            if detour and (step := await self._detour(detour)):
                return step
            if self.last and self.last.error and self.position.failure is not self.last.failure:
                return self._after_failure(self.last)
            return await self._onward()
        except Fault as fault:
            return replace(self._ending("failed", str(fault)), faults=[str(fault)])
        except (DeadEnd, ValueError) as cause:
            return self._ending("failed", f"At {self.position.node.id!r}: {cause}")
        except NoChoice as cause:
            return self._ending("escalated", f"At {self.position.node.id!r}: {cause}")
        except Declined as cause:
            return self._ending("denied", f"At {self.position.node.id!r}: {cause}")

    async def _onward(self) -> Step:
        """Pass through nodes that have no tool."""
        while True:
            here = self.position
            if here.faults:
                raise Fault(here.faults[0])
            if here.wanted:
                self.position = here.answered(here.wanted[0], self._answer(here.wanted[0]))
                continue
            if here.due:
                return await self._call(self._bind(here))
            if here.is_done and not here.meets_postcondition():
                raise ValueError(f"the postcondition `{here.node.postcondition}` does not hold. {self._known()}")
            if here.is_end:
                return await self._finish()
            branches = here.choices(self._settle, has_model=bool(self.chooser))
            if not branches and self.last and here.failure is not None:
                return self._after_failure(self.last)
            if not branches:
                raise DeadEnd(f"no edge is true. {self._known()}")
            if len(branches) > 1 and self.chooser:
                return await self._fork(self.chooser, branches)
            self.position = here.take(branches[0])

    def _answer(self, name: str) -> Any:
        """Only a person's will do. Where nobody is there, the task speaks for them."""
        here, episode = self.position, self.situation.episode
        question = here.node.ask[name]
        wording = here.graph.fill(question.question)
        uses = uses_of(name, here.graph, self.situation.tools)
        if (answer := self._consult(wording, {"fact": name}, question, uses)) is not None:
            episode.given[name] = episode.facts[name] = answer
            return answer
        if name not in here.past.stand_ins:
            raise NoChoice(f"the fact {name!r} is missing, and nobody is here to ask: {wording}")
        return here.past.stand_ins[name]

    def _settle(self, branch: Branch) -> bool:
        """Whether a way applies that code cannot judge. To pass over it would be a guess."""
        here, edge = self.position, self.position.graph.filled(branch.edge)
        if self.judge and edge.condition:
            return self.judge(here.node, edge, here.facts)
        doubt = branch.doubt or f"At {here.node.id!r}, the edge to {edge.target!r} has a condition in prose."
        test = edge.condition or f"`{edge.when}`"
        wording = f"{doubt} Does this hold (yes or no)? {test}"
        if (verdict := self._consult(wording, {"edge": str(edge)}, YES_OR_NO)) is None:
            plainly = "If an absent fact is to count as no, write `default(fact, false)`."
            remedy = "That needs a model: give --model." if edge.condition else plainly
            raise Fault(f"{doubt}{_near_match(branch.absent, here.facts)} {remedy} {self._known()}")
        return bool(verdict)

    def _consult(
        self, text: str, subject: dict[str, str], kind: NodeQuestion, uses: frozenset[str] = frozenset()
    ) -> Any:
        """None if nobody is there."""
        here, wording = self.position, text
        while True:
            query = Query("information", here.node.id, wording, subject)
            if (answer := self.situation.oversight.consult(query, here.node.id, here.trail)) is None:
                return None
            try:
                return read_answer(answer, kind, uses)
            except Misfit as wanted:
                wording = f"{text} {wanted}"

    async def _detour(self, detour: Detour) -> Step | None:
        """The next step of an exploration, while it lasts."""
        kept, count = [step for step in detour.kept if step.tool and not step.ends], len(self.situation.episode.steps)
        if count < len(kept):
            step = Step(kept[count].tool, kept[count].arguments, allowed=kept[count].allowed, auto=kept[count].auto)
            refuse(self.position, self.situation, step)
            return step
        if count >= len(kept) + len(detour.tools):
            return None
        if (action := detour.tools[count - len(kept)]) == FINISH:
            return await self._finish()
        return await self._call(self._suggested(action))

    async def _fork(self, chooser: Chooser, branches: list[Branch]) -> Step:
        here, self.asked = self.position, True
        ways: dict[str, list[Branch]] = {}
        for branch in branches:
            ways.setdefault(branch.edge.target, []).append(branch)
        targets = [here.graph.by_id[name] for name in ways]
        notes = {node.id: _notes(here.graph, [branch.edge for branch in ways[node.id]], node) for node in targets}
        question = f"{self._notes_so_far()} Call the one tool that fits the request.".strip()

        by_tool = {node.tool: node for node in targets if node.tool}
        if len(by_tool) == len(targets) > 1 and not any(node.ask for node in targets):
            ahead = {tool: here.take(ways[node.id][0]) for tool, node in by_tool.items()}
            bound = {tool: self._bind(position) for tool, position in ahead.items()}
            options = [_option(ahead[tool], bound[tool], notes[node.id]) for tool, node in by_tool.items()]
            choice = await chooser.choose(self._audited, question, options)
            tool = choice.tool or ""
            self.position = ahead[tool]
            return self._step(tool, completed(bound[tool], choice.arguments), list(by_tool), choice.text)

        labelled = {_label(node, index, targets): node for index, node in enumerate(targets, 1)}
        while True:
            name = next(iter(labelled))
            if len(labelled) > 1:
                options = [label(name, notes[node.id]) for name, node in labelled.items()]
                name = (await chooser.choose(self._audited, question, options)).tool or ""
            try:
                self.position = here.take(ways[labelled.pop(name).id][0])
                return await self._onward()
            except DeadEnd:  # nothing was called in that subtree, so its siblings are still open
                if not labelled:
                    raise

    async def _call(self, binding: Binding) -> Step:
        name = binding.tool.name
        if not binding.missing:
            return self._step(name, binding.arguments, [name])
        if not self.chooser:
            wanted = ", ".join(map(repr, binding.missing.values()))
            raise ValueError(f"{binding.tool.signature} needs the fact {wanted}. {self._known()}")
        self.asked = True
        question = f"Call {name}. {self._notes_so_far()}".strip()
        choice = await self.chooser.choose(self._audited, question, [_option(self.position, binding, "")])
        return self._step(name, completed(binding, choice.arguments), [name], choice.text)

    async def _finish(self) -> Step:
        """An environment's `finish` is called if it can be, since it may take the answer."""
        if self.last and self.last.tool == FINISH and not self.last.error:
            return self._ending("done", self.last.answer)
        binding = self._by_names(FINISH) if FINISH in self.situation.tools else None
        if binding and (self.chooser or not binding.missing):
            step = await self._call(binding)
        else:
            step = self._ending("done", str(self.position.facts.get("answer", "")))
            refuse(self.position, self.situation, step)
        if step.error:
            return self._ending("denied", f"At {self.position.node.id!r}: {step.failure['message']}")
        step.ends = "done"
        return step

    def _after_failure(self, failed: Step) -> Step:
        status: Status = "escalated" if failed.error == "tool" else "failed"
        if failed.failure.get("kind") == PRECONDITION:
            status = "denied"
        node = failed.node or self.position.node.id
        return replace(self._ending(status, f"At {node!r}: {failed.call} failed. {failed.observation}"), node=node)

    def _step(self, tool: str, arguments: dict[str, Any], allowed: list[str], text: str = "") -> Step:
        here = self.position
        step = Step(tool, arguments, text, node=here.node.id, edges=list(here.trail), allowed=allowed)
        step.auto, step.computed = not self.asked, here.computed
        refuse(here, self.situation, step)
        return step

    def _ending(self, status: Status, text: str) -> Step:
        here = self.position
        step = Step(text=text, ends=status, node=here.node.id, edges=list(here.trail))
        step.auto, step.computed = not self.asked, here.computed
        return step

    @property
    def _audited(self) -> Situation:
        return audited(self.situation, "chooser")

    def _bind(self, position: Position) -> Binding:
        return bind(position, self._spec(position.node.tool or ""))

    def _by_names(self, tool: str) -> Binding:
        """For a call that has no node."""
        return bind(replace(self.position, node=Node(id=tool)), self._spec(tool))

    def _suggested(self, action: str) -> Binding:
        """A detour may choose some arguments, as in `paint(colour="red")`. The facts supply the rest."""
        tool, has_arguments, _ = action.partition("(")
        binding = self._by_names(tool)
        if not has_arguments:
            return binding
        chosen = self._bind(replace(self.position, node=Node(id=tool, action=action))).arguments
        missing = {name: fact for name, fact in binding.missing.items() if name not in chosen}
        return Binding(binding.tool, binding.arguments | chosen, missing)

    def _spec(self, tool: str) -> ToolSpec:
        if tool not in self.situation.tools:
            raise ValueError(f"there is no tool {tool!r}.")
        return self.situation.tools[tool]

    def _known(self) -> str:
        return f"The facts are {clip(compact_json(self.position.facts), 2000)}."

    def _notes_so_far(self) -> str:
        """Every text on the way since the last call."""
        graph = self.position.graph
        edges = [graph.all_edges[number] for number in dict.fromkeys(self.position.trail)]
        origin = graph.by_id[edges[0].source] if edges else self.position.node
        opening = graph.fill(origin.description) if not (edges and origin.tool) else ""
        return " ".join(filter(None, [opening, *(_notes(graph, [edge], graph.by_id[edge.target]) for edge in edges)]))


def _near_match(absent: str, facts: Facts) -> str:
    """A field is compared with the other fields of its record."""
    path, _, name = absent.rpartition(".")
    record = fact(facts, path) if path and has_fact(facts, path) else facts
    if name and isinstance(record, Mapping):
        return suggestion(name, map(str, record))
    return ""


def _option(position: Position, binding: Binding, notes: str) -> ToolSpec:
    """A choice that a precondition refuses goes back to the chooser, with the reason."""
    option = remainder(binding, notes)

    def check(arguments: dict[str, Any]) -> dict[str, Any]:
        checked = option.check(arguments)
        reason, _ = position.refusal(option.name, as_received(binding.tool, completed(binding, arguments)))
        if reason:
            raise ValueError(f"the call is refused. {reason}")
        return checked

    return replace(option, check=check)


def _notes(graph: Graph, edges: list[Edge], target: Node) -> str:
    parts = [graph.fill(target.description)]
    for edge in map(graph.filled, edges):
        applies = edge.condition or (edge.when if edge.when != ALWAYS else "")
        parts += [applies and f"Applies when: {applies}", edge.guidance, edge.pitfalls and f"Avoid: {edge.pitfalls}"]
    return " ".join(filter(None, parts))


def _label(node: Node, number: int, siblings: list[Node]) -> str:
    """Named after the nodes where a tool's name can hold that, and otherwise numbered."""
    plain = all(re.fullmatch(r"[\w-]{1,48}", each.name, re.ASCII) for each in siblings)
    return f"explore_subtree_{node.name if plain else number}"


class Trace(NamedTuple):
    path: list[str]
    """Node ids, from the graph's start to where the episode ended."""
    edges: list[int]
    """The edges between them, as indices into `graph.all_edges`."""


def trace(graph: Graph, episode: Episode) -> Trace:
    """The way that a strict episode took."""
    edges = [number for step in episode.steps for number in step.edges]
    return Trace([graph.start, *(graph.all_edges[number].target for number in edges)], edges)
