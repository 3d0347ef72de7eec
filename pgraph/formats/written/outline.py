"""One routine as numbered steps. A step that only one rule leads to, and that only leads back, is told in that rule."""

from collections import Counter, defaultdict
from functools import cached_property

from pgraph.formats.written.markup import one_line
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import END, START, Edge, Graph, Node

BARE_START = Node(id=START, type="STATE")
BARE_END = Node(id=END, type="STATE")
ADVICE = {"guidance": "How", "pitfalls": "Pitfall"}
_MOST_NOTES_IN_A_RULE = 4

Exit = tuple[int, Edge]
"""An edge with its number."""


def title(name: str) -> str:
    words = one_line(name.replace("_", " ")) or "step"
    return words[0].upper() + words[1:]


def is_plain(edge: Edge) -> bool:
    """Whether it applies in every case."""
    return edge.when in ("", ALWAYS) and not edge.condition


def advice_on(edge: Edge) -> list[tuple[str, str]]:
    return [(label, text) for field, label in ADVICE.items() if (text := getattr(edge, field))]


class Outline:
    def __init__(self, graph: Graph, routine: str = "") -> None:
        self.graph, self.routine = graph, graph.routines[routine]
        self.exits = {node.id: self._exits(node) for node in self.routine.nodes}
        """The edges that can be taken, in the order in which they are tried, with those for a failed call last."""
        self._arrivals: defaultdict[str, list[Edge]] = defaultdict(list)
        for _, edge in (each for exits in self.exits.values() for each in exits):
            self._arrivals[edge.target].append(edge)
        self.folded = {node.id for node in self.routine.nodes if self._is_foldable(node)}
        self.steps = [
            graph.by_id[name] for name in self._order() if name not in self._unspoken and name not in self.folded
        ]
        self.numbers = {node.id: number for number, node in enumerate(self.steps, 1)}

    @cached_property
    def shared_advice(self) -> defaultdict[str, list[tuple[str, str]]]:
        """What every edge into a numbered step says of it, and so is said there once."""
        shared = defaultdict(list)
        for name in self.numbers.keys() - {self.routine.start}:
            if each := list(map(advice_on, self._arrivals[name])):
                shared[name] = [text for text in each[0] if all(text in other for other in each)]
        return shared

    def is_open_choice(self, edge: Edge) -> bool:
        """Nothing says when to take this edge rather than another."""
        return not (edge.when or edge.condition) and (edge.source, edge.on_error) in self._open_forks

    def need(self, node: Node) -> str:
        """Why a step takes judgement, or nothing."""
        edges = [edge for _, edge in self.exits[node.id]]
        if node.ask:
            return "a person is asked"
        if any(self.is_open_choice(edge) for edge in edges):
            return "the procedure does not say which way to go on"
        if any(edge.condition and edge.when in ("", ALWAYS) for edge in edges):
            return "a condition has to be judged"
        if node.type == "REASONING" and not (node.tool or node.run or node.set or any(edge.when for edge in edges)):
            return "no tool does the work"
        return ""

    def _exits(self, node: Node) -> list[Exit]:
        graph = self.graph
        exits = [(n, edge) for n, edge in graph.exits(node.id) if edge.on_error or node.id not in self.routine.ends]
        placeholders = [(n, edge) for n, edge in exits if not edge.on_error and graph.is_placeholder(edge)]
        exits = [(n, edge) for n, edge in exits if edge.on_error or not graph.is_placeholder(edge)]
        if not any(is_plain(edge) and not edge.on_error for _, edge in exits):
            exits += placeholders[:1]
        return sorted(exits, key=lambda each: each[1].on_error)

    @cached_property
    def _open_forks(self) -> set[tuple[str, bool]]:
        edges = (edge for exits in self.exits.values() for _, edge in exits)
        forks = Counter((edge.source, edge.on_error) for edge in edges if not (edge.when or edge.condition))
        return {fork for fork, count in forks.items() if count > 1}

    def _is_silent_end(self, node: Node) -> bool:
        says = node.description or node.tool or node.run or node.set or node.ask or node.postcondition
        return node.name == END and node.id != self.routine.start and not says

    def _is_foldable(self, node: Node) -> bool:
        arrivals, edges = self._arrivals[node.id], [edge for _, edge in self.exits[node.id]]
        if len(arrivals) != 1 or node.id == self.routine.start or self._is_silent_end(node):
            return False
        is_ruled = not is_plain(arrivals[0]) or arrivals[0].on_error or arrivals[0].when == ALWAYS
        is_ruled &= arrivals[0].source != node.id and not self._is_lone(arrivals[0])
        has_one_way = len({edge.on_error for edge in edges}) == len(edges) and all(map(is_plain, edges))
        leads_back = all(
            len(self._arrivals[edge.target]) > 1 or self._is_silent_end(self.graph.by_id[edge.target]) for edge in edges
        )
        is_brief = len(node.set) <= _MOST_NOTES_IN_A_RULE and not any(map(advice_on, edges))
        return is_ruled and has_one_way and leads_back and is_brief

    def _is_lone(self, edge: Edge) -> bool:
        """Whether it is simply the way on."""
        return is_plain(edge) and sum(each.on_error == edge.on_error for _, each in self.exits[edge.source]) == 1

    @cached_property
    def _unspoken(self) -> set[str]:
        """A bare `Start` and `End` are no steps for a reader."""
        names = {node.id for node in self.routine.nodes if self._is_silent_end(node)}
        start, first = self.graph.by_id[self.routine.start], [edge for _, edge in self.exits[self.routine.start]]
        is_bare = not (start.description or start.tool or start.run or start.set or start.ask or start.postcondition)
        if is_bare and start.name == START and len(first) == 1 and not self._arrivals[start.id]:
            is_lead_in = is_plain(first[0]) and not first[0].on_error and first[0].target not in names
            if is_lead_in and (len(self._arrivals[first[0].target]) == 1 or not advice_on(first[0])):
                names.add(start.id)
        return names

    def _order(self) -> list[str]:
        """Reverse postorder: a step comes after all that lead to it, loops apart, and first branches come first."""
        import networkx as nx  # slow to load

        network: nx.DiGraph[str] = nx.DiGraph()
        network.add_node(self.routine.start)
        edges = sorted(self.routine.edges, key=lambda edge: edge.on_error)
        network.add_edges_from((edge.source, edge.target) for edge in reversed(edges))
        reached = list(nx.dfs_postorder_nodes(network, self.routine.start))
        return list(dict.fromkeys([*reversed(reached), *self.routine.by_id]))
