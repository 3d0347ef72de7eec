"""The parts that a round is made of: by default, as published, and where a graph is built once."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pgraph.evolution.bundles import whole, without_harm
from pgraph.evolution.drafts import Draft
from pgraph.evolution.gates.paired import PairedGate
from pgraph.evolution.gates.simple import OpenGate, PaperGate
from pgraph.evolution.parts import Gate
from pgraph.evolution.revisions import FirstProposal, RevisedProposal
from pgraph.evolution.search import Search
from pgraph.graph.schema import Graph


@dataclass(frozen=True)
class RoundRules:
    drafting: type[FirstProposal]
    gate: Callable[[], Gate]
    split: Callable[[Graph, Search], Awaitable[Graph | None]]
    """The part of a rejected candidate that deserves a judgement of its own, if any."""
    repeat: Callable[[int], int]
    """A round's repeat number. Rounds with the same one share their replies."""
    is_solved: Callable[[Draft, Search], Awaitable[bool]]
    """Whether the parent's scores leave nothing to learn."""


async def _has_full_scores(parent: Draft, search: Search) -> bool:
    if parent.failures or any(episode.score < 1 for episode in search.parent.episodes):
        return False
    await search.validate(search.parent)
    return search.parent.score == 1


async def _never(parent: Draft, search: Search) -> bool:
    return False


def _replayed(number: int) -> int:
    return 0


def _afresh(number: int) -> int:
    return number


DEFAULT = RoundRules(RevisedProposal, PairedGate, without_harm, _replayed, _has_full_scores)
PAPER = RoundRules(FirstProposal, PaperGate, whole, _afresh, _never)
ONCE = RoundRules(FirstProposal, OpenGate, whole, _replayed, _never)
