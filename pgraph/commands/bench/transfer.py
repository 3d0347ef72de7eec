"""Testing the graphs that one solver learned on another solver, seed by seed."""

from glob import glob
from pathlib import Path

from pgraph.errors import InputError
from pgraph.graph.files import RETAINED_GRAPH, usable_graph


def graph_from(runs: Path, env: str, seed: int) -> Path:
    """The one for this environment and seed. `runs` is a run, a comparison, or a pattern for several."""
    folders = [runs] if runs.is_dir() else map(Path, glob(str(runs)))  # noqa: PTH207 - it may be absolute
    files = sorted(
        file for folder in folders for pattern in ("", "*/") for file in folder.glob(pattern + RETAINED_GRAPH)
    )
    if not files:
        raise InputError(f"--graphs-from: {runs} holds no run with a {RETAINED_GRAPH}.")
    origins = {file: usable_graph(file).origin for file in files}
    found = [file for file, origin in origins.items() if (origin.get("environment"), origin.get("seed")) == (env, seed)]
    if len(found) > 1:
        raise InputError(
            f"--graphs-from: {found[0].parent} and {found[1].parent} both have a graph for {env}, seed {seed}. "
            "Give a pattern with * that matches the runs of one solver."
        )
    if not found:
        there = sorted({f"{each.get('environment')}, seed {each.get('seed')}" for each in origins.values()})
        raise InputError(f"--graphs-from: {runs} has no graph for {env}, seed {seed}. It has: {'; '.join(there)}.")
    return found[0]
