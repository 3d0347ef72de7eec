"""Advice from a graph: as published, and with `when` resolved by code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pgraph.agents import PROMPTS
from pgraph.agents.advice import Advice, Adviser
from pgraph.agents.binding import bind
from pgraph.agents.history import LONGEST_RESULT
from pgraph.agents.reasons import Reasons, whereabouts
from pgraph.agents.tracker import Tracker, tool_of
from pgraph.agents.wording import call_text, options
from pgraph.core.episode import Situation, Step
from pgraph.core.model import Request
from pgraph.core.profile import Profile
from pgraph.core.tools.tool import FINISH
from pgraph.graph.branches import Fault
from pgraph.graph.neighbourhood import Route, next_steps, one_hop, two_hops
from pgraph.graph.schema import Edge, Graph, Node

_LIMITS = (4000, 300)
"""On the characters of each text in a guide's prompt. The next is tried when the prompt overflows."""
_PUBLISHED_REPLY_TOKENS = 2048


@dataclass(frozen=True)
class PaperAdviser(Adviser):
    """A guide call at every step, on the two hops from the latest action or, with no match, the whole graph."""

    graph: Graph

    @property
    def key(self) -> str:
        return f"paper:{self.graph.digest}"

    async def advise(self, situation: Situation) -> Advice:
        node = self._locate(situation) if situation.episode.steps else self.graph.start
        return Advice(await self._text(situation, node), node, missed=node is None)

    def _locate(self, situation: Situation) -> str | None:
        """Among several nodes of the latest action, one that was a next step comes first."""
        graph, last = self.graph, situation.episode.steps[-1]
        matches = graph.nodes_for(last.tool or "")
        if len(matches) > 1:
            expected = [route.target for route in next_steps(graph, last.node, situation.episode.facts)]
            here = graph.by_id[last.node or graph.start]
            matches = [node for node in (*expected, here, *matches) if node.tool == last.tool]
        return matches[0].id if matches else None

    async def _text(self, situation: Situation, node: str | None) -> str:
        return await self._generated(situation, node, local=True)

    async def _generated(self, situation: Situation, node: str | None, local: bool) -> str:
        graph = self.graph
        edges: Sequence[Edge] = list(map(graph.filled, graph.all_edges))
        groups = {"All the edges of the graph": edges}
        if node and local:
            edges, first = list(map(graph.filled, two_hops(graph, node))), one_hop(graph, node)
            groups = {"Edges from here (hop 1)": edges[: len(first)], "Edges after those (hop 2)": edges[len(first) :]}
        nodes = dict.fromkeys(
            [graph.filled(graph.by_id[node]), *nodes_of(graph, edges)] if node else map(graph.filled, graph.all_nodes)
        )
        render = partial(PROMPTS.render, "paper_guide", situation=situation, node=node, nodes=nodes, groups=groups)
        return await consult_guide(situation, render, (LONGEST_RESULT, *_LIMITS), _PUBLISHED_REPLY_TOKENS)


@dataclass(frozen=True)
class ResolvedAdviser(Adviser):
    """One remaining next step is made or stated with no model call. The guide is asked only at a real fork."""

    graph: Graph
    profile: Profile = field(default_factory=Profile)

    @property
    def key(self) -> str:
        return f"resolved:{self.graph.digest}"

    async def advise(self, situation: Situation) -> Advice:
        tracker = Tracker.of(self.graph, situation)
        routes = [route for route in tracker.routes if tool_of(route) in situation.tools]
        if len({tool_of(route) for route in routes}) > 1:
            text = await self._at_fork(situation, tracker, routes)
        else:
            text = options(routes, situation, self.profile) if routes else ""
        return Advice(text, tracker.node, tracker.missed)

    def automatic(self, situation: Situation) -> Step | None:
        tracker = Tracker.of(self.graph, situation)
        if tracker.is_stuck or len(tracker.routes) != 1 or not (route := tracker.routes[0]).target.auto:
            return None
        position, tool = route.position, tool_of(route)
        if position.faults or not position.certain or tool not in situation.tools:
            return None
        is_write = not situation.tools[tool].only_reads
        if is_write and (position.guessed or tool in tracker.done_before_straying):
            return None
        try:
            binding = bind(position, situation.tools[tool])
        except ValueError as error:
            position.faults += (str(error) if isinstance(error, Fault) else position.fault("its action", error),)
            return None
        for name, fact in binding.missing.items():
            position.faults += (f"At {route.target.id!r}, in the argument {name!r}: there is no fact {fact!r}.",)
        if binding.missing:
            return None
        step = Step(tool, binding.arguments, node=tracker.node, missed=tracker.missed, auto=True)
        if is_write and tool != FINISH:
            tracker.object_to(step, situation.tools[tool], position)
        return None if step.ruled_out else step

    def vet(self, situation: Situation, step: Step) -> None:
        Tracker.of(self.graph, situation).vet(situation, step)

    async def _at_fork(self, situation: Situation, tracker: Tracker, routes: list[Route]) -> str:
        """The second hop goes without its texts: the solver gets those when it stands there."""
        first = [self.graph.filled(edge) for route in routes for edge in route.edges]
        beyond = [route.target.id for route in routes if all(route.target.id != edge.source for edge in first)]
        onward = [edge for node in beyond for edge in one_hop(self.graph, node) if not edge.on_error]
        second = [Edge(source=edge.source, target=edge.target, relation=edge.relation) for edge in onward]
        calls = {route.target.id: call_text(route.position) for route in routes}
        edges = list(dict.fromkeys(first + second))
        values: dict[str, object] = {
            "nodes": nodes_of(self.graph, edges),
            "edges": edges,
            "node": tracker.position.node.id,
        }
        unjudged = dict.fromkeys(
            way.edge.when for route in routes for way in route.branches if way.doubt and way.faults
        )
        said = Reasons.of(self.graph, situation).said
        values |= {"unjudged": [said(when) or when for when in unjudged], "where": whereabouts(tracker.position, True)}
        render = partial(PROMPTS.render, "guide", situation=situation, calls=calls, **values)
        return await consult_guide(situation, render)


def nodes_of(graph: Graph, edges: Sequence[Edge]) -> list[Node]:
    names = dict.fromkeys(end for edge in edges for end in (edge.source, edge.target))
    return [graph.filled(graph.by_id[name]) for name in names]


async def consult_guide(
    situation: Situation, render: Callable[..., str], limits: Sequence[int] = _LIMITS, reply_tokens: int | None = None
) -> str:
    """`render` makes the prompt, with a `limit` on the characters of each text."""
    for limit in limits:
        prompt = render(limit=limit)
        reply = await situation.ask("guide", Request([{"role": "user", "content": prompt}], reply_tokens=reply_tokens))
        if reply.ending != "overflow":
            return reply.text
    return ""  # the solver has seen the reply, and ends the episode
