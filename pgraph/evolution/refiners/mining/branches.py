"""Turning branches between tools into edits of a graph's nodes and edges."""

from collections.abc import Sequence
from itertools import pairwise

from pgraph.agents.tracker import tool_of
from pgraph.core.tools.tool import FINISH
from pgraph.evolution.transitions import Transition
from pgraph.graph.checks import reachable
from pgraph.graph.edits import Edits
from pgraph.graph.neighbourhood import next_steps
from pgraph.graph.schema import Edge, Graph, Node


class Rewiring:
    def __init__(self, graph: Graph, descriptions: dict[str, str]) -> None:
        self._graph = graph
        self._descriptions = descriptions
        self._rewired: dict[str, list[Edge]] = {}
        self._new_nodes: dict[str, Node] = {}

    def already_advises(self, move: Transition) -> bool:
        graph = self._graph
        if move.source is None and graph.by_id[graph.start].tool:
            return True  # the first step of such a graph is fixed
        nodes = [node.id for node in graph.nodes_for(move.source)] if move.source else [None]
        return any(tool_of(route) == move.target for node in nodes for route in next_steps(graph, node, move.facts))

    def rewire(self, source: str | None, branches: Sequence[tuple[str, str]]) -> None:
        if len({target for _, target in branches}) == 1:
            branches = [("", branches[0][1])]
        node = self._node(source)
        old = self._graph.edges_from(node)
        edges = [edge for edge in old if edge.on_error]
        for when, tool in branches:
            target = self._node(tool)
            # An author's texts stay with the step that they describe.
            kept = next((e for e in old if e.target == target and not e.on_error), Edge(source=node, target=target))
            edges.append(kept.model_copy(update={"when": when}))
        self._rewired[node] = edges

    def can_end(self) -> bool:
        candidate = self._changes().apply(self._graph)
        return bool(candidate.ends & reachable(candidate))

    def add_ending(self, sources: Sequence[str | None]) -> None:
        """A loop that most runs go round more than once would otherwise lose its exit."""
        reached = reachable(self._changes().apply(self._graph))
        for node in map(self._node, sources):
            if node in reached and node in self._rewired:
                self._rewired[node].append(Edge(source=node, target=self._node(FINISH)))
                return

    def add_way_out(self, tools: Sequence[str]) -> None:
        """Where no last step can be reached: the end of one good run, from its last step that can."""
        reached = reachable(self._changes().apply(self._graph))
        for source, target in reversed(list(pairwise([None, *tools, FINISH]))):
            node = self._node(source)
            edges = self._rewired.setdefault(node, list(self._graph.edges_from(node)))
            if all(edge.target != self._node(target) for edge in edges):
                edges.append(Edge(source=node, target=self._node(target)))
            if node in reached:
                return

    def edits(self) -> Edits:
        """Without what the new edges leave out of reach."""
        changes = self._changes()
        reached = reachable(changes.apply(self._graph))
        orphans = reachable(self._graph) - reached - self._graph.ends
        return Edits(
            add_nodes=tuple(node for node in changes.add_nodes if node.id in reached),
            delete_nodes=tuple(sorted(orphans)),
            add_edges=tuple(edge for edge in changes.add_edges if edge.source in reached),
            delete_edges=tuple(edge for edge in changes.delete_edges if edge.source in reached),
        )

    def _changes(self) -> Edits:
        changed = {node: new for node, new in self._rewired.items() if new != self._graph.edges_from(node)}
        pairs = dict.fromkeys((node, edge.target) for node in changed for edge in self._graph.edges_from(node))
        return Edits(
            add_nodes=tuple(self._new_nodes.values()),
            add_edges=tuple(edge for edges in changed.values() for edge in edges),
            delete_edges=tuple(Edge(source=source, target=target) for source, target in pairs),
        )

    def _node(self, tool: str | None) -> str:
        graph = self._graph
        if tool is None:
            return graph.start
        if nodes := graph.nodes_for(tool):
            return nodes[0].id
        if tool == FINISH:
            return min(graph.ends, key=lambda end: (bool(graph.by_id[end].tool), end))
        name = tool if tool not in graph.by_id else f"call_{tool}"
        description = self._descriptions.get(tool, "").split("\n")[0]
        self._new_nodes.setdefault(name, Node(id=name, description=description, action="" if name == tool else tool))
        return name
