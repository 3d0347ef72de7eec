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
from pgraph.display.reading import Reading
from pgraph.evolution.history import NOTEBOOK, Round, retained_after
from pgraph.graph.changes import changes
from pgraph.graph.schema import Graph
from pgraph.runtime.resume.identity import PARTS, SCORER
from pgraph.store.database import DATABASE
from pgraph.store.records import RESCORED, STARTS, Records
from pgraph.store.snapshot import EpisodeRow, Selection, Snapshot, Stage, snapshot

SCORING = ("test", "validation")
"""The phases in which methods are compared."""
ABLATION = "ablation"
"""The folder, inside a run's, of its ablation."""
_EVERY_EPISODE = Selection()
_WALKS_NO_EDGE, _GUIDES_OTHERWISE = ("static:", "script:"), "ablation:"
"""How the keys of agents begin that have the graph only as a text or a program, or under another kind of guidance."""


@dataclass(frozen=True, slots=True)
class Played:
    run: str
    entry: EpisodeRow
    episode: Episode
    agent: str
    """In words."""
    graph: str | None
    """The digest of the graph that guided every step, if the run kept that graph."""
    moves: list[Move]
    """One for each step."""
    is_counted: bool
    """Whether it counts on that graph's edges, since the graph was used as the run uses it."""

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
        self.notebook: str = stored.records.get(NOTEBOOK) or ""
        self.starts = stored.records.times(STARTS)
        self.left_out: list[Played] = []
        """The spoiled episodes among those that have been read."""
        self._readings: dict[str, Reading] = {}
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

    @cached_property
    def is_ahead_of_result(self) -> bool:
        """Whether a round was decided after the result was saved, as when a resumed run is killed."""
        saved = self.records.get("result") or {}
        return "rounds" in saved and len(saved["rounds"]) < sum(each.decision != "no_verdict" for each in self.rounds)

    @cached_property
    def retained(self) -> Graph | None:
        if not self.is_ahead_of_result and (saved := (self.records.get("result") or {}).get("retained")):
            return self.graphs[saved]
        digests = [digest for digest, _ in retained_after(self.rounds)]
        return self.graphs[digests[-1]] if digests else self.start

    @property
    def ablation(self) -> Ablation | None:
        """The latest, if it still holds."""
        return self._ablation if isinstance(self._ablation, Ablation) else None

    @property
    def outdated_ablation(self) -> str:
        """Why the latest is not shown, if it no longer holds."""
        why = self._ablation
        return f"An ablation is not shown, since it {why}. Run `pgraph ablate` again." if isinstance(why, str) else ""

    @cached_property
    def _ablation(self) -> Ablation | str | None:
        saved, is_stale = self.records.get("result"), False
        if (self.folder / ABLATION / DATABASE).is_file():
            with snapshot(self.folder / ABLATION) as stored:
                saved, is_stale = stored.records.get("result"), self._was_rescored_after(stored.records)
        if not (saved and saved.get("command") == "ablate" and self.retained):
            return None
        if is_stale:
            return "was made before the run's scorer, tools or data changed"
        return Ablation.model_validate(saved) if saved["graph"] == self.retained.digest else "is of an earlier graph"

    def _was_rescored_after(self, other: Records) -> bool:
        rescored, starts = self.records.times(RESCORED), other.times(STARTS)
        if starts:
            return bool(rescored) and rescored[-1] > starts[-1]
        ours, theirs = ((each or {}).get(PARTS, {}).get(SCORER) for each in (self.identity, other.get("identity")))
        return bool(rescored) or ours != theirs

    def reading(self, digest: str) -> Reading:
        if digest not in self._readings:
            self._readings[digest] = Reading(self.graphs[digest])
        return self._readings[digest]

    def is_of_earlier_graph(self, stage: Stage) -> bool:
        """Whether it scored a graph that is no longer the retained one."""
        return stage.phase in SCORING and stage.graph not in ("", self.retained and self.retained.digest)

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
            moves, walked = [Move()] * len(episode.steps), None
            if graph and not entry.agent.startswith(_WALKS_NO_EDGE):
                moves, walked = moves_of(graph, episode, entry.mode), graph.digest
            is_counted = bool(walked) and not self._is_other_use(entry)
            played = Played(self.name, named, episode, self._agent(entry), walked, moves, is_counted)
            if is_counted:
                self.traffic[entry.graph].add(episode, moves)
            if episode.is_spoiled:
                self.left_out.append(played)
            yield played

    def count_traffic(self) -> None:
        self.traffic.clear()
        self.left_out.clear()
        for _ in self.episodes():
            pass

    def _is_other_use(self, entry: EpisodeRow) -> bool:
        """A comparison gives one graph to several methods."""
        is_other_mode = entry.mode != self.settings.get("mode", entry.mode)
        return is_other_mode or entry.agent.startswith((*_WALKS_NO_EDGE, _GUIDES_OTHERWISE))

    def _agent(self, entry: EpisodeRow) -> str:
        if entry.agent == REACT:
            return "ReAct"
        if entry.phase == "explore":
            return "exploration"
        if not entry.graph:
            return entry.method or entry.phase
        name = self.graph_name(entry.graph)
        if self._is_other_use(entry) and entry.phase in SCORING:
            return f"{entry.method}, with {name}"
        return name if entry.mode == "advised" else f"{name}, {entry.mode}"

    def _distinct_names(self, stages: list[Stage]) -> dict[tuple[str, ...], str]:
        """A resumed run may score another graph, or a method that has learned more, under the same name."""
        uses, seen, names = Counter(stage.name for stage in stages), Counter[str](), {}
        for stage in stages:
            seen[stage.name] += 1
            which = self.graph_name(stage.graph) if stage.graph else f"version {seen[stage.name]}"
            is_plain = uses[stage.name] == 1 and not self.is_of_earlier_graph(stage)
            names[_group(stage.name, stage)] = stage.name if is_plain else f"{stage.name} ({which})"
        return names


def _group(name: str, row: Stage | EpisodeRow) -> tuple[str, ...]:
    """As the store groups episodes into stages."""
    return name, row.graph, row.agent if row.phase in SCORING else ""
