"""`bench`."""

from pathlib import Path
from typing import Unpack

from pgraph.commands.bench.options import BenchOptions
from pgraph.commands.bench.plan import plan_study
from pgraph.commands.bench.study import Study
from pgraph.core.environment import Environment
from pgraph.core.loops import run_blocking
from pgraph.core.progress import Progress
from pgraph.display.progress import watching
from pgraph.display.results import BenchResult
from pgraph.training.listener import Listener


def bench(
    env: str | Path | Environment,
    /,
    *,
    progress: bool | Progress = True,
    listener: Listener | None = None,
    estimate_only: bool = False,
    **settings: Unpack[BenchOptions],
) -> BenchResult:
    """Compare methods. The keywords are those of `evolve` and of docs/bench.md.

    A run that ends early raises a PgraphError, whose `result` holds the methods that were finished.
    """
    return run_blocking(bench_async(env, progress=progress, listener=listener, estimate_only=estimate_only, **settings))


async def bench_async(
    env: str | Path | Environment,
    /,
    *,
    progress: bool | Progress = True,
    listener: Listener | None = None,
    estimate_only: bool = False,
    **settings: Unpack[BenchOptions],
) -> BenchResult:
    """`bench`, for callers that are async themselves."""
    plan = plan_study(env, settings)
    with watching(progress) as watcher:
        study = Study(plan, watcher, listener)
        return study.result("estimated") if estimate_only else await study.finish()
