"""One run's rounds, graphs and episodes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pgraph.compare.standings import REACT
from pgraph.core.episode import Episode
from pgraph.display.ablation import Ablation
from pgraph.display.inspection.traffic import Move, Traffic, moves_of
from pgraph.evolution.history import Round, retained_after
from pgraph.graph.changes import changes
from pgraph.graph.schema import Graph
from pgraph.store.database import DATABASE
from pgraph.store.snapshot import Entry, Selection, Snapshot, Stage, snapshot

SCORING = ("test", "validation")
"""The phases in which methods are compared."""
ABLATION = "ablation"
"""The folder, inside a run's, of its ablation."""
_EVERY_EPISODE = Selection()


@dataclass(frozen=True, slots=True)
class Played:
    run: str
    entry: Entry
    episode: Episode
    agent: str
    """In words."""
    graph: str | None
    """The digest of the graph that guided every step, if the run kept that graph."""
    moves: list[Move]
    """One for each step."""

    def record(self) -> dict[str, Any]:
        fields = asdict(self.episode)
        for step, move in zip(fields["steps"], self.moves, strict=True):
            step["followed"] = move.followed
        about = {"run": self.run, **self.entry._asdict(), "agent": self.agent, "graph": self.graph}
        return about | {name: value for name, value in fields.items() if name != "task_id"}


class Run:
    def __init__(self, folder: Path, stored: Snapshot) -> None:
        self.folder, self.name, self._stored = folder, folder.resolve().name, stored
        self.records = stored.records
        self.rounds = [Round.model_validate(each) for each in stored.records.rounds()]
        self.graphs, self.model = stored.graphs(), stored.solver()
        self.usage, self.unsettled, self.test_looks = stored.usage(), stored.unsettled(), stored.records.test_looks
        self.identity: dict[str, Any] = stored.records.get("identity") or {}
        self.settings: dict[str, Any] = stored.records.get("settings") or {}
        self.notes: list[str] = stored.records.get("notes") or []
        self.versions: list[dict[str, str]] = stored.records.get("versions") or []
        self.traffic: dict[str, Traffic] = defaultdict(Traffic)
        """By graph, of the episodes that have been read."""
        self._proposed_in = {each.candidate: each.number for each in reversed(self.rounds)}
        if self.start:
            self._proposed_in[self.start.digest] = 0
        stages = stored.stages()
        self._stage_names = self._distinct_names(stages)
        self.stages = [stage._replace(name=self._stage_names[_group(stage.name, stage)]) for stage in stages]

    @property
    def start(self) -> Graph | None:
        """None in a comparison that evolves nothing."""
        return next(iter(self.graphs.values()), None)

    @property
    def retained(self) -> Graph | None:
        if saved := (self.records.get("result") or {}).get("retained"):
            return self.graphs[saved]
        digests = [digest for digest, _ in retained_after(self.rounds)]
        return self.graphs[digests[-1]] if digests else self.start

    @cached_property
    def ablation(self) -> Ablation | None:
        """The latest, if it is of the retained graph."""
        saved = self.records.get("result")
        if (self.folder / ABLATION / DATABASE).is_file():
            with snapshot(self.folder / ABLATION) as stored:
                saved = stored.records.get("result")
        if saved and saved.get("command") == "ablate" and self.retained and saved["graph"] == self.retained.digest:
            return Ablation.model_validate(saved)
        return None

    def graph_name(self, digest: str) -> str:
        """By the round that proposed it. The starting graph is graph 0."""
        return f"graph {self._proposed_in[digest]}" if digest in self._proposed_in else f"trial graph {digest[:6]}"

    def changes(self, round: Round) -> list[str]:
        """With their texts. Edits that change nothing are listed as they were proposed."""
        found = changes(self.graphs[round.parent], self.graphs[round.candidate]) if round.candidate else []
        return found or (round.edits.lines() if round.edits else [])

    def episodes(self, wanted: Selection = _EVERY_EPISODE) -> Iterator[Played]:
        """One at a time, so that a large run is never in memory at once."""
        stored_names = {name: group[0] for group, name in self._stage_names.items()}
        stage = stored_names.get(wanted.stage or "", wanted.stage)
        for entry, episode in self._stored.episodes(wanted._replace(stage=stage)):
            named = entry._replace(stage=self._stage_names[_group(entry.stage, entry)])
            if not named.stage.startswith(wanted.stage or ""):
                continue
            graph = None if entry.phase == "explore" else self.graphs.get(entry.graph)
            moves = [Move()] * len(episode.steps)
            if graph:
                moves = moves_of(graph, episode, entry.mode)
                self.traffic[graph.digest].add(episode, moves)
            yield Played(self.name, named, episode, self._agent(entry), graph.digest if graph else None, moves)

    def count_traffic(self) -> None:
        self.traffic.clear()
        for _ in self.episodes():
            pass

    def _agent(self, entry: Entry) -> str:
        if entry.agent == REACT:
            return "ReAct"
        if entry.phase == "explore":
            return "exploration"
        if not entry.graph:
            return entry.method or entry.phase
        name = self.graph_name(entry.graph)
        return name if entry.mode == "advised" else f"{name}, {entry.mode}"

    def _distinct_names(self, stages: list[Stage]) -> dict[tuple[str, ...], str]:
        """A resumed run may score another graph, or a method that has learned more, under the same name."""
        uses, seen, names = Counter(stage.name for stage in stages), Counter[str](), {}
        for stage in stages:
            seen[stage.name] += 1
            which = self.graph_name(stage.graph) if stage.graph else f"version {seen[stage.name]}"
            names[_group(stage.name, stage)] = stage.name if uses[stage.name] == 1 else f"{stage.name} ({which})"
        return names


def _group(name: str, row: Stage | Entry) -> tuple[str, ...]:
    """As the store groups episodes into stages."""
    return name, row.graph, row.agent if row.phase in SCORING else ""
