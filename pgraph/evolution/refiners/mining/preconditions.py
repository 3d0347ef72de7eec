"""Choosing preconditions: the conditions that good runs meet, and that bad runs break more often than chance has it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from pgraph.core.episode import Episode
from pgraph.evolution.refiners.mining.conditions import Predicate, Runs, conditions, may_write, union
from pgraph.evolution.refiners.mining.readings import Reader
from pgraph.evolution.refiners.mining.rules import sampled
from pgraph.graph.schema import Precondition

_BAD_AMONG_REFUSED = 0.95
_REFUSED_AMONG_GOOD = 0.1
_CHANCE = 0.05
_FEWEST_TASKS_CAUGHT = 2


def mine_preconditions(episodes: Sequence[Episode], read: Reader) -> list[Precondition]:
    """Writes first, and the surest first. A bad run is blamed on one condition, and not on its other calls too."""
    episodes = sampled(episodes)
    if any("calls" in facts for each in episodes for facts in (each.given, *(step.facts for step in each.steps))):
        return []  # that fact hides the built-in name, which the conditions read
    judge = _Judge(episodes)
    left = [each for each in conditions(episodes, read, judge.good) if judge.is_harmless(each)]
    chosen: list[Predicate] = []
    while supported := [each for each in left if judge.is_supported(each, chosen)]:
        chosen.append(min(supported, key=lambda each: (not may_write(each.tool), judge.chance(each))))
        judge.explained |= chosen[-1].refused
    chosen.sort(key=lambda each: each.tool)
    return [Precondition(tool=each.tool, when=each.when, reason=each.reason) for each in chosen]


class _Judge:
    def __init__(self, episodes: Sequence[Episode]) -> None:
        bar = fmean(episode.score for episode in episodes) - 1e-9
        self.good = union(1 << number for number, episode in enumerate(episodes) if episode.score >= bar)
        self.explained: Runs = 0
        self._of_task: defaultdict[str, Runs] = defaultdict(int)
        self._calling: defaultdict[str | None, Runs] = defaultdict(int)
        for number, episode in enumerate(episodes):
            self._of_task[episode.task_id] |= 1 << number
            for step in episode.steps:
                self._calling[step.tool] |= 1 << number

    def is_harmless(self, condition: Predicate) -> bool:
        """Whether good runs meet it, and next to none is refused."""
        refused, good = condition.refused, condition.judged & self.good
        wronged = (refused & good).bit_count()
        limit = min((1 - _BAD_AMONG_REFUSED) * refused.bit_count(), _REFUSED_AMONG_GOOD * good.bit_count())
        return bool(refused and good) and wronged <= limit

    def is_supported(self, condition: Predicate, chosen: Sequence[Predicate]) -> bool:
        caught = condition.refused & ~self.good & ~self.explained
        if not caught:
            return False
        # What one tool is known to need, such as a login, takes little evidence for another that writes.
        is_known = any(each.when == condition.when for each in chosen)
        if is_known and may_write(condition.tool) and not condition.refused & self.good:
            return True
        return self._tasks(caught) >= _FEWEST_TASKS_CAUGHT and self.chance(condition) <= _CHANCE

    def chance(self, condition: Predicate) -> float:
        """Of so few good runs among the refused, by Fisher's exact test.

        A value or a threshold may only mark a hard task. So there tasks are counted, and the search is charged for.
        """
        count: Callable[[Runs], int] = self._tasks if condition.rivals else int.bit_count
        runs = self._calling[condition.tool] & ~self.explained
        wronged, caught, passed, missed = (
            count(runs & refused & good)
            for refused in (condition.refused, ~condition.refused)
            for good in (self.good, ~self.good)
        )
        good, bad, drawn = wronged + passed, caught + missed, wronged + caught
        ways = sum(math.comb(good, few) * math.comb(bad, drawn - few) for few in range(wronged + 1))
        return ways / math.comb(good + bad, drawn) * max(1, condition.rivals)

    def _tasks(self, runs: Runs) -> int:
        return sum(bool(runs & each) for each in self._of_task.values())
