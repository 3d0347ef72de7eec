"""An ablation from start to end. It is a run with a folder of its own, and only reads the run that it is about."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pgraph.commands.ablate.forecast import forecast
from pgraph.commands.ablate.options import AblateOptions, Wishes
from pgraph.commands.ablate.pruner import prune, require_new_file
from pgraph.commands.ablate.subject import Subject, subject_of
from pgraph.commands.ablate.trials import Trials
from pgraph.commands.ablate.worth import Worths
from pgraph.core.model import Model, Role
from pgraph.core.progress import Progress
from pgraph.display.ablation import Ablation, forecast_line
from pgraph.display.progress import watching
from pgraph.documents.backups import write_with_backup
from pgraph.errors import InputError, suggestion
from pgraph.graph.files import file_text
from pgraph.graph.schema import Graph
from pgraph.results.ablate import Pruned
from pgraph.runtime.llm.roles import build_models
from pgraph.store.snapshot import snapshot
from pgraph.training.continuation import is_run_folder
from pgraph.training.folder import open_experiment, saved_if_cut_short
from pgraph.training.modes import roles
from pgraph.training.prepare import validated


async def ablation_of(source: str | Path | Graph, options: Mapping[str, Any]) -> Ablation:
    if unknown := sorted(options.keys() - AblateOptions.__optional_keys__):
        raise InputError(
            f"{unknown[0]!r} is no setting of ablate.{suggestion(unknown[0], AblateOptions.__optional_keys__)}"
        )
    given = {name: value for name, value in options.items() if value is not None}
    wishes = validated(Wishes, {name: given.pop(name) for name in Wishes.model_fields if name in given})
    env, shown = given.pop("env", None), given.pop("progress", True)
    subject = subject_of(source, str(env) if isinstance(env, Path) else env, given)
    settings = subject.experiment.settings
    _require_own_folder(settings.out or Path())
    if wishes.prune:
        require_new_file(wishes.prune, source)
        _require_as_written(subject)
    if not (wishes.repeat_writes or wishes.estimate_only):
        _require_no_real_writes(subject)
    with watching(shown) as progress:
        models = build_models(settings, [*roles(settings), *subject.experiment.env.roles], progress)
        planned = Ablation(
            status="estimated",
            env=subject.experiment.env.name,
            model=models["solver"].name,
            out=settings.out or Path(),
            graph=subject.graph.digest,
            n=len(subject.tasks),
            margin=wishes.margin,
            estimate=forecast(subject, models),
            run_validation=subject.run_validation,
            unmeasured=len(subject.graph.all_edges),
        )
        if wishes.estimate_only:
            return planned
        title = f"{planned.env}: {planned.unmeasured} edges on {planned.n} validation tasks"
        progress.note(title, [forecast_line(planned.estimate), f"run folder: {planned.out}"])
        return await _carry_out(subject, wishes, planned, models, progress)


async def _carry_out(
    subject: Subject, wishes: Wishes, planned: Ablation, models: dict[Role, Model], progress: Progress
) -> Ablation:
    with open_experiment("ablate", subject.experiment, models, progress) as (run, runner):
        run.records.add_graph(subject.graph)
        trials = Trials(subject, replace(runner, guards=runner.guards.protecting(subject.run)))
        worths = Worths(subject, trials, wishes.margin)

        def save(status: str, message: str = "", pruned: Pruned | None = None) -> Ablation:
            ending = {"status": status, "message": message, "pruned": pruned, "usage": dict(run.budget.spent)}
            edges = worths.so_far()
            found = {"validation": trials.score, "chance": trials.chance, "edges": edges}
            result = planned.model_copy(update={**ending, **found, "unmeasured": planned.unmeasured - len(edges)})
            run.records.set("result", {**result.model_dump(mode="json"), "retained": result.graph})
            return result

        with saved_if_cut_short(save, planned.out, progress):
            await worths.measure()
            if not wishes.prune:
                return save("finished")
            graph, pruned = await prune(subject, trials, worths.so_far(), wishes, wishes.prune)
            warnings = write_with_backup(pruned.file, file_text(graph, pruned.file))
        return save("finished", " ".join(warnings), pruned)


def _require_own_folder(out: Path) -> None:
    """To open another command's run for writing would already change it."""
    if is_run_folder(out):
        with snapshot(out) as stored:
            command = (stored.records.get("identity") or {}).get("command", "ablate")
        if command != "ablate":
            raise InputError(f"{out} holds a run of `pgraph {command}`. Give the ablation an --out of its own.")


def _require_as_written(subject: Subject) -> None:
    if not subject.is_as_written:
        raise InputError(
            "These settings only advise, so the graph runs without its automatic steps and preconditions, "
            "and a pruned graph would lose them. Leave out --prune, or let the graph run whole."
        )


def _require_no_real_writes(subject: Subject) -> None:
    """`allow_writes` was given for training. An ablation takes away, in turn, each rule that holds a write back."""
    env = subject.experiment.env
    if env.allow_writes and not env.simulated:
        episodes = len(subject.tasks) * (len(subject.graph.all_edges) + 1)
        raise InputError(
            f"The ablation would run at least {episodes:,} episodes, most of them with an edge missing, and each may "
            f"really call {', '.join(sorted(env.allow_writes))}. To accept that, add --repeat-writes."
        )
