"""`evolve`."""

from pathlib import Path
from typing import Unpack

from pgraph.core.environment import Environment
from pgraph.core.loops import run_blocking
from pgraph.core.progress import Progress
from pgraph.display.progress import watching
from pgraph.display.results import Result
from pgraph.training.evolve import train_and_test
from pgraph.training.listener import Listener
from pgraph.training.options import EvolveOptions
from pgraph.training.prepare import prepare


def evolve(
    env: str | Path | Environment,
    /,
    *,
    progress: bool | Progress = True,
    listener: Listener | None = None,
    **settings: Unpack[EvolveOptions],
) -> Result:
    """Evolve a graph and test it against ReAct. The keywords are those of docs/reference.md.

    `env` is an environment, a bundled one's name, `file.py:name`, an experiment file, or a run folder to go on with.
    A run that its budget ends returns with the status `stopped`, if it could still be tested. Any other early
    end raises a PgraphError, whose `result` holds what the run had reached.
    """
    return run_blocking(evolve_async(env, progress=progress, listener=listener, **settings))


async def evolve_async(
    env: str | Path | Environment,
    /,
    *,
    progress: bool | Progress = True,
    listener: Listener | None = None,
    **settings: Unpack[EvolveOptions],
) -> Result:
    """`evolve`, for callers that are async themselves."""
    experiment = prepare(env, settings)
    with watching(progress) as watcher:
        return await train_and_test(experiment, watcher, listener, Result)
