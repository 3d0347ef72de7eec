"""A graph as numbered steps: what every written form shares."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from pgraph.formats.written.markup import escaped, listed, one_line
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import END, START, Edge, Graph, Node

BARE_START = Node(id=START, type="STATE")
BARE_END = Node(id=END, type="STATE")
ADVICE = {"guidance": "How", "pitfalls": "Pitfall"}
THE_START = "the start"


def title(name: str) -> str:
    words = one_line(name.replace("_", " ")) or "step"
    return words[0].upper() + words[1:]


def is_plain(edge: Edge) -> bool:
    """Whether it applies in every case."""
    return edge.when in ("", ALWAYS) and not edge.condition


class Outline:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.title = escaped(title(graph.name.replace("-", " ") or "procedure"))
        self.steps = [graph.by_id[name] for name in self._order() if name not in self._unspoken]
        self.numbers = {node.id: number for number, node in enumerate(self.steps, 1)}

    def branches(self, node: Node) -> list[Edge]:
        """The edges that can be taken, in order of priority, with those for a failed call last."""
        graph = self.graph
        edges = [edge for edge in graph.edges_from(node.id) if edge.on_error or node.id not in graph.ends]
        placeholders = [edge for edge in edges if not edge.on_error and graph.is_placeholder(edge)]
        edges = [edge for edge in edges if edge.on_error or not graph.is_placeholder(edge)]
        if not any(is_plain(edge) and not edge.on_error for edge in edges):
            edges += placeholders[:1]
        return sorted(edges, key=lambda edge: edge.on_error)

    def move(self, edge: Edge) -> str:
        if edge.target not in self.numbers:
            return "finish"
        number = self.numbers[edge.target]
        verb = "go to" if number > self.numbers[edge.source] else "go back to"
        return f"{verb} step {number} ({escaped(title(edge.target))})"

    def advice(self, node: Node) -> Iterator[tuple[str, str]]:
        """What the edges into a step say of it: each text, and a label with the ways in that it holds for."""
        arrivals = self._arrivals[node.id]
        for field, label in ADVICE.items():
            ways = defaultdict(list)
            for edge, way in arrivals:
                if text := escaped(getattr(edge, field)):
                    ways[text].append(way)
            for text, some in ways.items():
                yield label if len(some) == len(arrivals) else f"{label}, coming from {listed(some, 'or')}", text

    def last_advice(self, edge: Edge) -> list[tuple[str, str]]:
        """What an edge that leads to no step says of finishing."""
        texts = [(label, escaped(getattr(edge, field))) for field, label in ADVICE.items()]
        return [(label, text) for label, text in texts if text and edge.target not in self.numbers]

    @cached_property
    def _arrivals(self) -> defaultdict[str, list[tuple[Edge, str]]]:
        arrivals = defaultdict(list)
        for node in [self.graph.by_id[START], *self.steps] if START in self._unspoken else self.steps:
            edges = self.branches(node)
            targets = Counter(edge.target for edge in edges)
            step = f"step {self.numbers[node.id]}" if node.id in self.numbers else THE_START
            for rank, edge in enumerate(edges, 1):
                arrivals[edge.target].append((edge, f"branch {rank} of {step}" if targets[edge.target] > 1 else step))
        return arrivals

    def is_open_choice(self, edge: Edge) -> bool:
        """Nothing says when to take this edge rather than another."""
        return not (edge.when or edge.condition) and self._without_when[edge.source, edge.on_error] > 1

    @cached_property
    def _without_when(self) -> Counter[tuple[str, bool]]:
        edges = (edge for node in self.graph.nodes for edge in self.branches(node))
        return Counter((edge.source, edge.on_error) for edge in edges if not edge.when)

    def judgement(self) -> str:
        """Says which steps code alone cannot carry out."""
        kinds: dict[str, list[str]] = {}
        for number, node in enumerate(self.steps, 1):
            if need := self.need(node):
                kinds.setdefault(need, []).append(str(number))
        lines = [f"- {'Steps' if steps[1:] else 'Step'} {listed(steps)}: {need}." for need, steps in kinds.items()]
        lead = "These steps need a model's or a person's judgement:"
        parts = (
            [lead, "\n".join(lines)] if lines else ["No branch needs a model's judgement: code can decide each one."]
        )
        if any(node.tool and "(" not in node.action for node in self.steps):
            parts.append(
                "A call that shows no arguments takes any that it needs from the facts of the same name. Finding one "
                "in free text takes judgement."
            )
        return "\n\n".join(parts)

    def need(self, node: Node) -> str:
        """Why a step takes judgement, or nothing."""
        edges = self.branches(node)
        if node.ask:
            return "a person may have to be asked"
        if any(self.is_open_choice(edge) for edge in edges):
            return "the procedure does not say which way to go on"
        if any(edge.condition for edge in edges):
            return "a condition is in words, which code cannot check"
        if node.type == "REASONING" and not (node.tool or node.set):
            return "no tool does the work"
        return ""

    @cached_property
    def _unspoken(self) -> set[str]:
        """A bare `Start` and `End` are no steps for a reader."""
        graph, first = self.graph, self.branches(self.graph.by_id[self.graph.start])
        names = {END} if graph.by_id.get(END) == BARE_END and graph.start != END else set()
        said = first[0].model_dump(exclude_defaults=True).keys() - ADVICE.keys() if first else set()
        is_lead_in = len(first) == 1 and said == {"source", "target"}
        if graph.by_id[graph.start] == BARE_START and is_lead_in and all(e.target != START for e in graph.edges):
            names |= {START} if first[0].target not in names else set()
        return names

    def _order(self) -> list[str]:
        """Reverse postorder: a step comes after all that lead to it, loops apart, and first branches come first."""
        import networkx as nx  # slow to load

        network: nx.DiGraph[str] = nx.DiGraph()
        network.add_node(self.graph.start)
        network.add_edges_from((edge.source, edge.target) for edge in reversed(self.graph.edges))
        reached = list(nx.dfs_postorder_nodes(network, self.graph.start))
        return list(dict.fromkeys([*reversed(reached), *self.graph.by_id]))
