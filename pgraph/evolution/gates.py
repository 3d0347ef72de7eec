"""Gates decide whether a candidate replaces the retained graph."""

from collections.abc import Sequence
from statistics import fmean

from pgraph.core.episode import Episode
from pgraph.evolution.pairs import Pair, chunks, gain, saving
from pgraph.evolution.parts import Gate, Judgement
from pgraph.evolution.search import Candidate, Search
from pgraph.graph.readability import unreadable
from pgraph.graph.schema import Graph

_FEWEST_AT_ONCE = 10


class RetainingGate(Gate):
    """Keeps only the retained graph in the pool. The episodes of the others would fill the memory."""

    def select(self, search: Search) -> Candidate:
        search.pool[:] = [search.retained]
        return search.retained


class DefaultGate(RetainingGate):
    """Accepts a higher validation score and never a lower one, from as few episodes as prove which it is."""

    async def measure(self, candidate: Candidate, search: Search) -> None:
        if candidate is search.retained:
            await search.validate(candidate, _first_look(search))

    async def judge(self, candidate: Candidate, search: Search) -> Judgement:
        await self.race(candidate, search)
        before, after = search.parent.score, candidate.score
        if after is None:
            ran = len(candidate.episodes)
            return Judgement(False, f"losing after {ran} of {len(search.validation)} validation tasks")
        if before is None:
            return Judgement(True, f"validation {after:.2f}, which the starting graph could not reach")
        reason = f"validation {before:.2f} -> {after:.2f}"
        if ahead := gain(validation_pairs(candidate, search)):  # on the tasks where neither episode was spoiled
            return Judgement(ahead > 0, reason)
        accepted, why = await self.break_tie(candidate, search)
        return Judgement(accepted, f"{reason}, and {why}")

    async def race(self, candidate: Candidate, search: Search) -> None:
        """Validates each of the two graphs for as long as full scores on the rest would let it draw level."""
        parent = search.parent
        for chunk in chunks(search.validation, _first_look(search)):
            if candidate.episodes and gain(validation_pairs(candidate, search)) <= 0:
                await search.validate(parent)  # each of its scores may end the race
            if _best_margin(candidate, parent, search) < 0:
                return
            await search.validate(candidate, len(candidate.episodes) + len(chunk))
        while parent.score is None and (margin := _best_margin(parent, candidate, search)) >= 0:
            await search.validate(parent, len(parent.episodes) + max(int(margin) + 1, _FEWEST_AT_ONCE))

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


def _first_look(search: Search) -> int:
    return max(_FEWEST_AT_ONCE, len(search.validation) // 9 + 1)


def _best_margin(one: Candidate, rival: Candidate, search: Search) -> float:
    """One graph's total score less its rival's, if every task that either has no score for went its way."""
    best = sum(1 if each.is_spoiled else each.score for each in one.episodes)
    best += len(search.validation) - len(one.episodes)
    return round(best - sum(each.score for each in rival.episodes), 9)
