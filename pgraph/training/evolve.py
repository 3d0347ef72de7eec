"""`evolve`: rounds, then the final test, with the run folder kept up to date."""

from pathlib import Path
from typing import Any, TypeVar

from pgraph.agents.advice import Adviser
from pgraph.compare.comparison import Comparison
from pgraph.core.episode import automatic_share
from pgraph.core.model import Usage
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.evolution.history import NOTEBOOK
from pgraph.results.evolve import EvolveRecord
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.resume.folder import OpenRun
from pgraph.runtime.runner import Runner
from pgraph.training.continuation import REQUEST
from pgraph.training.folder import open_experiment, saved_if_cut_short
from pgraph.training.listener import Listener
from pgraph.training.modes import roles
from pgraph.training.prepare import Experiment
from pgraph.training.train import Training

RecordT = TypeVar("RecordT", bound=EvolveRecord)


async def train_and_test(
    experiment: Experiment, progress: Progress, listener: Listener | None, kind: type[RecordT]
) -> RecordT:
    """The result is of this `kind`, and so is that of an error."""
    settings = experiment.settings
    progress.note(*experiment.announcement())
    models = build_models(settings, [*roles(settings), *experiment.env.roles], progress)
    with open_experiment("evolve", experiment, models, progress) as (run, runner):
        training = Training(experiment, run, runner, listener)
        training.require_unedited_graph()
        run.records.set(REQUEST, experiment.request)

        def save(status: str = "running", message: str = "", test: Comparison | None = None) -> RecordT:
            return _save(kind, experiment, run, training, status, message, test)

        with saved_if_cut_short(save, settings.out, progress):
            save()
            stop = await training.run(after_round=save)
            test = await _final_test(experiment, training, runner) if settings.test else None
        return save("stopped" if stop else "finished", str(stop or training.evolution.ending), test)


async def _final_test(experiment: Experiment, training: Training, runner: Runner) -> Comparison:
    tasks, agents, graph = experiment.splits.test, training.agents, training.graph
    runner.records.look_at_test(graph.digest)
    react = None
    if not experiment.settings.is_graph_alone:
        react = await runner.batch(agents.solver(Adviser()), tasks, Purpose("test", method="ReAct"), outlined=True)
    purpose, repeat = agents.using(graph, Purpose("test", method="graph")), int(not experiment.protocol.replays)
    guided = await runner.batch(agents.of(graph), tasks, purpose, repeat, outlined=True)
    return Comparison.of(react, guided, tasks, experiment.env.overall)


def _save(
    kind: type[RecordT],
    experiment: Experiment,
    run: OpenRun,
    training: Training,
    status: Any,
    message: str,
    test: Comparison | None,
) -> RecordT:
    retained = training.evolution.search.retained
    score = test.graph if test else retained.score
    result = kind(
        status=status,
        message=message,
        env=experiment.env.name,
        out=experiment.settings.out or Path(),
        graph=training.graph_file,
        retained=training.save_graph(test),
        validation=retained.score,
        automatic=None if retained.score is None else automatic_share(retained.episodes),
        rounds=training.rounds,
        diagnosis=[] if score == 1 else training.diagnosis,
        notebook=run.records.get(NOTEBOOK) or "",
        served=training.served,
        training_steps=training.evaluator.steps,
        test=test,
        test_looks=run.records.test_looks,
        usage={role: run.budget.spent.get(role, Usage()) for role in run.models.models},
    )
    if training.caught_up:
        run.records.set("result", {**result.model_dump(mode="json"), "retained": retained.graph.digest})
    return result
