"""Which episodes tell the refiner most: every kind of failure, the better run most like each, every kind of success."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import takewhile, zip_longest
from typing import NamedTuple

from pgraph.core.episode import Episode

_MOST_CONTRASTS = 8
_MOST_ALIKE = 3


class Exhibit(NamedTuple):
    episode: Episode
    is_new: bool
    """Whether it is the first of its kind."""
    better: Episode | None = None
    """For a failure, the higher scorer that went the same way for longest."""
    is_partner: bool = False
    """Whether it is a better run of the task of the case before it."""

    @property
    def failed(self) -> bool:
        return self.episode.score < 1


def ranked(episodes: Sequence[Episode]) -> list[Exhibit]:
    """The most telling first. One of every kind comes before a second of any, and a common kind before a rare one."""
    turns = [[each for each in turn if each] for turn in zip_longest(*_kinds(episodes))]
    if not turns:
        return []
    cases: dict[int, Exhibit] = {}
    for rank, failure in enumerate(each for each in turns[0] if each.score < 1):
        better = _best_alike(failure, episodes) if rank < _MOST_CONTRASTS else None
        cases[id(failure)] = Exhibit(failure, True, better)
        if better:
            cases.setdefault(id(better), Exhibit(better, True))
    for episode in turns[0]:
        cases.setdefault(id(episode), Exhibit(episode, True))
    for episode in sorted((each for turn in turns[1:] for each in turn), key=lambda each: each.score >= 1):
        cases.setdefault(id(episode), Exhibit(episode, False))
    return list(cases.values())


def paired(episodes: Sequence[Episode]) -> list[Exhibit]:
    """For logs, which may hold several runs of a task. Its worst beside its best shows what made the difference.

    Those pairs come first, one of each kind of failure before a second. Of the rest, few look-alike successes stay.
    """
    by_task = defaultdict(list)
    for episode in episodes:
        by_task[episode.task_id].append(episode)
    worst = [min(runs, key=lambda each: each.score) for runs in by_task.values()]
    better = {each.task_id: _best_alike(each, by_task[each.task_id]) for each in worst}
    cases = []
    for turn in zip_longest(*_kinds([each for each in worst if better[each.task_id]])):
        for failure in filter(None, turn):
            if partner := better[failure.task_id]:
                cases += [Exhibit(failure, True, partner), Exhibit(partner, True, is_partner=True)]
    shown = {id(case.episode) for case in cases}
    kinds = _kinds([each for each in episodes if id(each) not in shown])
    return cases + ranked([each for kind in kinds for each in (kind if kind[0].score < 1 else kind[:_MOST_ALIKE])])


def shared_steps(one: Episode, other: Episode) -> int:
    """For how many steps the two called the same tools."""
    return sum(takewhile(bool, (a.tool == b.tool for a, b in zip(one.steps, other.steps, strict=False))))


def _kinds(episodes: Sequence[Episode]) -> list[list[Episode]]:
    """Answers and feedback tell kinds apart only where they recur, as class labels do."""
    seen = Counter(text for each in episodes for text in {each.answer, each.feedback})
    kinds: defaultdict[Hashable, list[Episode]] = defaultdict(list)
    for each in sorted(episodes, key=lambda each: each.score):
        labels = tuple(text for text in (each.answer, each.feedback) if seen[text] > 1)
        last_node = each.steps[-1].node if each.steps else None
        has_faults = any(step.faults for step in each.steps)
        kinds[each.score < 1, each.status, last_node, frozenset(each.tools), has_faults, labels].append(each)
    return sorted(kinds.values(), key=len, reverse=True)


def _best_alike(failure: Episode, episodes: Sequence[Episode]) -> Episode | None:
    better = (other for other in episodes if other.score > failure.score)
    return max(better, key=lambda other: (other.score, shared_steps(failure, other)), default=None)
