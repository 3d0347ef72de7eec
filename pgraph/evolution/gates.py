"""Gates decide whether a candidate replaces the retained graph."""

from collections.abc import Awaitable, Sequence
from contextlib import suppress
from statistics import fmean

from pgraph.core.episode import Episode
from pgraph.evolution.pairs import Pair, chunks, gain, is_repeat, saving, tokens
from pgraph.evolution.parts import Gate, Judgement
from pgraph.evolution.search import Candidate, Search
from pgraph.graph.readability import unreadable
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.budget import TrainingLimit

_FIRST_SCREENED = 4


class RetainingGate(Gate):
    """Keeps only the retained graph in the pool. The episodes of the others would fill the memory."""

    def select(self, search: Search) -> Candidate:
        search.pool[:] = [search.retained]
        return search.retained


class DefaultGate(RetainingGate):
    """Accepts a higher validation score, and never a lower one."""

    def measure(self, candidate: Candidate, search: Search) -> Awaitable[None] | None:
        return search.validate(candidate) if candidate is search.retained else None

    async def judge(self, candidate: Candidate, search: Search) -> Judgement:
        with suppress(TrainingLimit):  # room is kept for the validation, which is what the screen would save
            if not await self.passes_screen(candidate.graph, search):
                return Judgement(False, "no better on the training tasks that it was meant to fix")
        await search.validate(candidate)
        reason = f"validation {search.parent.score:.2f} -> {candidate.score:.2f}"
        if ahead := gain(validation_pairs(candidate, search)):  # on the tasks where neither episode was spoiled
            return Judgement(ahead > 0, reason)
        accepted, why = await self.break_tie(candidate, search)
        return Judgement(accepted, f"{reason}, and {why}")

    async def passes_screen(self, graph: Graph, search: Search) -> bool:
        """No validation is spent on edits that change failed training episodes, and improve nothing at all."""
        failed = {task.id: episode for task, episode in search.batch if episode.score < 1}
        pairs: list[Pair] = []
        for tasks in chunks([task for task, _ in search.batch if task.id in failed], _FIRST_SCREENED):
            pairs += map(Pair, tasks, (failed[task.id] for task in tasks), await search.run(graph, tasks, "screen"))
            if gain(pairs) > 0:
                return True
        if all(is_repeat(pair.retained, pair.candidate) for pair in pairs):
            return True
        before, after = [pair.retained for pair in pairs], [pair.candidate for pair in pairs]
        burdens = zip(_burdens(graph, after).values(), _burdens(search.parent.graph, before).values(), strict=True)
        return any(own < theirs for own, theirs in burdens) or sum(map(tokens, after)) < sum(map(tokens, before))

    async def break_tie(self, candidate: Candidate, search: Search) -> Judgement:
        if better := gain(await training_pairs(candidate.graph, search)):
            return Judgement(better > 0, "better in training" if better > 0 else "worse in training")
        if saved := saving(validation_pairs(candidate, search)):
            return Judgement(saved > 0, f"it spends {'fewer' if saved > 0 else 'more'} tokens")
        theirs = _burdens(search.parent.graph, search.parent.episodes)
        for (less, more), own in _burdens(candidate.graph, candidate.episodes).items():
            if own != theirs[less, more]:
                is_less = own < theirs[less, more]
                return Judgement(is_less, f"it has {less if is_less else more}")
        return Judgement(False, "no better in training")


class PaperGate(RetainingGate):
    """Compares the means on all of validation, and accepts a tie."""

    def judge(self, candidate: Candidate, search: Search) -> Judgement:
        before, after = search.parent.score or 0.0, candidate.score or 0.0
        return Judgement(after >= before, f"validation {before:.2f} -> {after:.2f}")


class OpenGate(Gate):
    """Accepts anything, as when a graph is built once."""

    def judge(self, candidate: Candidate, search: Search) -> Judgement:
        return Judgement(True, "built once, with no validation")


def validation_pairs(candidate: Candidate, search: Search) -> list[Pair]:
    """On the tasks that both graphs have run."""
    return list(map(Pair, search.validation, search.parent.episodes, candidate.episodes))


async def training_pairs(graph: Graph, search: Search) -> list[Pair]:
    episodes = await search.run(graph, [task for task, _ in search.batch], "try")
    return [Pair(task, before, after) for (task, before), after in zip(search.batch, episodes, strict=True)]


def _burdens(graph: Graph, episodes: Sequence[Episode]) -> dict[tuple[str, str], float]:
    """What decides between equal scores and tokens, in order. Steps count only where there was a score to show."""
    text = graph.model_dump_json(exclude={"name", "description", "origin"}, exclude_defaults=True)
    return {
        ("fewer warnings", "more warnings"): len(unreadable(graph)),
        ("fewer steps", "more steps"): fmean([len(each.steps) for each in episodes if each.score] or [0]),
        ("less text and code", "more text and code"): len(text),
    }
