"""The gates of the published method, and what all built-in gates share."""

from pgraph.evolution.parts import Gate, Judgement
from pgraph.evolution.search import Candidate, Search


class RetainingGate(Gate):
    """Keeps only the retained graph in the pool. The episodes of the others would fill the memory."""

    def select(self, search: Search) -> Candidate:
        search.pool[:] = [search.retained]
        return search.retained


class PaperGate(RetainingGate):
    """Compares the means on all of validation, and accepts a tie."""

    def judge(self, candidate: Candidate, search: Search) -> Judgement:
        before, after = search.parent.score or 0.0, candidate.score or 0.0
        return Judgement(after >= before, f"validation {before:.2f} -> {after:.2f}")


class OpenGate(Gate):
    """Accepts anything, as when a graph is built once."""

    def judge(self, candidate: Candidate, search: Search) -> Judgement:
        return Judgement(True, "built once, with no validation")
