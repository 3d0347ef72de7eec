"""The rows of what `show` returns, as data and as tables in the terminal."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from rich.console import RenderableType

from pgraph.core.text import clip
from pgraph.display.ablation import Ablation
from pgraph.display.grid import Grid, figure
from pgraph.display.inspection.frames import EpisodeFrame, retained_frame
from pgraph.display.inspection.run import Played, Run
from pgraph.display.marks import Change
from pgraph.display.terminal import grid_lines, plain
from pgraph.evolution.history import Round
from pgraph.graph.expressions import ALWAYS
from pgraph.graph.schema import Edge

Lines = Iterator[RenderableType]
LONGEST_LINE = 400
_MOST_LISTED = 1000


class EdgeView(BaseModel, frozen=True):
    edge: Edge
    change: Change
    rank: int | None
    """Its turn among the rules of its node. None where there is no choice."""
    case: str
    """When it is taken, in words."""
    offered: int
    taken: int
    ignored: int
    score: float | None

    @classmethod
    def all_of(cls, frame: EpisodeFrame) -> list[Self]:
        views = []
        for each, use in zip(frame.overlay.edges, frame.uses, strict=True):
            _, rank, case = frame.overlay.way_of(each) or ("", None, "")
            views.append(cls(edge=each.part, change=each.change, rank=rank, case=case, **use._asdict()))
        return views

    def row(self) -> list[str]:
        name = (f"({self.rank}) " if self.rank else "") + clip(str(self.edge), LONGEST_LINE)
        if self.edge.on_error:
            name += " (on error)"
        if self.change != "kept":
            name += f" ({self.change})"
        if self.case and self.edge.when not in ("", ALWAYS):
            name += f"\n  {clip(self.case, LONGEST_LINE)}"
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
    outdated_ablation: str = ""
    notebook: str = ""
    """The refiner's notes."""
    left_out: list[EpisodeLine] = []
    """The spoiled episodes, which enter no score."""
    starts: list[datetime] = []
    """When the run was begun, and each time that it was resumed."""

    @classmethod
    def of(cls, run: Run) -> Self:
        run.count_traffic()
        view = cls(
            **{name: getattr(run, name) for name in ("folder", "rounds", "outdated_ablation", "notebook", "starts")},
            stages=[stage._asdict() for stage in run.stages],
            left_out=list(map(EpisodeLine.of, run.left_out)),
        )
        if not (frame := retained_frame(run)):
            return view
        counts = {"automatic": frame.traffic.automatic, "troubles": frame.traffic.troubles, "ablation": run.ablation}
        return view.model_copy(update={"edges": EdgeView.all_of(frame), "counted": frame.counted} | counts)

    def lines(self) -> Lines:
        if self.rounds:
            yield ""
            yield from map(decision_line, self.rounds)
        if self.notebook:
            yield plain("\nThe refiner's notebook", "bold")
            yield plain(self.notebook.strip())
        yield from edge_lines("The retained graph", self.edges, self.counted)
        if self.outdated_ablation:
            yield plain(f"\n{self.outdated_ablation}", "yellow")
        if self.ablation:
            yield from grid_lines(self.ablation.grid)
            yield from map(plain, self.ablation.pruning)
        rows = [[stage["name"], f"{stage['episodes']:,}", figure(stage["score"])] for stage in self.stages]
        yield from grid_lines(Grid("", ["Stage", "new episodes", "score"], rows))
        if self.left_out:
            yield plain(
                f"\nSpoiled by no fault of the agent, and left out of every score: {len(self.left_out):,}", "bold"
            )
            yield from episode_lines(self.left_out)
        yield plain("\nFor more: --round N, --stage NAME, --task ID, --episode N.")
        if self.edges:
            yield plain(f"For the procedure in words: pgraph export {shlex.quote(str(self.folder))} --out SOP.md")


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
        score = "left out" if each.status == "spoiled" else figure(each.score)
        rows.append([name, each.task, each.stage, each.agent, str(each.steps), score])
    if rows:
        left_out = len(episodes) - len(rows)
        more = (f"And {left_out:,} more. --json and --jsonl give them all.",) if left_out else ()
        yield from grid_lines(Grid("", ["Episode", "task", "stage", "agent", "steps", "score"], rows, more, names=4))
