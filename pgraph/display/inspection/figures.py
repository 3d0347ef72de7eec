"""A run folder's figures as SVG and PNG files."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from pgraph.display.bench.figures import comparison_figures
from pgraph.display.charts import rendered, rounds_figure
from pgraph.display.drawing import can_draw
from pgraph.display.inspection.folder import Folder
from pgraph.display.inspection.frames import retained_frame
from pgraph.documents.files import write_bytes
from pgraph.results.bench import BenchRecord

Format = Literal["svg", "png"]
_FORMATS: tuple[Format, ...] = ("svg", "png")


def write_figures(folder: Folder, out: Path) -> list[Path]:
    return [
        write_bytes(out / f"{name}.{format}", [picture(format)])
        for name, picture in _pictures(folder)
        for format in _FORMATS
    ]


def _pictures(folder: Folder) -> Iterator[tuple[str, Callable[[Format], bytes]]]:
    if isinstance(folder.result, BenchRecord):
        yield from ((name, partial(rendered, chart)) for name, chart in comparison_figures(folder.result).items())
    for run in folder.runs:
        prefix = f"{run.name}-" if len(folder.runs) > 1 else ""
        if scores := folder.round_scores(run):
            yield f"{prefix}rounds", partial(rendered, rounds_figure(scores))
        if frame := retained_frame(run):
            for routine in filter(partial(can_draw, frame.overlay), frame.overlay.starts):
                yield f"{prefix}graph-{routine}".removesuffix("-"), partial(frame.picture, routine=routine)
