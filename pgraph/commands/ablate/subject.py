"""What is ablated: a run's retained graph under that run's settings, or a graph file on an environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pgraph.commands.ablate.options import AblateOptions
from pgraph.core.environment import Environment
from pgraph.core.privacy import HIDDEN
from pgraph.core.task import Splits, Task
from pgraph.core.text import compact_json
from pgraph.display.inspection.folder import open_folder
from pgraph.display.inspection.run import ABLATION, Run
from pgraph.documents.schema import merged
from pgraph.errors import InputError
from pgraph.graph.schema import Graph
from pgraph.models.spec import EMBEDDED
from pgraph.runtime.resume.identity import data_digest
from pgraph.training.continuation import REQUEST, restored_settings
from pgraph.training.held_out import SEEN, seen_by, task_fingerprint
from pgraph.training.prepare import Experiment, graph_file, load_experiment, make_settings, starting_graph

SEEDS = {"seed", "split_seed"}
_NO_TRAINING = {"rounds": 0, "test": False}
_INHERITED = AblateOptions.__optional_keys__ - {"out", "reuse"}


@dataclass(frozen=True)
class Subject:
    experiment: Experiment
    """It holds the validation tasks alone, and no graph, so that its folder can serve a later graph of the run."""
    graph: Graph
    seen: set[str]
    """The fingerprints of the tasks that chose the graph, or will have chosen a pruned one."""
    is_as_written: bool
    """If not, the settings only advise, and have taken away its automatic steps and preconditions."""
    run: Path | None = None
    repeat: int = 0
    """The draw in which the run validated the graph."""
    run_validation: float | None = None

    @property
    def tasks(self) -> list[Task]:
        return list(self.experiment.splits.validation)


def subject_of(source: str | Path | Graph, env: str | Environment | None, options: Mapping[str, Any]) -> Subject:
    if isinstance(source, Graph) or not os.path.isdir(source):  # noqa: PTH112 - `is_dir` raises on a long name
        if env is None:
            name = "A graph" if isinstance(source, Graph) else f"{source} is no run folder. A graph file"
            raise InputError(f"{name} needs --env, the environment whose validation tasks it is to run on.")
        return _of_graph(source, env, options)
    with open_folder(Path(source)) as opened:
        if opened.command == "ablate":
            raise InputError(f"{source} holds an ablation. To resume it, repeat the command that began it.")
        if len(opened.runs) != 1:
            names = "".join(f"\n  {run.folder}" for run in opened.runs)
            raise InputError(f"{source} holds several runs. Give one of them:{names}")
        return _of_run(opened.runs[0], env, options)


def _subject(experiment: Experiment, written: Graph) -> Subject:
    validation = experiment.splits.validation
    if not validation:
        raise InputError("The validation split is empty, and an ablation uses no other.")
    seen = seen_by([experiment.graph]) | {task_fingerprint(task, experiment.env) for task in validation}
    bare = replace(experiment, splits=Splits([], validation, []), graph=Graph.smallest())
    return Subject(bare, experiment.graph, seen, written.digest == experiment.graph.digest)


def _of_graph(source: str | Path | Graph, env: str | Environment, options: Mapping[str, Any]) -> Subject:
    """Under another seed than the one that made it, its test tasks could be among those for validation."""
    asked = {**options, **_NO_TRAINING, "graph": source}
    experiment = load_experiment(env, make_settings(asked))
    origin = experiment.graph.origin
    seeds = {name: origin[name] for name in SEEDS if origin.get(name) is not None}
    if origin.get("environment") == experiment.env.name and any(seeds.values()) and SEEDS.isdisjoint(options):
        experiment = load_experiment(env, make_settings(asked | seeds))
    return _subject(experiment, starting_graph(graph_file(experiment.settings, experiment.env), None))


def _of_run(run: Run, env: str | Environment | None, options: Mapping[str, Any]) -> Subject:
    if not (graph := run.retained):
        raise InputError(f"{run.folder}: this run has no graph.")
    stored = restored_settings(_request(run), run.folder, {**options, "env": env})
    if not (env := env or stored.pop("env", None)):
        raise InputError(f"{run.folder}: this run does not name its environment. Give it with --env.")
    # The refiner is never asked, but replies that the run took from another are passed on only if it is the same.
    usual = {"out": run.folder / ABLATION, "reuse": run.folder, "refiner_model": run.settings.get("refiner_model")}
    asked = merged(stored, {**usual, **options, **_NO_TRAINING, "graph": run.start})
    experiment = load_experiment(env, make_settings(asked))
    if data_digest(experiment.splits) != run.identity["data"]:
        raise InputError(
            f"{run.folder}: these are not the run's tasks and splits, so its test tasks could be among those for "
            "validation. Put them back, or ablate its graph.yaml with --env."
        )
    varied = experiment.varied(experiment.settings.model_copy(update={"graph": graph}))
    subject = _subject(replace(experiment, graph=varied.graph), graph)
    seen = str((run.records.get("retained") or {}).get(SEEN) or "").split()
    if run.rounds and not seen:  # the first format kept no list
        seen = [task_fingerprint(task, experiment.env) for task in experiment.splits.train]
    subject = replace(subject, run=run.folder, seen=subject.seen | seen_by([experiment.graph]) | set(seen))
    for each in run.rounds:
        if each.decision == "accepted" and each.candidate == graph.digest:
            repeat = 0 if experiment.protocol.replays else each.number
            subject = replace(subject, repeat=repeat, run_validation=each.validation)
    return subject


def _request(run: Run) -> dict[str, Any]:
    """What the run was asked for, less all that only training needs."""
    request = run.records.get(REQUEST) or _from_settings(run)
    return {
        "settings": {name: value for name, value in request["settings"].items() if name in _INHERITED},
        "unstored": [name for name in request["unstored"] if name in _INHERITED],
    }


def _from_settings(run: Run) -> dict[str, Any]:
    """`bench` and the first format keep no request, but only the settings with their defaults filled in."""
    settings = dict(run.settings)
    if settings["model"] == {"name": EMBEDDED} and not any("+chooser" in stage.agent for stage in run.stages):
        del settings["model"]  # to name it would give a strict graph a model that it did not have
    if "data" in settings:
        settings["data"] = os.path.relpath(settings["data"], run.folder)
    unstored = [name for name, value in settings.items() if name == "adviser" or HIDDEN in compact_json(value)]
    return {"settings": {name: settings[name] for name in settings.keys() - unstored}, "unstored": unstored}
