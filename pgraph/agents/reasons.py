"""Where an agent is in a graph, and why its next step is due, in the words of the graph's author."""

from dataclasses import dataclass, field

from pgraph.core.episode import Situation
from pgraph.graph.branches import Branch
from pgraph.graph.expressions import ALWAYS, expression
from pgraph.graph.neighbourhood import Route
from pgraph.graph.readability.phrases import Phrases, spaced
from pgraph.graph.schema import Graph
from pgraph.graph.walker import Position

_MOST_CLOSED = 3


def whereabouts(position: Position, with_outer: bool) -> str:
    """The procedures that are running, outermost first, and the purpose of the innermost."""
    if not position.caller:
        return ""
    outer = [frame.node.routine for frame in position.frames if frame.node.routine][::-1] if with_outer else []
    names = " > ".join(map(spaced, [*outer, position.node.routine]))
    return f"{names}. {position.graph.fill(position.routine.description)}".strip()


@dataclass
class Reasons:
    """A graph with no names has only code for its conditions, and its advice is left as its author tuned it."""

    phrases: Phrases
    _said: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, graph: Graph, situation: Situation) -> "Reasons":
        reasons: Reasons = situation.cache.setdefault((cls, graph.digest), cls(Phrases(graph)))
        return reasons

    def why(self, route: Route, most: int) -> str:
        """What code found to be true on the way. The latest findings are the nearest causes."""
        found = dict.fromkeys(filter(None, (self._cause(branch) for branch in route.branches if branch.certain)))
        return "; ".join(list(found)[-most:]) if route.position.certain else ""

    def said(self, when: str) -> str:
        """A condition in words, or "" if it has none."""
        graph = self.phrases.graph
        if graph.has_names and when not in self._said:
            meaning = graph.fill(graph.terms[when].means) if when in graph.terms else ""
            is_clause = bool(meaning) and self.phrases.is_test(expression(when).tree)
            self._said[when] = (
                meaning.removeprefix("whether ") if is_clause else self.phrases.condition(expression(when))
            )
        return self._said.get(when, "").rstrip(".")

    def _cause(self, branch: Branch) -> str:
        graph, edge = self.phrases.graph, branch.edge
        if not graph.has_names or edge.condition:  # prose is given as it stands
            return ""
        if branch.handler and branch.handler.description:
            return graph.fill(branch.handler.description).rstrip(".")
        if edge.when not in ("", ALWAYS):
            return self.said(edge.when)
        if edge.on_error or branch.handler:
            return "the last call failed" if edge.on_error or (branch.handler and branch.handler.on_error) else ""
        earlier = [each for number, each in graph.exits(edge.source) if number < branch.number and not each.on_error]
        closed = [self.said(f"not ({each.when})") for each in earlier if each.when not in ("", ALWAYS)]
        return " and ".join(closed) if all(closed) and len(closed) <= _MOST_CLOSED else "no other rule applies"
