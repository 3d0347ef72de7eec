"""The data behind the report's controls, in compressed pieces that the page opens only when it needs them."""

import gzip
import json
from base64 import b64encode
from itertools import count
from typing import Any

from pgraph.core.episode import Step
from pgraph.core.text import clip, compact_json, digest
from pgraph.display.ablation import Ablation, change
from pgraph.display.drawing import can_draw
from pgraph.display.inspection.frames import EpisodeFrame
from pgraph.display.inspection.run import Played, Run
from pgraph.display.inspection.steps import Line, StepWriter, laid_out, readable
from pgraph.display.inspection.traffic import Move, ignored_in, taken_in
from pgraph.display.marks import Marked
from pgraph.display.page import templates
from pgraph.results.ablate import EdgeWorth
from pgraph.secrecy import hide

_STEPS_IN_A_PACK = 1000
_LONGEST_TEXT = 20_000


class Packs:
    """A link names an episode or an edge by a key, which stays its own however often the page is written."""

    def __init__(self) -> None:
        self.packed: dict[str, str] = {}
        self._rows: list[dict[str, Any]] = []
        self._details: list[dict[str, Any]] = []
        self._pack_number = self._steps_waiting = 0
        self._tasks: dict[tuple[str, str], int] = {}
        self._settings: dict[str, str] = {}
        self._inputs: list[str] = []
        self._edge_names: dict[str, str] = {}
        self._pictures: dict[tuple[str, str, str], str] = {}

    def add_episodes(self, run: Run) -> None:
        setting = self._setting(run)
        for played in run.episodes():
            self._rows.append(self._row(run, played, setting))
            self._details.append(_detail(played, run.reading(played.graph).fixed if played.graph else {}))
            self._steps_waiting += len(played.moves) + 1
            if self._steps_waiting >= _STEPS_IN_A_PACK:
                self._pack_details()

    def add_frame(self, frame: EpisodeFrame) -> str:
        """Returns the name of its pack."""
        run, overlay = frame.run, frame.overlay
        if (key := (run.name, frame.old.digest, frame.new.digest)) not in self._pictures:
            self._pictures[key] = name = f"frame-{len(self._pictures)}"
            nodes = [
                _part(each)
                | {"routine": each.part.routine, "procedure": each.part.procedure}
                | {"preconditions": list(map(_part, overlay.preconditions_of(each.part)))}
                for each in overlay.nodes
            ]
            edges = []
            for each, use, source, worth in zip(overlay.edges, frame.uses, frame.sources, frame.worths, strict=True):
                _, rank, case = overlay.way_of(each) or ("", None, "")
                edge = {"key": f"{_graph_key(run, source)}-{each.number}", "rank": rank, "case": case}
                edges.append(_part(each) | use._asdict() | edge | _worth(worth, run.ablation))
                self._edge_names[str(edge["key"])] = f"{each.part.source} \N{RIGHTWARDS ARROW} {each.part.target}"
            routines = [
                {"name": routine, "start": start, "svg": _picture(frame, routine)}
                for routine, start in overlay.starts.items()
            ]
            about = {"counted": frame.counted, "written": self._add_written(run, frame.new.digest)}
            self._pack(name, {"routines": routines, "nodes": nodes, "edges": edges} | about)
        return self._pictures[key]

    def close(self) -> None:
        if self._details:
            self._pack_details()
        self._pack("index", {"rows": self._rows, "inputs": self._inputs, "edges": self._edge_names})

    def _setting(self, run: Run) -> str:
        """Equal for runs with the same tasks and solver, so that ReAct in one can stand beside a graph in another."""
        signs = [compact_json([run.identity.get(name) for name in ("data", "solver model")])]
        if run.settings.get("split_seed") is not None:  # its seeds differ only in the order of the training tasks
            signs.append(run.name.removesuffix(f"-seed-{run.settings['seed']}"))
        setting = next((self._settings[sign] for sign in signs if sign in self._settings), signs[0])
        self._settings |= dict.fromkeys(signs, setting)
        return setting

    def _add_written(self, run: Run, graph: str) -> str:
        if (name := f"written-{graph}") not in self.packed:
            reading, parameters = run.reading(graph), run.graphs[graph].parameters
            texts = {name: each.value for name, each in parameters.items() if isinstance(each.value, str)}
            listings = {name: hide(text) for name, text in texts.items() if "\n" in text}
            html = templates().get_template("written.html.jinja").render(written=reading.written, listings=listings)
            ways = {number: str(way) for number, way in reading.ways.items()}
            ends = [(edge.source, edge.target) for edge in run.graphs[graph].all_edges]
            self._pack(name, {"html": html, "places": reading.places, "ways": ways, "ends": ends})
        return name

    def _row(self, run: Run, played: Played, setting: str) -> dict[str, Any]:
        episode, entry = played.episode, played.entry
        if (setting, episode.task_id) not in self._tasks:
            self._tasks[setting, episode.task_id] = len(self._inputs)
            self._inputs.append(f"{readable(episode.input)} {laid_out(episode.given) if episode.given else ''}")
        return {
            **{name: getattr(entry, name) for name in ("id", "task", "repeat", "stage")},
            "key": episode_key(played),
            "run": played.run,
            "seed": run.identity.get("seed"),
            "agent": played.agent,
            "input": self._tasks[setting, episode.task_id],
            "score": None if episode.is_spoiled else episode.score,
            "status": episode.status,
            "steps": len(episode.steps),
            "tools": " ".join(dict.fromkeys(step.tool for step in episode.steps if step.tool)),
            "detail": [f"episodes-{self._pack_number}", len(self._details)],
            "written": played.graph and self._add_written(run, played.graph),
            **(_counted(run, played) if played.is_counted and not episode.is_spoiled else {}),
        }

    def _pack_details(self) -> None:
        self._pack(f"episodes-{self._pack_number}", self._details)
        self._details, self._steps_waiting = [], 0
        self._pack_number += 1

    def _pack(self, name: str, data: Any) -> None:
        self.packed[name] = b64encode(gzip.compress(json.dumps(hide(data)).encode(), 5, mtime=0)).decode()


