"""Each edge's worth, and the verdict on it."""

from collections import Counter

from pgraph.commands.ablate.removal import cut_off, stranded, without
from pgraph.commands.ablate.subject import Subject
from pgraph.commands.ablate.trials import Trials, effect_of
from pgraph.display.inspection.traffic import moves_of, taken_in
from pgraph.results.ablate import EdgeWorth, Effect, Verdict


class Worths:
    def __init__(self, subject: Subject, trials: Trials, margin: float) -> None:
        self._graph, self._mode = subject.graph, subject.experiment.settings.mode
        self._trials, self._margin = trials, margin
        self._effects: list[Effect] = []

    async def measure(self) -> None:
        """Nodes that are cut off stay, since a solver that calls their tools is still advised from there."""
        graph, trials = self._graph, self._trials
        await trials.begin()
        while (number := len(self._effects) + 1) <= len(graph.all_edges):
            smaller = without(graph, [number])
            pairs = await trials.pairs(smaller, f"without edge {number}")
            await trials.confirm(smaller, pairs)
            self._effects = [] if await trials.drop_lucky_draw() else [*self._effects, effect_of(pairs)]

    def so_far(self) -> list[EdgeWorth]:
        """Verdicts are given last, since only a later edge may show that episodes vary."""
        graph, trials = self._graph, self._trials
        used = Counter(edge for episode in trials.whole for edge in taken_in(moves_of(graph, episode, self._mode)))
        varies, worths = bool(trials.chance.differed), []
        for number, (edge, effect) in enumerate(zip(graph.all_edges, self._effects, strict=False), 1):
            smaller = without(graph, [number])
            worth = EdgeWorth(
                **dict(effect),
                number=number,
                edge=edge,
                verdict=_verdict(effect, used[number - 1], varies, self._margin),
                used=used[number - 1],
                cuts_off=cut_off(graph, smaller),
                strands=stranded(graph, smaller),
            )
            worths.append(worth)
        return worths


def _verdict(effect: Effect, used: int, varies: bool, margin: float) -> Verdict:
    low, high = effect.interval
    if high < 0:
        return "helps"
    if low > 0:
        return "harms"
    if not varies and effect.worse and not effect.better:
        return "helps here"
    if not varies and effect.better and not effect.worse:
        return "harms here"
    if not used and effect.is_unseen:  # an edge that is only offered can still sway the solver
        return "not exercised"
    if effect.is_nothing(margin):
        return "no effect"
    return "saves tokens" if effect.is_dearer and not (effect.better or effect.worse) else "unclear"
