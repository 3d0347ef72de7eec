"""What `evolve` and `bench` share: opening an experiment's run, and saving it however it ends."""

from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pgraph.agents import PROMPTS as AGENT_PROMPTS
from pgraph.core.model import Model, Role
from pgraph.core.progress import Progress
from pgraph.errors import PgraphError
from pgraph.evolution.refiners.llm import PROMPTS as REFINER_PROMPTS
from pgraph.evolution.use import PROMPTS as USE_PROMPTS
from pgraph.evolution.workbench import PROMPTS as WORKBENCH_PROMPTS
from pgraph.runtime.resume.folder import OpenRun, open_run, open_runner
from pgraph.runtime.resume.identity import batch_identity
from pgraph.runtime.runner import Runner
from pgraph.store.records import STARTS
from pgraph.training.prepare import Experiment


@contextmanager
def open_experiment(
    command: str, experiment: Experiment, models: dict[Role, Model], progress: Progress
) -> Iterator[tuple[OpenRun, Runner]]:
    env, settings = experiment.env, experiment.settings
    identity = {
        "command": command,
        "graph": experiment.graph.digest,
        "prompts": [each.digest() for each in (AGENT_PROMPTS, REFINER_PROMPTS, USE_PROMPTS, WORKBENCH_PROMPTS)],
        **batch_identity(env, experiment.splits, settings),
    }
    with open_run(settings, identity, models, progress) as run, open_runner(run, env, settings, progress) as runner:
        run.records.note_time(STARTS)
        yield run, runner


@contextmanager
def saved_if_cut_short(save: Callable[[str, str], object], folder: Path | None, progress: Progress) -> Iterator[None]:
    """`save` takes a status and its cause, and gives the result so far."""
    try:
        yield
    except PgraphError as error:
        with suppress(PgraphError):  # a full disk must not hide the first cause
            error.result = save(error.status, str(error))
        raise
    except CancelledError:
        save("stopped", "Interrupted.")
        progress.note(f"Run folder: {folder}")
        raise
