"""Gaps and shadowed edges, found by trying a node's `when` expressions on telling facts.

Edges that merely overlap are no fault: their order is their priority.
"""

import math
import random
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from pgraph.documents.schema import Place
from pgraph.graph.expressions import ALWAYS, ExpressionError, Facts, describe_facts, expression
from pgraph.graph.probes import is_simple, probes, spelt_out
from pgraph.graph.schema import Edge, Graph

_EVALUATIONS = 300_000
"""For a whole graph. A fork with more combinations than its share is sampled."""
_REMEDY = "To give it priority, move it above that edge"


class _Trial(NamedTuple):
    """Edges are named by their rank at the fork."""

    gap: Facts | None
    rivals: dict[int, int]
    """For an edge that held and lost, the edge that won."""
    losers: set[int]
    """The edges that are proved never to be the first that holds."""


def fork_problems(graph: Graph) -> Iterator[tuple[str, Place]]:
    forks: defaultdict[tuple[str, bool], list[int]] = defaultdict(list)
    unconditional: dict[tuple[str, bool], Edge] = {}
    ends = {name for routine in graph.routines.values() for name in routine.ends}
    for index, edge in enumerate(graph.all_edges):
        fork = edge.source, edge.on_error
        if not (edge.when or edge.condition or graph.is_placeholder(edge)):
            unconditional.setdefault(fork, edge)
        elif edge.when and edge.source not in ends:
            forks[fork].append(index)
            if rival := unconditional.get(fork):
                cause = f"with no model: {rival} comes first and has no condition"
                yield f"The edge {edge} is shadowed in a strict run {cause}. {_REMEDY}.", graph.edge_place(index)
    limit = max(16, min(5000, _EVALUATIONS // max(1, sum(map(len, forks.values())))))
    places = {n.id: (*r.place, "nodes", i) for r in graph.routines.values() for i, n in enumerate(r.nodes)}
    inputs = (name for routine in graph.routines.values() for name in routine.inputs)
    computed = frozenset((*inputs, *(name for node in graph.all_nodes for name in node.set)))
    for (source, on_error), indices in forks.items():
        edges = [graph.all_edges[index] for index in indices]
        trial = _try(tuple(spelt_out(graph, edge.when).text for edge in edges), limit, computed)
        has_fallback = on_error or any(not edge.when and not edge.on_error for edge in graph.edges_from(source))
        if trial.gap is not None and not has_fallback:
            yield f"The node {source!r} has a gap: no edge applies{_when(trial.gap)}.", places[source]
        for rank, problem in _edge_problems(edges, trial):
            yield f"The edge {edges[rank]} {problem}.", graph.edge_place(indices[rank])


def dead_edges(graph: Graph) -> list[str]:
    """The problems of edges that code never takes, without the gaps."""
    return [message for message, place in fork_problems(graph) if place[-2] == "edges"]


def _edge_problems(edges: list[Edge], trial: _Trial) -> Iterator[tuple[int, str]]:
    catch_all = next((rank for rank, edge in enumerate(edges) if edge.when == ALWAYS), len(edges))
    for rank, edge in enumerate(edges):
        winner = trial.rivals.get(rank)
        rival = edges[catch_all] if rank > catch_all else None if winner is None else edges[winner]
        is_never_first = rank > catch_all or rank in trial.losers
        if rival and rival.when == edge.when and (edge.condition or rival.condition):
            continue  # a choice that is left to a model
        if rank == catch_all:
            continue  # even after edges that cover everything, it catches absent facts
        if rival and rival.when == edge.when:
            yield rank, f"is shadowed in a strict run with no model: {rival} comes first. {_REMEDY}"
        elif is_never_first:
            yield rank, f"is shadowed: {rival} comes first. {_REMEDY}" if rival else "can never apply"


def _when(facts: Facts) -> str:
    return f" when {describe_facts(facts)}" if facts else ""


@lru_cache(maxsize=1024)
def _try(whens: tuple[str, ...], limit: int, computed: frozenset[str]) -> _Trial:
    """Nothing is claimed of an expression that probes do not suit, nor of what values the graph's own `set` gives."""
    expressions = {rank: each for rank, each in enumerate(map(expression, whens)) if is_simple(each)}
    values, complete, guessed = probes(expressions.values())
    if guessed:
        return _Trial(None, {}, set())
    free = {rank for rank, each in expressions.items() if computed.isdisjoint(n.split(".")[0] for n in each.facts)}
    is_small = math.prod(map(len, values.values())) <= limit
    draw = random.Random(0)
    sampled = ([draw.choice(options) for options in values.values()] for _ in range(limit))
    gap, winners, rivals = None, set(), dict[int, int]()
    for combination in product(*values.values()) if is_small else sampled:
        facts = dict(zip(values, combination, strict=True))
        holding: list[int] = []
        try:
            holding.extend(rank for rank, each in expressions.items() if each.holds(facts))
        except ExpressionError:  # such as null against a number: the edges before this one still count
            if not holding:
                continue
        if not holding and gap is None and len(free) == len(whens):
            gap = facts
        winners.update(holding[:1])
        for rank in holding[1:]:
            rivals.setdefault(rank, holding[0])
    return _Trial(gap, rivals, expressions.keys() - winners if complete and is_small else set())
