"""What one strict run did, and whether its case expected that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pgraph.agents.strict import trace
from pgraph.commands.test.reads import expressions_at
from pgraph.commands.test.suite import RUN_FACTS, Case, Invariant
from pgraph.core.episode import Episode
from pgraph.graph.expressions import ALWAYS, ExpressionError, expression, fact, has_fact
from pgraph.graph.probes import spelt_out
from pgraph.graph.schema import Graph
from pgraph.runtime.outlines import outline


@dataclass(frozen=True)
class Trial:
    case: Case
    graph: Graph
    path: list[str]
    edges: list[int]
    calls: list[str]
    written_calls: list[str]
    """The same calls with their arguments."""
    status: str
    message: str
    answer: str | None
    """None in a scenario, which makes no real call."""
    facts: dict[str, Any]
    """At the end, with those that the graph computed."""
    episode: Episode
    """In outline."""
    needs: Sequence[str] = ()
    """If the run cannot be judged: the facts that it would need real values of."""

    @classmethod
    def of(cls, case: Case, graph: Graph, episode: Episode) -> "Trial":
        facts = dict(episode.given)
        for step in episode.steps:
            facts |= step.computed | step.facts
        ending = episode.status, episode.cause, episode.answer
        written = [step.call for step in episode.actions]
        return cls(case, graph, *trace(graph, episode), episode.tools, written, *ending, facts, outline(episode))

    @property
    def path_is_right(self) -> bool | None:
        """None if the case expects no path."""
        pairs = [(self.case.path, self.path), (self.case.calls, self.calls)]
        matches = [list(expected) == actual for expected, actual in pairs if expected is not None]
        return all(matches) if matches else None

    @property
    def outcome_is_right(self) -> bool:
        case = self.case
        if case.outcome and case.outcome not in (*self.calls[-1:], self.path[-1]):
            return False
        return self.status == case.status and (not case.expect or self.shows(case.expect))

    def deciding_facts(self, *conditions: str) -> dict[str, Any]:
        """Those that were read along the path, or by the conditions: enough to run it again."""
        read = [*expressions_at(self.graph, self.path), *(spelt_out(self.graph, text) for text in conditions if text)]
        names = dict.fromkeys(name for each in read for name in sorted(each.facts))
        return {name: fact(self.facts, name) for name in names if has_fact(self.facts, name)}

    def shows(self, condition: str) -> bool:
        run = dict(zip(RUN_FACTS, (self.path, self.calls, self.status, self.answer), strict=True))
        try:
            return bool(expression(condition or ALWAYS).holds(self.graph.scope(self.facts | run)))
        except ExpressionError:
            return False

    def keeps(self, invariant: Invariant) -> bool | None:
        """None where the invariant does not apply."""
        read = (expression(text or ALWAYS).facts for text in (invariant.when, invariant.require))
        if self.answer is None and any("run.answer" in facts for facts in read):
            return None
        return self.shows(invariant.require) if self.shows(invariant.when) else None
