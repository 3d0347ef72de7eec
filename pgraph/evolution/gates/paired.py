"""The default gate. It never accepts a lower validation score."""

from collections.abc import Sequence

from pgraph.core.episode import Episode
from pgraph.core.task import Task
from pgraph.evolution.gates.pairs import Pair, chunks, cross_section, gain, is_repeat, lead, saving, size, tokens
from pgraph.evolution.gates.simple import RetainingGate
from pgraph.evolution.gates.validation import first_look, validate_against_parent, validation_pairs
from pgraph.evolution.parts import Judgement
from pgraph.evolution.search import Candidate, Search
from pgraph.graph.schema import Graph

_FIRST_SCREENED = 4
_CONFIRMATIONS = (4, 8, 8)
"""The most tasks in each fresh draw."""
_SETTLED, _CONFIRMED = 1.4, 0.5
"""The lead at which no further draw is made, and the lead that the draws must show."""
_BEYOND_LUCK = 2.0
"""The lead on validation at which no tokens are spent on confirming it."""
_PROOF_OF_DETERMINISM = 8
"""Fresh episodes that repeated the stored ones, with none that did not."""


class PairedGate(RetainingGate):
    """Screen, validate, confirm. Both graphs run the same tasks, and share the replies to unchanged steps."""

    def __init__(self) -> None:
        self._repeated: list[bool] = []
        """For each fresh episode so far, whether it was the same as the stored one."""

    async def measure(self, candidate: Candidate, search: Search) -> None:
        if candidate is search.retained:
            await search.validate(candidate, first_look(search))

    async def judge(self, candidate: Candidate, search: Search) -> Judgement:
        if not await _passes_screen(candidate.graph, search):
            return Judgement(False, "no better on the training tasks that it was meant to fix")

        await validate_against_parent(candidate, search)
        parent, count = search.parent, len(search.validation)
        if candidate.score is None:
            return Judgement(False, f"losing after {len(candidate.episodes)} of {count} validation tasks")
        if parent.score is None:
            reason = f"validation {candidate.score:.2f}, which the starting graph could not reach"
        else:
            reason = f"validation {parent.score:.2f} -> {candidate.score:.2f}"

        pairs = validation_pairs(candidate, search)
        if lead(pairs) >= _BEYOND_LUCK and any(tokens(pair.retained) for pair in pairs):
            return Judgement(True, reason)
        saved = saving(pairs)
        if candidate.score == parent.score:
            pairs = await training_pairs(candidate.graph, search.batch, search, "break tie")
            if gain(pairs) == 0:
                accepted, why = _between_equals(saved, size(candidate.graph) < size(parent.graph))
                return Judgement(accepted, f"{reason}, and {why}")
            reason += ", and better in training" if gain(pairs) > 0 else ", and worse in training"
        if gain(pairs) <= 0:
            return Judgement(False, reason)

        fresh = await self._fresh_pairs(candidate.graph, pairs, search)
        if fresh is None or lead(fresh) >= _CONFIRMED:
            return Judgement(True, reason)
        if saved > 0 and gain(fresh) >= 0:
            return Judgement(True, f"{reason}, and it spends fewer tokens")
        return Judgement(False, f"{reason}, but fresh episodes did not confirm it")

    async def _fresh_pairs(self, graph: Graph, pairs: Sequence[Pair], search: Search) -> list[Pair] | None:
        """Replay can freeze a lucky draw, so both graphs run again on tasks where their scores differed.

        None where chance plays no part.
        """
        if search.is_free(
            [episode for pair in pairs if pair.difference for episode in (pair.retained, pair.candidate)]
        ):
            return None
        fresh: list[Pair] = []
        for draw, most in enumerate(_CONFIRMATIONS, 1):
            if self._is_deterministic or abs(lead(fresh)) >= _SETTLED:
                break
            tasks, before, after = zip(*cross_section(pairs, most), strict=True)
            before = await self._again(search.parent.graph, tasks, before, draw, search)
            after = await self._again(graph, tasks, after, draw, search)
            fresh += map(Pair, tasks, before, after)
        return None if self._is_deterministic else fresh

    async def _again(
        self, graph: Graph, tasks: Sequence[Task], stored: Sequence[Episode], draw: int, search: Search
    ) -> tuple[Episode, ...]:
        paid = [task for task, episode in zip(tasks, stored, strict=True) if not search.is_free([episode])]
        episodes = await search.run(graph, paid, "confirm", search.number * len(_CONFIRMATIONS) + draw)
        again = {episode.task_id: episode for episode in episodes}
        self._repeated += [is_repeat(old, again[old.task_id]) for old in stored if old.task_id in again]
        return tuple(again.get(old.task_id, old) for old in stored)

    @property
    def _is_deterministic(self) -> bool:
        return len(self._repeated) >= _PROOF_OF_DETERMINISM and all(self._repeated)


def _between_equals(saved: int, is_smaller: bool) -> tuple[bool, str]:
    if saved:
        return saved > 0, "it spends fewer tokens" if saved > 0 else "it spends more tokens"
    return is_smaller, "the graph is smaller" if is_smaller else "no better in training"


async def _passes_screen(graph: Graph, search: Search) -> bool:
    """Whether it is smaller, mends a training failure or saves tokens. Edits that reach no failure pass too."""
    if size(graph) < size(search.parent.graph):
        return True
    failed = {task.id: (task, episode) for task, episode in search.batch if episode.score < 1}
    pairs: list[Pair] = []
    for chunk in chunks([task for task, _ in failed.values()], _FIRST_SCREENED):
        pairs += await training_pairs(graph, [failed[task.id] for task in chunk], search, "screen")
        if gain(pairs) > 0:
            return True
    if not any(pair.touched for pair in pairs):
        return True
    if gain(pairs) < 0 or not any(tokens(episode) for _, episode in search.batch):
        return False
    return saving(await training_pairs(graph, search.batch, search, "screen")) > 0


async def training_pairs(graph: Graph, batch: Sequence[tuple[Task, Episode]], search: Search, phase: str) -> list[Pair]:
    episodes = await search.run(graph, [task for task, _ in batch], phase)
    return [Pair(task, before, after) for (task, before), after in zip(batch, episodes, strict=True)]
