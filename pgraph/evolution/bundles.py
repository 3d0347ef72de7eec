"""Splitting a rejected bundle of edits: take back each change in turn, and see whether its failures go away."""

from collections.abc import Sequence

from pgraph.evolution.gates.paired import training_pairs
from pgraph.evolution.gates.pairs import Pair
from pgraph.evolution.history import mean_score
from pgraph.evolution.search import Search
from pgraph.graph import checks
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import Edge, Graph, Precondition

_TASKS, _WITNESSES = 20, 3
_MOST_TRIALS = 12
_MOST_CHANGES = 24
"""A larger bundle is a new procedure, whose parts do not stand alone."""

Change = str | tuple[str, str] | Precondition
"""A node that was deleted or replaced, all edges between two nodes, or a precondition that came or went."""


async def without_harm(bundle: Graph, search: Search) -> Graph | None:
    """The bundle without the changes that made training tasks fail. Most trials replay: a change touches few steps."""
    parent = search.parent.graph
    changes = changes_between(parent, bundle)
    if not 2 <= len(changes) <= _MOST_CHANGES:
        return None
    pairs = await training_pairs(bundle, search.batch[:_TASKS], search, "split")
    failures = [pair for pair in pairs if pair.touched and pair.candidate.score < 1]
    witnesses = sorted(failures, key=lambda pair: pair.difference)[:_WITNESSES]
    if not witnesses:
        return None
    kept, best = bundle, mean_score([pair.candidate for pair in witnesses])
    # Later changes go first: taking back an early step could hide a harmful one behind it.
    for suspect in _reached(changes[::-1], witnesses, bundle)[:_MOST_TRIALS]:
        trial = taken_back(suspect, kept, parent)
        if best < 1 and trial.parts != parent.parts and not checks.errors(trial):
            score = mean_score(await search.run(trial, [pair.task for pair in witnesses], "split"))
            if score > best:
                kept, best = trial, score
    return None if kept is bundle else kept


async def whole(bundle: Graph, search: Search) -> None:
    """Stands in for `without_harm` where a bundle is never split."""


def changes_between(old: Graph, new: Graph) -> list[Change]:
    """A new node belongs to its edges, and a deleted node's edges belong to it."""
    nodes = [node.id for node in old.nodes if new.by_id.get(node.id) != node]
    ends = dict.fromkeys((edge.source, edge.target) for edge in (*old.edges, *new.edges))
    edges = [pair for pair in ends if set(pair) <= new.by_id.keys() and _joining(old, pair) != _joining(new, pair)]
    rules = [each for each in (*old.preconditions, *new.preconditions) if each not in old.parts & new.parts]
    return [*nodes, *edges, *rules]


def taken_back(change: Change, graph: Graph, old: Graph) -> Graph:
    """The graph with that one thing as it was in the old graph."""
    if isinstance(change, Precondition):
        others = tuple(each for each in graph.preconditions if each != change)
        return graph.replace(preconditions=(*others, change) if change in old.preconditions else others)
    nodes, edges = dict(graph.by_id), list(graph.edges)
    if isinstance(change, str):
        was_deleted = change not in nodes
        nodes[change] = old.by_id[change]
        restored = [edge for edge in old.edges if was_deleted and change in (edge.source, edge.target)]
    else:
        edges = [edge for edge in edges if (edge.source, edge.target) != change]
        restored = _joining(old, change)
    for edge in restored:
        if edge.source in nodes and edge.target in nodes:
            edges.insert(_place(edge, edges, old), edge)
    needed = {*old.by_id, *(end for edge in edges for end in (edge.source, edge.target))}
    return graph.replace(nodes=tuple(node for node in nodes.values() if node.id in needed), edges=tuple(edges))


def _joining(graph: Graph, ends: tuple[str, str]) -> list[Edge]:
    return [edge for edge in graph.edges_from(ends[0]) if edge.target == ends[1]]


def _place(edge: Edge, edges: Sequence[Edge], old: Graph) -> int:
    """Before the edges that it used to outrank, and before a fallback, which would shadow it."""
    siblings = old.edges_from(edge.source)
    outranked = {(each.target, each.when) for each in siblings[siblings.index(edge) + 1 :]}
    for index, other in enumerate(edges):
        if other.source == edge.source and (other.when == ALWAYS or (other.target, other.when) in outranked):
            return index
    return len(edges)


def _reached(changes: Sequence[Change], witnesses: Sequence[Pair], graph: Graph) -> list[Change]:
    """The changes that these episodes can have met."""
    steps = [step for pair in witnesses for step in pair.candidate.steps]
    left = {step.node or graph.start for step in steps}
    waiting, seen = list(left), set(left)
    while waiting:
        for edge in graph.edges_from(waiting.pop()):
            seen.add(edge.target)
            if edge.target not in left and not graph.by_id[edge.target].tool:  # a step passes through it
                left.add(edge.target)
                waiting.append(edge.target)

    def is_reached(change: Change) -> bool:
        if isinstance(change, Precondition):
            return any(step.tool == change.tool for step in steps)
        if isinstance(change, str):
            return change in seen or change not in graph.by_id
        return change[0] in left

    return list(filter(is_reached, changes))
