"""The optimizers under comparison. Each reports its best so far, until it is told to stop."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pgraph import Graph
from pgraph.commands.bench.baselines.gepa.search import GepaSearch
from pgraph.core.progress import Progress
from pgraph.runtime.resume.folder import OpenRun, open_run, open_runner
from pgraph.runtime.runner import Runner
from pgraph.training.prepare import Experiment
from pgraph.training.train import Training

SETTINGS: dict[str, dict[str, Any]] = {
    "default": {},
    "advice-only": {"advice_only": True},
    "paper": {"protocol": "paper"},
    "gepa": {},
    "gepa-batch": {},
}
"""`gepa` has the package's defaults, and reflects on three episodes. `gepa-batch` reflects on as many as pgraph."""

Report = Callable[[Graph | str], bool]
"""Takes the best graph or instructions so far. Returns whether to stop."""


@contextmanager
def opened(experiment: Experiment, models: Any) -> Iterator[tuple[OpenRun, Runner]]:
    """A run with its journal in memory."""
    settings = experiment.settings.model_copy(update={"out": None})
    with (
        open_run(settings, {}, models, Progress()) as run,
        open_runner(run, experiment.env, settings, Progress()) as runner,
    ):
        yield run, runner


def optimize(arm: str, experiment: Experiment, run: OpenRun, runner: Runner, report: Report) -> None:
    if arm.startswith("gepa"):
        search = GepaSearch(experiment, runner, experiment.env.batch if arm == "gepa-batch" else None)
        asyncio.run(search.run(lambda: report(search.best[-1].instructions)))
    else:
        asyncio.run(_evolve(Training(experiment, run, runner), experiment.settings.rounds or 0, report))


async def _evolve(training: Training, rounds: int, report: Report) -> None:
    await training.evolution.start()
    async for _ in training.evolution.run(rounds):
        if report(training.graph):
            return
