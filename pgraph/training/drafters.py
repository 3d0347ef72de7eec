"""The refiner that the settings call for, with all that it is given."""

import os
from bisect import insort
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pgraph.agents.detour import Detour
from pgraph.core.episode import Episode
from pgraph.core.model import Reply, Request
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.tools.tool import FINISH
from pgraph.evolution.drafts import Drafter
from pgraph.evolution.evaluator import TrainingRunner
from pgraph.evolution.parts import Refiner, RefinerModel, no_refiner_model
from pgraph.evolution.proposals import FirstProposal, RevisedProposal
from pgraph.evolution.refiners.mining.exploration import Explorer
from pgraph.evolution.refiners.mining.refiner import MiningRefiner
from pgraph.evolution.refiners.stored import StoredProposals
from pgraph.evolution.search import Search
from pgraph.evolution.workbench.conversation import WorkbenchRefiner
from pgraph.evolution.workbench.tools import Workbench
from pgraph.formats.written.provenance import with_procedure
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.mode import mode_named
from pgraph.store.journal import CallPosition
from pgraph.training.continuation import inherited_memory
from pgraph.training.modes import Agents
from pgraph.training.prepare import Experiment


@dataclass
class Drafters:
    experiment: Experiment
    agents: Agents
    evaluator: TrainingRunner
    explored: list[Episode] = field(default_factory=list)
    """By the mining refiner."""

    def chosen(self, search: Search) -> Drafter:
        experiment, settings, runner = self.experiment, self.experiment.settings, self.evaluator.runner
        env, protocol, train = experiment.env, experiment.protocol, experiment.splits.train
        if asked := runner.models.models.get("refiner"):
            characters = settings.refiner_room(asked)  # one for each token is about a third of its room
            env = replace(env, description=with_procedure(env.description, experiment.graph, characters))
        model = RefinerModel(self._ask_refiner, settings.max_refiner_calls)
        vetting = protocol.vetting(env, experiment.tools, train)
        given = search, train, vetting, model, env.description, inherited_memory(settings.start_from, runner.records)

        revisions, refiner = settings.revisions, settings.refiner
        if isinstance(refiner, Refiner):
            refiner = StoredProposals(refiner, runner.records, model)
        elif not asked:
            revisions, refiner = 0, self._mining_refiner()
        elif protocol.has_workbench(asked):
            workbench = Workbench(settings.out or Path(), search, self.evaluator, vetting, train, experiment.notation)
            return WorkbenchRefiner(*given, workbench, asked, settings, self._setup())
        else:
            refiner = protocol.model_refiner(experiment.env, experiment.graph, asked)
        return RevisedProposal(*given, refiner, revisions) if protocol.revises else FirstProposal(*given, refiner)

    def _setup(self) -> dict[str, Any]:
        experiment, notation = self.experiment, type(self.experiment.notation)
        places = [Path(), *filter(None, [experiment.settings.out, experiment.settings.data])]
        if ".py" in (experiment.source or ""):
            places.append(Path(experiment.source or "").parent)
        private = {spell(place) for place in places for spell in (os.path.abspath, os.path.realpath)}
        return {
            "request": experiment.request,
            "directory": str(Path.cwd()),
            "training": experiment.training_digest,
            "notation": f"{notation.__module__}:{notation.__name__}",
            "file": notation.file,
            "private_paths": sorted((path for path in private if path.count(os.sep) > 1), key=len, reverse=True),
        }

    async def _ask_refiner(self, request: Request, number: int) -> Reply:
        runner = self.evaluator.runner
        if isinstance(runner.models.models.get("refiner", NoModel()), NoModel):
            return await no_refiner_model(request)
        runner.progress.stage(f"round {number}: refine", 1)
        return await runner.models.ask("refiner", request, CallPosition("", 0, number))

    def _mining_refiner(self) -> Refiner:
        runner, agents = self.evaluator.runner, self.agents
        settings, tools, env = self.experiment.settings, self.experiment.tools, self.experiment.env

        async def attempt(graph: Graph, task: Task, detour: Detour, purpose: Purpose) -> Episode:
            agent = agents.of(graph, detour)
            if not (episode := runner.records.episode(task.id, 0, agent.key)):
                self.evaluator.require_room(runner.concurrency, purpose)
                episode = await runner.episode(agent, task, agents.using(graph, purpose))
            # In task order, so that concurrency does not change the diagnosis.
            insort(self.explored, episode, key=lambda each: each.task_id)
            return episode

        steps = [name for name in tools if name != FINISH]
        explorer = Explorer(attempt, steps, settings.detours, settings.seed, runner.concurrency, runner.progress)
        descriptions = {name: spec.description for name, spec in tools.items()}
        # Steps may be automatic where a gate checks in a simulation that the solver is not needed.
        use, is_checked = self.experiment.protocol.use(env), env.simulated and self.experiment.schedule.validation
        automates = is_checked and mode_named(use.mode).advises_steps and use.automates and not use.advice_only
        explores = env.simulated and settings.detours
        return MiningRefiner(descriptions, explorer if explores else None, list(tools) if automates else [])