def episode_key(played: Played) -> str:
    """Its number is given anew when a run is scored anew."""
    return _key(played.run, played.entry.task, played.entry.repeat, played.entry.agent)


def _graph_key(run: Run, graph: str) -> str:
    return _key(run.name, graph)


def _key(*parts: object) -> str:
    return digest(parts)[:12]


def _counted(run: Run, played: Played) -> dict[str, Any]:
    took, ignored = sorted(taken_in(played.moves)), sorted(ignored_in(played.moves))
    return {"graph": _graph_key(run, played.entry.graph), "took": took, "ignored": ignored}


def _picture(frame: EpisodeFrame, routine: str) -> str | None:
    return frame.picture("svg", routine, beside_words=True).decode() if can_draw(frame.overlay, routine) else None


def _part(marked: Marked[Any]) -> dict[str, Any]:
    was = marked.was and marked.was.model_dump()
    return {**marked.part.model_dump(), "number": marked.number, "change": marked.change, "was": was}


def _worth(worth: EdgeWorth | None, ablation: Ablation | None) -> dict[str, str]:
    if not (worth and ablation):
        return {}
    diff, interval = change(worth)
    score = f"score {diff} (95% interval {interval}; won/tied/lost {ablation.tally(worth)})"
    return {"verdict": worth.verdict, "without": f"{score}, tokens {worth.tokens:+z,.0f}"}


def _detail(played: Played, fixed: dict[str, str]) -> dict[str, Any]:
    episode, writer = played.episode, StepWriter(fixed)
    return {
        **_texts(input=readable(episode.input), given=laid_out(episode.given) if episode.given else ""),
        **_texts(answer=episode.answer, cause=episode.cause, feedback=episode.feedback),
        "tokens": sum(used.tokens for used in episode.usage.values()),
        "steps": list(map(_step, map(writer.lines, count(1), episode.steps), episode.steps, played.moves)),
    }


def _step(written: list[Line], step: Step, move: Move) -> dict[str, Any]:
    lines = [(label, clip(text, _LONGEST_TEXT), kind) for label, text, kind in written]
    place = {"node": move.node or step.node, "trail": move.trail}
    return {"lines": lines, **place, "auto": step.auto, "followed": move.followed}


def _texts(**texts: str) -> dict[str, str]:
    return {name: clip(text, _LONGEST_TEXT) for name, text in texts.items() if text}
