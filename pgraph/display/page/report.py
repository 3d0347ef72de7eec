"""A run folder as one HTML file that needs nothing else."""

from base64 import b64encode
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from typing import Any

from pgraph.display.drawing import MOST_EDGES, MOST_NODES
from pgraph.display.inspection.folder import Folder
from pgraph.display.inspection.frames import frames
from pgraph.display.inspection.run import Run
from pgraph.display.page import templates
from pgraph.display.page.packs import Packs, episode_key
from pgraph.display.page.pictures import comparison_pictures, rounds_picture
from pgraph.documents.safe_yaml import to_yaml
from pgraph.results.bench import BenchRecord

_SCRIPTS = ("common.js", "written.js", "graph.js", "pair.js", "episodes.js", "main.js")


def report_html(folder: Folder) -> str:
    packs = Packs()
    runs = [_run(folder, run, packs) for run in folder.runs]
    packs.close()
    charts = comparison_pictures(folder.result) if isinstance(folder.result, BenchRecord) else {}
    script = "".join(map(_asset, _SCRIPTS))
    page = templates().get_template("report.html.jinja")
    return page.render(
        folder=folder,
        headline=folder.headline(),
        now=datetime.now(UTC),
        charts=charts,
        runs=runs,
        packs=packs.packed,
        limit=f"{MOST_NODES} nodes or {MOST_EDGES} edges",
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _run(folder: Folder, run: Run, packs: Packs) -> dict[str, Any]:
    packs.add_episodes(run)  # first, since it counts what the frames show
    scores = folder.round_scores(run)
    return {
        "run": run,
        "chart": scores and rounds_picture(scores),
        "frames": [(frame, packs.add_frame(frame)) for frame in frames(run)],
        "left_out": [(played, episode_key(played)) for played in run.left_out],
        "settings": to_yaml({"settings": run.settings, "versions": run.versions}),
    }


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")
