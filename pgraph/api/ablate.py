"""`ablate`."""

from pathlib import Path
from typing import Unpack

from pgraph.commands.ablate.command import ablation_of
from pgraph.commands.ablate.options import AblateOptions
from pgraph.core.loops import run_blocking
from pgraph.display.ablation import Ablation
from pgraph.graph.schema import Graph


def ablate(source: str | Path | Graph, /, **options: Unpack[AblateOptions]) -> Ablation:
    """What each edge is worth on validation. `source` is a run folder, or a graph with `env`. See the manual."""
    return run_blocking(ablation_of(source, options))
