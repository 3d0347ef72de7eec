"""The way that episodes took through a graph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from pgraph.agents.tracker import Tracker
from pgraph.core.episode import Episode
from pgraph.graph.schema import Graph


def trail(graph: Graph, episode: Episode) -> Iterator[tuple[str, Sequence[int]]]:
    """For each step, its node and the numbers of the edges that led there. Only a strict run stores them."""
    if any(step.edges for step in episode.steps):
        yield from ((step.node or "", step.edges) for step in episode.steps)
        return
    tracker = Tracker(graph, episode)
    for step in episode.steps:
        at = tracker.locate(step)
        yield (at.node.id, at.trail) if at else ("", ())
        tracker.follow(step)


def edge_scores(graph: Graph, episodes: Sequence[Episode]) -> dict[int, tuple[int, float]]:
    """By an edge's number: how many episodes took it, and their mean score."""
    scores = defaultdict(list)
    for episode in episodes:
        for number in {number for _, edges in trail(graph, episode) for number in edges}:
            scores[number].append(episode.score)
    return {number: (len(scores[number]), round(fmean(scores[number]), 3)) for number in sorted(scores)}
