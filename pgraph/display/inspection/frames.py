"""The graph at each stop of the round slider."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pgraph.display.ablation import change
from pgraph.display.drawing import draw
from pgraph.display.grid import counts, share
from pgraph.display.inspection.run import Run
from pgraph.display.inspection.traffic import Traffic, Use
from pgraph.display.marks import Overlay
from pgraph.evolution.history import Round
from pgraph.graph.schema import Graph
from pgraph.results.ablate import EdgeWorth


@dataclass(frozen=True)
class EpisodeFrame:
    run: Run
    title: str
    old: Graph
    new: Graph
    round: Round | None = None

    @classmethod
    def of(cls, run: Run, round: Round) -> "EpisodeFrame":
        """An invalid candidate may not hold together, so its parent stands in."""
        parent = run.graphs[round.parent]
        candidate = run.graphs[round.candidate] if round.candidate and round.decision != "invalid" else parent
        return cls(run, f"Round {round.number}", parent, candidate, round)

    @cached_property
    def overlay(self) -> Overlay:
        return Overlay.of(self.old, self.new, self.run.reading(self.new.digest))

    @cached_property
    def sources(self) -> list[str]:
        """For each edge, the graph whose episodes it is counted in."""
        return [(self.old if each.change == "removed" else self.new).digest for each in self.overlay.edges]

    @cached_property
    def uses(self) -> list[Use]:
        edges = zip(self.sources, self.overlay.edges, strict=True)
        return [self.run.traffic[source].of(each.number) for source, each in edges]

    @cached_property
    def worths(self) -> list[EdgeWorth | None]:
        """For each edge, what `ablate` found, if it measured this very graph."""
        found, by_number = self.run.ablation, {}
        if found and found.graph == self.old.digest == self.new.digest:
            by_number = {each.number - 1: each for each in found.edges}
        return [by_number.get(each.number) for each in self.overlay.edges]

    @property
    def traffic(self) -> Traffic:
        return self.run.traffic[self.new.digest]

    @property
    def counted(self) -> str:
        """Where the edges' counts come from, and what else those episodes show."""
        sentences = [f"Counted in {self._episodes_of(self.new)}."]
        if (automatic := self.traffic.automatic) is not None:
            sentences.append(f"Code took {share(automatic)} of their steps.")
        if troubles := self.traffic.troubles:
            sentences.append(f"Troubles in them: {counts(troubles)}.")
        if any(each.change == "removed" for each in self.overlay.edges):
            sentences.append(f"Removed edges are counted in {self._episodes_of(self.old)}.")
        return " ".join(sentences)

    def _episodes_of(self, graph: Graph) -> str:
        return f"the {len(self.run.traffic[graph.digest].episodes):,} episodes of {self.run.graph_name(graph.digest)}"

    def picture(self, format: Literal["svg", "png"], routine: str = "", beside_words: bool = False) -> bytes:
        episodes = [len(self.run.traffic[source].episodes) or 1 for source in self.sources]
        shares = [use.taken / of for use, of in zip(self.uses, episodes, strict=True)]
        return draw(self.overlay, format, shares, list(map(_remark, self.worths)), routine, beside_words)


def _remark(worth: EdgeWorth | None) -> str:
    if not worth:
        return ""
    return f"[{worth.verdict}: {change(worth)[0]} without]" if worth.diff else f"[{worth.verdict}]"


def frames(run: Run) -> Iterator[EpisodeFrame]:
    if run.start and run.rounds:
        yield EpisodeFrame(run, "Starting graph", run.start, run.start)
        yield from (EpisodeFrame.of(run, each) for each in run.rounds)
    if last := retained_frame(run):
        yield last


def retained_frame(run: Run) -> EpisodeFrame | None:
    return EpisodeFrame(run, "Retained graph", run.retained, run.retained) if run.retained else None
