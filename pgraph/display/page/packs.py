"""The data behind the report's controls, in compressed pieces that the page opens only when it needs them."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from pgraph.core.episode import Step
from pgraph.core.text import clip, compact_json
from pgraph.display.ablation import change
from pgraph.display.drawing import can_draw
from pgraph.display.inspection.frames import Frame
from pgraph.display.inspection.run import Played, Run
from pgraph.display.inspection.steps import laid_out, readable, step_lines
from pgraph.display.inspection.traffic import Move, ignored_in, taken_in
from pgraph.display.marks import Marked
from pgraph.graph.schema import Edge
from pgraph.results.ablate import EdgeWorth
from pgraph.secrecy import hide

_EPISODES_IN_A_PACK = 100
_LONGEST_TEXT, _LONGEST_SEARCHED = 20_000, 300


class Packs:
    def __init__(self) -> None:
        self.packed: dict[str, str] = {}
        self._rows: list[dict[str, Any]] = []
        self._details: list[dict[str, Any]] = []
        self._tasks: dict[tuple[str, str], int] = {}
        self._inputs: list[str] = []
        self._edges: dict[tuple[str, str | None, Edge], int] = {}
        self._pictures: dict[tuple[str, str, str], str] = {}

    def add_episodes(self, run: Run) -> None:
        # Runs of one environment and model have the same tasks, so ReAct in one can stand beside a variant in another.
        setting = compact_json([run.identity.get(name) for name in ("data", "solver model")])
        for played in run.episodes():
            self._rows.append(self._row(played, setting))
            self._details.append(_detail(played))
            if len(self._details) == _EPISODES_IN_A_PACK:
                self._pack_details()

    def add_frame(self, frame: Frame) -> str:
        """Returns the name of its pack."""
        run, overlay = frame.run, frame.overlay
        if (key := (run.name, frame.old.digest, frame.new.digest)) not in self._pictures:
            self._pictures[key] = name = f"frame-{len(self._pictures)}"
            nodes = [
                _part(each) | {"preconditions": list(map(_part, overlay.preconditions_of(each.part)))}
                for each in overlay.nodes
            ]
            edges = [
                _part(each) | use._asdict() | {"key": self._edges.get((run.name, source, each.part)), **_worth(worth)}
                for each, use, source, worth in zip(overlay.edges, frame.uses, frame.sources, frame.worths, strict=True)
            ]
            svg = frame.picture("svg").decode() if can_draw(overlay) else None
            about = {"start": overlay.start, "counted": frame.counted}
            self._pack(name, {"svg": svg, "nodes": nodes, "edges": edges} | about)
        return self._pictures[key]

    def close(self) -> None:
        if self._details:
            self._pack_details()
        self._pack("index", {"rows": self._rows, "inputs": self._inputs, "packSize": _EPISODES_IN_A_PACK})

    def _row(self, played: Played, setting: str) -> dict[str, Any]:
        episode = played.episode
        if (setting, episode.task_id) not in self._tasks:
            self._tasks[setting, episode.task_id] = len(self._inputs)
            self._inputs.append(readable(episode.input)[:_LONGEST_SEARCHED])
        return {
            **{name: getattr(played.entry, name) for name in ("id", "task", "repeat", "stage")},
            "run": played.run,
            "agent": played.agent,
            "input": self._tasks[setting, episode.task_id],
            "score": episode.score,
            "status": episode.status,
            "steps": len(episode.steps),
            "tools": " ".join(dict.fromkeys(episode.tools)),
            "took": self._keys(played, taken_in(played.moves)),
            "ignored": self._keys(played, ignored_in(played.moves)),
        }

    def _keys(self, played: Played, edges: Iterable[Edge]) -> list[int]:
        return [self._edges.setdefault((played.run, played.graph, edge), len(self._edges)) for edge in edges]

    def _pack_details(self) -> None:
        self._pack(f"episodes-{(len(self._rows) - 1) // _EPISODES_IN_A_PACK}", self._details)
        self._details = []

    def _pack(self, name: str, data: Any) -> None:
        self.packed[name] = b64encode(gzip.compress(json.dumps(hide(data)).encode(), 5, mtime=0)).decode()


def _part(marked: Marked[Any]) -> dict[str, Any]:
    return {**marked.part.model_dump(), "change": marked.change, "was": marked.was and marked.was.model_dump()}


def _worth(worth: EdgeWorth | None) -> dict[str, str]:
    if not worth:
        return {}
    diff, interval = change(worth)
    without = f"score {diff} (95% interval {interval}), tokens {worth.tokens:+z,.0f}"
    return {"verdict": worth.verdict, "without": without}


def _detail(played: Played) -> dict[str, Any]:
    episode = played.episode
    return {
        **_texts(input=readable(episode.input), given=laid_out(episode.given) if episode.given else ""),
        **_texts(answer=episode.answer, cause=episode.cause, feedback=episode.feedback),
        "tokens": sum(used.tokens for used in episode.usage.values()),
        "steps": list(map(_step, episode.steps, played.moves)),
    }


def _step(step: Step, move: Move) -> dict[str, Any]:
    lines = [(label, clip(text, _LONGEST_TEXT), kind) for label, text, kind in step_lines(step)]
    return {"lines": lines, "node": step.node, "auto": step.auto, "followed": move.followed}


def _texts(**texts: str) -> dict[str, str]:
    return {name: clip(text, _LONGEST_TEXT) for name, text in texts.items() if text}
