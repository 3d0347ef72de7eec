"""Whether a candidate's validation score is below its parent's, from as few episodes as prove it."""

from pgraph.evolution.gates.pairs import Pair, chunks, lead
from pgraph.evolution.search import Candidate, Search

_FEWEST_AT_ONCE = 10
_CLEAR_LOSS, _AHEAD = 2.0, 1.0
"""Leads at which a candidate is given up, and at which the starting graph may stay behind."""


def first_look(search: Search) -> int:
    return max(_FEWEST_AT_ONCE, len(search.validation) // 9 + 1)


async def validate_against_parent(candidate: Candidate, search: Search) -> None:
    """Stops once the candidate is clearly losing, or full scores on the rest would not save it.

    If it gets through, its parent has either run on every task, or cannot draw level on those left.
    """
    parent = search.parent
    for chunk in chunks(search.validation, first_look(search)):
        if candidate.episodes and -_CLEAR_LOSS < lead(validation_pairs(candidate, search)) < _AHEAD:
            await search.validate(parent)  # in a close race, each of its scores may end it
        if lead(validation_pairs(candidate, search)) <= -_CLEAR_LOSS or _best_margin(candidate, parent, search) < 0:
            return
        await search.validate(candidate, len(candidate.episodes) + len(chunk))
    while parent.score is None and (margin := _best_margin(parent, candidate, search)) >= 0:
        await search.validate(parent, len(parent.episodes) + max(int(margin) + 1, _FEWEST_AT_ONCE))


def validation_pairs(candidate: Candidate, search: Search) -> list[Pair]:
    """On the tasks that both graphs have run."""
    return list(map(Pair, search.validation, search.parent.episodes, candidate.episodes))


def _best_margin(one: Candidate, rival: Candidate, search: Search) -> float:
    """One graph's total score less its rival's, if every task that either has not run went its way."""
    best = sum(each.score for each in one.episodes) + len(search.validation) - len(one.episodes)
    return round(best - sum(each.score for each in rival.episodes), 9)
