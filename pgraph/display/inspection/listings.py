"""The rows of what `show` returns, as data and as tables in the terminal."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from rich.console import RenderableType

from pgraph.core.text import clip
from pgraph.display.ablation import Ablation
from pgraph.display.grid import Grid, figure
from pgraph.display.inspection.frames import Frame, retained_frame
from pgraph.display.inspection.run import Played, Run
from pgraph.display.marks import Change
from pgraph.display.terminal import grid_lines, plain
from pgraph.evolution.history import Round
from pgraph.graph.schema import Edge

Lines = Iterator[RenderableType]
LONGEST_LINE = 400
_MOST_LISTED = 1000


class EdgeView(BaseModel, frozen=True):
    edge: Edge
    change: Change
    offered: int
    taken: int
    ignored: int
    score: float | None

    @classmethod
    def all_of(cls, frame: Frame) -> list[Self]:
        edges = zip(frame.overlay.edges, frame.uses, strict=True)
        return [cls(edge=each.part, change=each.change, **use._asdict()) for each, use in edges]

    def row(self) -> list[str]:
        name = clip(str(self.edge), LONGEST_LINE)
        if self.change != "kept":
            name += f" ({self.change})"
        texts = self.edge.model_dump(include={"condition", "guidance", "pitfalls"}, exclude_defaults=True)
        name += "".join(f"\n  {label}: {text}" for label, text in texts.items())
        return [name, f"{self.offered:,}", f"{self.taken:,}", f"{self.ignored:,}", figure(self.score)]


class EpisodeLine(BaseModel, frozen=True):
    run: str
    id: int
    task: str
    repeat: int
    stage: str
    agent: str
    status: str
    steps: int
    score: float

    @classmethod
    def of(cls, played: Played) -> Self:
        entry, episode = played.entry, played.episode
        about = {"id": entry.id, "task": entry.task, "repeat": entry.repeat, "stage": entry.stage}
        ending = {"status": episode.status, "steps": len(episode.steps), "score": episode.score}
        return cls.model_validate({"run": played.run, "agent": played.agent} | about | ending)


class RunView(BaseModel, frozen=True):
    folder: Path
    rounds: list[Round]
    stages: list[dict[str, Any]]
    edges: list[EdgeView] = []
    """Of the retained graph, like the next three, over all the episodes that it guided."""
    automatic: float | None = None
    """The share of steps that code took."""
    troubles: dict[str, int] = {}
    counted: str = ""
    ablation: Ablation | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        view = cls(folder=run.folder, rounds=run.rounds, stages=[stage._asdict() for stage in run.stages])
        if not (frame := retained_frame(run)):
            return view
        run.count_traffic()
        counts = {"automatic": frame.traffic.automatic, "troubles": frame.traffic.troubles, "ablation": run.ablation}
        return view.model_copy(update={"edges": EdgeView.all_of(frame), "counted": frame.counted} | counts)

    def lines(self) -> Lines:
        if self.rounds:
            yield ""
            yield from map(decision_line, self.rounds)
        yield from edge_lines("The retained graph", self.edges, self.counted)
        if self.ablation:
            yield from grid_lines(self.ablation.grid)
            yield from map(plain, self.ablation.pruning)
        rows = [[stage["name"], f"{stage['episodes']:,}", figure(stage["score"])] for stage in self.stages]
        yield from grid_lines(Grid("", ["Stage", "new episodes", "score"], rows))
        yield plain("\nFor more: --round N, --stage NAME, --task ID, --episode N.")


def decision_line(round: Round) -> RenderableType:
    return plain(f"Round {round.number}: {round.decision.replace('_', ' ')}. {round.reason}")


def edge_lines(title: str, edges: list[EdgeView], counted: str) -> Lines:
    if edges:
        header = [title, "offered", "taken", "ignored", "score"]
        yield from grid_lines(Grid("", header, [each.row() for each in edges], (counted,)))


def episode_lines(episodes: list[EpisodeLine]) -> Lines:
    several = len({each.run for each in episodes}) > 1
    rows = []
    for each in episodes[:_MOST_LISTED]:
        name = f"{each.run} {each.id}" if several else str(each.id)
        rows.append([name, each.task, each.stage, each.agent, str(each.steps), figure(each.score)])
    if rows:
        left_out = len(episodes) - len(rows)
        more = (f"And {left_out:,} more. --json and --jsonl give them all.",) if left_out else ()
        yield from grid_lines(Grid("", ["Episode", "task", "stage", "agent", "steps", "score"], rows, more, names=4))
