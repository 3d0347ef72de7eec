"""A run folder as one HTML file that needs nothing else."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

from pgraph.display.bench_figures import comparison_figures
from pgraph.display.bench_result import BenchResult
from pgraph.display.charts import rendered
from pgraph.display.drawing import MOST_EDGES, MOST_NODES
from pgraph.display.inspection.figures import rounds_chart
from pgraph.display.inspection.folder import Folder
from pgraph.display.inspection.frames import frames
from pgraph.display.inspection.run import Run
from pgraph.display.page import templates
from pgraph.display.page.packs import Packs
from pgraph.documents.safe_yaml import to_yaml

_SCRIPTS = ("common.js", "graph.js", "episodes.js", "main.js")


def report_html(folder: Folder) -> str:
    packs = Packs()
    runs = [_run(folder, run, packs) for run in folder.runs]
    packs.close()
    charts = comparison_figures(folder.result) if isinstance(folder.result, BenchResult) else {}
    script = "".join(map(_asset, _SCRIPTS))
    page = templates().get_template("report.html.jinja")
    return page.render(
        folder=folder,
        headline=folder.headline(),
        charts={name: rendered(chart, "svg") for name, chart in charts.items()},
        runs=runs,
        packs=packs.packed,
        limit=f"{MOST_NODES} nodes or {MOST_EDGES} edges",
        style=_asset("report.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _run(folder: Folder, run: Run, packs: Packs) -> dict[str, Any]:
    packs.add_episodes(run)  # first, since it counts what the frames show
    chart = rounds_chart(folder, run)
    return {
        "run": run,
        "chart": chart and rendered(chart, "svg"),
        "frames": [(frame, packs.add_frame(frame)) for frame in frames(run)],
        "settings": to_yaml({"settings": run.settings, "versions": run.versions}),
    }


def _asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text("utf-8")
