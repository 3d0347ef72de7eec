"""Which edges episodes were offered, which they took, and how they then scored."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from pgraph.agents.tracker import Tracker
from pgraph.compare.comparison import is_refused, troubles
from pgraph.core.episode import Episode, automatic_share
from pgraph.core.tools.tool import FINISH, RESPOND
from pgraph.graph.branches import NO_NUMBER
from pgraph.graph.neighbourhood import Route, routes_from
from pgraph.graph.schema import Graph
from pgraph.runtime.outlines import outline


class Move(NamedTuple):
    """One step's edges, by their numbers in `Graph.all_edges`."""

    offered: frozenset[int] = frozenset()
    taken: frozenset[int] = frozenset()
    node: str | None = None
    """Where its call stands."""
    trail: tuple[int, ...] = ()
    """The way there from the step before, in order."""

    @property
    def followed(self) -> bool | None:
        """None if the graph had nothing to offer."""
        return bool(self.taken) if self.offered else None


def strict_moves(graph: Graph, episode: Episode) -> Iterator[Move]:
    for step in episode.steps:
        walked = frozenset(step.edges)
        yield Move(walked, walked, step.node, tuple(step.edges))


def advised_moves(graph: Graph, episode: Episode) -> Iterator[Move]:
    """An edge is taken when it was among the next steps, and the agent called the tool that it leads to."""
    tracker = Tracker(graph, episode)
    for number, step in enumerate(episode.steps, 1):
        # To talk to the user is not to leave a graph that says nothing of talking, and nor is a call that it refused.
        is_talk = step.tool == RESPOND or (not step.tool and not step.error and number < len(episode.steps))
        if (is_talk and not graph.nodes_for(RESPOND)) or is_refused(step):
            yield Move()
            tracker.follow(step)
            continue
        # The paper's guidance begins at a node, and stands nowhere after a miss. Ours begins at None.
        is_lost = step.node is None and episode.steps[0].node is not None
        routes = [] if is_lost else tracker.routes
        is_void = step.error == "reply" or step.ends not in (None, "done")
        at = None if is_void else tracker.locate(step)
        taken = [route for route in routes if route.position is at]
        # A graph may have a node for `finish` itself, after which no step is left to reach the end.
        closing = [way for to in taken if to.target.tool == FINISH for way in routes_from(to.position.done())]
        place = (at.node.id, at.trail) if at and taken else (None, ())
        yield Move(_edges(routes + closing), _edges(taken + closing), *place)
        tracker.follow(step)


def planned_moves(graph: Graph, episode: Episode) -> Iterator[Move]:
    """The steps name the plan's nodes, which say nothing of the graph that the planner was shown."""
    return advised_moves(graph, replace(episode, steps=[replace(step, node=None) for step in episode.steps]))


def moves_of(graph: Graph, episode: Episode, mode: str) -> list[Move]:
    """One for each step."""
    return list({"strict": strict_moves, "planned": planned_moves}.get(mode, advised_moves)(graph, episode))


def _edges(routes: Iterable[Route]) -> frozenset[int]:
    return frozenset(branch.number for route in routes for branch in route.branches) - {NO_NUMBER}


def taken_in(moves: list[Move]) -> set[int]:
    return {edge for move in moves for edge in move.taken}


def ignored_in(moves: list[Move]) -> set[int]:
    """The edges that were offered at a step which took none. To take another way of a fork ignores nothing."""
    return {edge for move in moves if move.followed is False for edge in move.offered}


class Use(NamedTuple):
    """Of one edge, counted in episodes."""

    offered: int
    taken: int
    ignored: int
    score: float | None
    """The mean of those that took it."""


class Traffic:
    """Of one graph."""

    def __init__(self) -> None:
        self.episodes: list[Episode] = []
        """In outline, and without the spoiled."""
        self._offered = Counter[int]()
        self._ignored = Counter[int]()
        self._scores: dict[int, list[float]] = defaultdict(list)

    @property
    def automatic(self) -> float | None:
        """The share of steps that code took."""
        return automatic_share(self.episodes) if self.episodes else None

    @property
    def troubles(self) -> dict[str, int]:
        return dict(troubles(self.episodes))

    def add(self, episode: Episode, moves: list[Move]) -> None:
        if episode.is_spoiled:
            return
        self.episodes.append(outline(episode))
        self._offered.update({edge for move in moves for edge in move.offered})
        self._ignored.update(ignored_in(moves))
        for edge in taken_in(moves):
            self._scores[edge].append(episode.score)

    def of(self, edge: int) -> Use:
        scores = self._scores[edge]
        return Use(self._offered[edge], len(scores), self._ignored[edge], fmean(scores) if scores else None)
