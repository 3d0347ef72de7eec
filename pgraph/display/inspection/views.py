"""What `show` returns. Each view is data for `--json`, and lines for the terminal."""

import shlex
import textwrap
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field

from pgraph.compare.comparison import Comparison
from pgraph.core.model import Usage
from pgraph.core.text import clip
from pgraph.display.grid import figure, figures
from pgraph.display.headline import Headline
from pgraph.display.inspection.folder import Folder
from pgraph.display.inspection.frames import EpisodeFrame
from pgraph.display.inspection.listings import (
    LONGEST_LINE,
    EdgeView,
    EpisodeLine,
    Lines,
    RunView,
    decision_line,
    edge_lines,
    episode_lines,
)
from pgraph.display.inspection.run import Played, Run
from pgraph.display.inspection.steps import Line, StepWriter, laid_out, readable
from pgraph.display.reading import Reading
from pgraph.display.terminal import as_text, grid_lines, plain, verdict_style
from pgraph.evolution.history import Round
from pgraph.results.bench import BenchRecord, Table
from pgraph.results.evolve import EvolveRecord
from pgraph.store.snapshot import Selection

_MOST_STEPS = 100
_CHANGE_STYLES = {"+": "green", "-": "red", "~": "yellow"}
_LINE_STYLES = {"advice": "cyan", "computed": "magenta", "error": "red"}


class View(BaseModel, frozen=True):
    @abstractmethod
    def lines(self) -> Lines: ...

    def __str__(self) -> str:
        return as_text(self.lines())


class EpisodesView(View, frozen=True):
    episodes: list[EpisodeLine]

    @classmethod
    def of(cls, found: Iterable[Played]) -> Self:
        return cls(episodes=list(map(EpisodeLine.of, found)))

    def lines(self) -> Lines:
        return episode_lines(self.episodes)


class EpisodeView(View, frozen=True):
    episode: dict[str, Any]
    """As a line of the JSONL export."""
    played: Any = Field(exclude=True, repr=False)
    reading: Any = Field(exclude=True, repr=False)
    first_step: int = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, run: Run, played: Played, first_step: int = 1) -> Self:
        reading = run.reading(played.graph) if played.graph else None
        return cls(episode=played.record(), played=played, reading=reading, first_step=first_step)

    def _steps(self) -> Lines:
        played: Played = self.played
        reading: Reading | None = self.reading
        steps, writer = played.episode.steps, StepWriter(reading.fixed if reading else {})
        numbers = range(self.first_step, len(steps) + 1)[:_MOST_STEPS]
        for number in numbers:
            step, move = steps[number - 1], played.moves[number - 1]
            node = move.node or step.node
            remarks = {f"at {node}": node, "automatic": step.auto, "left the graph": move.followed is False}
            yield plain(", ".join([f"\nStep {number}", *(text for text, holds in remarks.items() if holds)]), "bold")
            ways = Counter(reading.ways[edge] for edge in move.trail if edge in reading.ways) if reading else {}
            rules = (f"{way}{f' ({times} times)' if times > 1 else ''}" for way, times in ways.items())
            yield from _labelled(*(Line("by", clip(rule, LONGEST_LINE)) for rule in rules), *writer.lines(number, step))
        if len(numbers) < len(steps):
            shown = f"steps {numbers[0]} to {numbers[-1]} of {len(steps)}"
            yield plain(f"\nThose are {shown}. For others: --step N.", "yellow")

    def lines(self) -> Lines:
        episode, entry = self.played.episode, self.played.entry
        yield plain(f"Episode {entry.id}: {self.played.agent} on {entry.task} ({entry.stage})", "bold")
        known = laid_out(episode.given) if episode.given else ""
        yield from _labelled(Line("task", readable(episode.input)), Line("known", known))
        yield from self._steps()
        ending = f"Score {figure(episode.score)}, {episode.status.replace('_', ' ')}"
        yield plain("\n" + ("Spoiled, and left out of every score" if episode.is_spoiled else ending), "bold")
        cause = Line("cause", episode.cause, "error")
        measures = Line("measures", figures(episode.measures))
        yield from _labelled(Line("answer", episode.answer), cause, Line("feedback", episode.feedback), measures)


def _labelled(*lines: Line) -> Lines:
    for label, text, kind in lines:
        if text:
            yield plain(f"  {label:8} {textwrap.indent(text, ' ' * 11).lstrip()}", _LINE_STYLES.get(kind, ""))


class RoundView(View, frozen=True):
    round: Round
    changes: list[str]
    edges: list[EdgeView]
    counted: str
    """Which episodes the edges were counted in."""
    episodes: list[EpisodeLine]

    @classmethod
    def of(cls, run: Run, round: Round, its_episodes: Selection) -> Self:
        episodes, frame = list(map(EpisodeLine.of, run.episodes(its_episodes))), EpisodeFrame.of(run, round)
        run.count_traffic()
        edges = EdgeView.all_of(frame)
        return cls(round=round, changes=run.changes(round), edges=edges, counted=frame.counted, episodes=episodes)

    def lines(self) -> Lines:
        yield decision_line(self.round)
        yield plain(f"Training batch: {figure(self.round.train)}.")
        yield from (plain(f"  {clip(line, LONGEST_LINE)}", _CHANGE_STYLES[line[0]]) for line in self.changes)
        if self.round.dropped:
            yield "Left out, since they did harm:"
            yield from (plain(f"  {clip(line, LONGEST_LINE)}", "dim") for line in self.round.dropped.lines())
        yield from edge_lines("Changed edges", [edge for edge in self.edges if edge.change != "kept"], self.counted)
        yield from episode_lines(self.episodes)


class FolderView(View, frozen=True):
    command: str
    status: str
    message: str
    verdicts: list[str]
    test: Comparison | None
    """Of evolve."""
    tables: list[Table]
    """Of bench."""
    test_looks: int
    usage: dict[str, Usage]
    """By role, of the calls that ended."""
    unsettled: Usage
    """The calls that have not ended, at the most that they can cost."""
    runs: list[RunView]
    headline: Headline = Field(exclude=True, repr=False)

    @classmethod
    def of(cls, folder: Folder) -> Self:
        headline, result = folder.headline(), folder.result
        return cls(
            command=folder.command,
            status=headline.status,
            message=headline.message,
            verdicts=[verdict.text for verdict in headline.verdicts],
            test=result.test if isinstance(result, EvolveRecord) else None,
            tables=result.tables if isinstance(result, BenchRecord) else [],
            test_looks=headline.spent.test_looks,
            usage=headline.spent.usage,
            unsettled=headline.spent.unsettled,
            runs=list(map(RunView.of, folder.runs)),
            headline=headline,
        )

    def lines(self) -> Lines:
        headline = self.headline
        yield plain(f"{headline.title}: pgraph {self.command}, {self.status}")
        yield from (plain(each.text, verdict_style(each.outcome)) for each in headline.verdicts)
        if headline.history:
            yield plain(headline.history, "dim")
        for grid in [*headline.grids, headline.spent.grid]:
            yield from grid_lines(grid)
        yield from (plain(f"{name.capitalize()}: {count}.", "dim") for name, count in headline.training.items())
        if len(self.runs) == 1:
            yield from self.runs[0].lines()
        else:
            yield plain("\nFor its rounds, edges and episodes, show one run:")
            yield from (plain(f"  pgraph show {shlex.quote(str(run.folder))}") for run in self.runs)


class ExportedEpisodes(View, frozen=True):
    file: Path
    episodes: int

    def lines(self) -> Lines:
        yield plain(f"Wrote {self.file}: {self.episodes:,} episodes.")
