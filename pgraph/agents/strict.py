"""The graph binds: code takes the edges, and a model is asked only what code cannot decide."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from pgraph.agents.answers import Misfit, read_answer
from pgraph.agents.binding import Binding, as_received, bind
from pgraph.agents.chooser import Chooser, NoChoice, completed, label, remainder
from pgraph.agents.detour import Detour
from pgraph.agents.planned.roles import audited
from pgraph.agents.tracker import PRECONDITION, Tracker, refuse
from pgraph.core.episode import Episode, Situation, Status, Step
from pgraph.core.oversight import Declined, Query
from pgraph.core.text import clip, compact_json, digest
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import Edge, Graph, Node
from pgraph.graph.walker import Branch, DeadEnd, Fault, Position


@dataclass(frozen=True)
class StrictPolicy:
    """A step is one tool call, with the edges that led to it. A last step, with no call, says how the run ended."""

    graph: Graph
    chooser: Chooser | None = None
    detour: Detour | None = None

    @cached_property
    def key(self) -> str:
        key = f"strict{'+chooser' if self.chooser else ''}:{self.graph.digest}"
        if not self.detour:
            return key
        return f"{key}:detour:{digest([[step.call for step in self.detour.kept], self.detour.tools])}"

    async def decide(self, situation: Situation) -> Step:
        tracker, steps = Tracker.of(self.graph, situation), situation.episode.steps
        walk = Walk(situation, tracker.position, steps[-1] if steps else None, self.chooser)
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
            if here.node.ask and here.wanted:
                self._ask_person(*next(iter(here.wanted.items())))
                continue
            if here.due:
                return await self._call(self._bind(here))
            if here.failure is None and not here.meets_postcondition():
                raise ValueError(f"the postcondition `{here.node.postcondition}` does not hold. {self._known()}")
            if here.is_end:
                return await self._finish()
            branches = here.choices(judged=bool(self.chooser))
            if not branches and self.last and here.failure is not None:
                return self._after_failure(self.last)
            if not branches:
                raise DeadEnd(self._no_edge())
            if len(branches) > 1 and self.chooser:
                return await self._fork(self.chooser, branches)
            self.position = here.take(branches[0])

    def _ask_person(self, name: str, question: str) -> None:
        """The answer becomes that one fact, as if it had come with the request."""
        here, episode = self.position, self.situation.episode
        if name not in episode.given:  # it is there if it was asked in a subtree that was given up
            episode.given[name] = episode.facts[name] = self._answer(name, question)
        self.position = here.answered(name, episode.given[name])

    def _answer(self, name: str, question: str) -> Any:
        here, wording = self.position, question
        while True:
            query = Query("information", here.node.id, wording, {"fact": name})
            if (answer := self.situation.oversight.consult(query, here.node.id, here.trail)) is None:
                raise NoChoice(f"the fact {name!r} is missing, and nobody is here to ask: {question}")
            try:
                return read_answer(answer, name, here.graph, self.situation.tools)
            except Misfit as wanted:
                wording = f"{question} {wanted}"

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
        notes = {node.id: _notes([branch.edge for branch in ways[node.id]], node) for node in targets}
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

    def _no_edge(self) -> str:
        edges = self.position.graph.edges_from(self.position.node.id)
        prose = any(edge.condition and not edge.when for edge in edges)
        hint = " Its conditions in prose need a model: give --model." if prose and not self.chooser else ""
        return f"no edge is true. {self._known()}{hint}"

    def _known(self) -> str:
        return f"The facts are {clip(compact_json(self.position.facts), 2000)}."

    def _notes_so_far(self) -> str:
        """Every text on the way since the last call."""
        graph = self.position.graph
        edges = [graph.edges[number] for number in dict.fromkeys(self.position.trail)]
        origin = graph.by_id[edges[0].source] if edges else self.position.node
        opening = origin.description if not (edges and origin.tool) else ""
        return " ".join(filter(None, [opening, *(_notes([edge], graph.by_id[edge.target]) for edge in edges)]))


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


def _notes(edges: list[Edge], target: Node) -> str:
    parts = [target.description]
    for edge in edges:
        applies = edge.condition or (edge.when if edge.when != ALWAYS else "")
        parts += [applies and f"Applies when: {applies}", edge.guidance, edge.pitfalls and f"Avoid: {edge.pitfalls}"]
    return " ".join(filter(None, parts))


def _label(node: Node, number: int, siblings: list[Node]) -> str:
    """Named after the nodes where a tool's name can hold that, and otherwise numbered."""
    plain = all(re.fullmatch(r"[\w-]{1,48}", each.id, re.ASCII) for each in siblings)
    return f"explore_subtree_{node.id if plain else number}"


class Trace(NamedTuple):
    path: list[str]
    """Node ids, from the graph's start to where the episode ended."""
    edges: list[int]
    """The edges between them, as indices into `graph.edges`."""


def trace(graph: Graph, episode: Episode) -> Trace:
    """The way that a strict episode took."""
    edges = [number for step in episode.steps for number in step.edges]
    return Trace([graph.start, *(graph.edges[number].target for number in edges)], edges)
