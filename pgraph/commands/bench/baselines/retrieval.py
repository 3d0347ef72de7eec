"""The one retriever that all methods share: BM25, which needs no model."""

import re
from collections.abc import Sequence


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        from bm25s import BM25

        self._size = len(texts)
        self._bm25 = BM25()
        if texts:
            self._bm25.index([_words(text) for text in texts], show_progress=False)

    def similarities(self, query: str) -> list[float]:
        """Of each text, scaled so that the most similar has 1."""
        scores: list[float] = self._bm25.get_scores(_words(query)).tolist() if self._size else []
        highest = max(scores, default=0.0) or 1.0
        return [score / highest for score in scores]

    def ranked(self, query: str) -> list[int]:
        """The texts' positions, most similar first."""
        return best_first(self.similarities(query))


def best_first(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda position: -scores[position])


def _words(text: str) -> list[str]:
    """Never none, which bm25s cannot take."""
    return re.findall(r"\w+", text.casefold()) or ["-"]
