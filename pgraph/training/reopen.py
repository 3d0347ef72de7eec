"""The workbench of a run that waits for a reply, opened for one command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, chdir
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pgraph.core.progress import Progress
from pgraph.errors import InputError
from pgraph.evolution.drafts import Draft
from pgraph.evolution.history import Round
from pgraph.evolution.workbench.conversation import WorkbenchRefiner
from pgraph.evolution.workbench.tables import Tables
from pgraph.evolution.workbench.tools import Workbench
from pgraph.models.text.names import EXTERNAL
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.resume.folder import open_run, open_runner
from pgraph.store.database import read_database
from pgraph.store.records import Records
from pgraph.training.continuation import restored_settings
from pgraph.training.modes import roles
from pgraph.training.prepare import load_experiment, make_settings
from pgraph.training.train import Training


@asynccontextmanager
async def reopened(folder: Path) -> AsyncIterator[Workbench]:
    tables = Tables(folder)
    with read_database(folder) as db:
        identity, parent = Records(db).get("identity"), Records(db).graph(tables.get("parent"))
    with chdir(tables.get("directory")):
        options: dict[str, Any] = {"refiner_model": EXTERNAL, "workbench": True, "graph": parent, "out": folder}
        given = restored_settings(tables.get("request"), folder, options) | options
        if not (source := given.pop("env")):
            raise InputError("The environment was given as an object. Name it as file.py:name, or use `command:`.")
        experiment = load_experiment(source, make_settings(given))
        experiment = replace(experiment, notation=resolve_name(tables.get("notation"))())
        if experiment.training_digest != tables.get("training"):
            raise InputError("The training tasks are no longer those of the run.")
        settings, progress = experiment.settings, Progress()
        models = build_models(settings, [*roles(settings), *experiment.env.roles], progress)
        with (
            open_run(settings, identity, models, progress) as run,
            open_runner(run, experiment.env, settings, progress) as runner,
        ):
            training = Training(experiment, run, runner)
            search, refiner = training.evolution.search, training.evolution.drafter
            assert isinstance(refiner, WorkbenchRefiner)
            search.number, search.rounds = tables.get("round"), list(map(Round.model_validate, run.records.rounds()))
            by_id = {task.id: task for task in experiment.splits.train}
            draft = Draft(parent)
            await draft.run([by_id[name] for name in tables.get("tasks")], search, "train")
            refiner.workbench.set_to(draft, tables.get("rewrite"))
            with training.limits():
                yield refiner.workbench
