"""Choosing the solver, refiner, vetting and gate that the settings call for."""

from bisect import insort
from dataclasses import replace

from pgraph.agents.advice import Adviser
from pgraph.agents.detour import Detour
from pgraph.core.episode import Agent, Episode
from pgraph.core.model import Reply, Request, Role
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.tools.tool import FINISH
from pgraph.errors import InputError
from pgraph.evolution.history import Evaluate
from pgraph.evolution.loop import Evolution
from pgraph.evolution.parts import Refiner, no_refiner_model
from pgraph.evolution.proposer import Proposer, RefinerModel
from pgraph.evolution.refiners.mining.exploration import Explorer
from pgraph.evolution.refiners.mining.refiner import MiningRefiner
from pgraph.evolution.search import Search
from pgraph.formats.written.provenance import with_procedure
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.mode import Mode, mode_named
from pgraph.runtime.runner import Runner
from pgraph.runtime.settings import Settings
from pgraph.runtime.tools.guards import Guards
from pgraph.store.journal import Position
from pgraph.training.continuation import inherited_memory
from pgraph.training.modes import Agents
from pgraph.training.prepare import Experiment
from pgraph.training.protocols import only_advises, recipe_of
from pgraph.training.stored_proposals import StoredProposals


def roles(settings: Settings) -> list[Role]:
    agent: list[Role] = ["solver", "guide", *settings.own_roles]
    return [*agent, "refiner"] if settings.refiner != "mine" and settings.rounds else agent


class Assembly:
    def __init__(self, experiment: Experiment, runner: Runner) -> None:
        if experiment.env.agent and experiment.settings.guards != Guards():
            raise InputError("Your own agent calls its tools itself, so guards and limits could not hold.")
        for workflow in experiment.env.workflows:
            if unknown := sorted(set(workflow.tool_names) - set(experiment.tools)):
                raise InputError(f"The workflow {workflow.name!r} has {unknown[0]!r}, which the environment has not.")
        self._experiment = experiment
        self._settings = experiment.settings
        self._runner = runner
        self.recipe = recipe_of(experiment.settings)
        self.explored: list[Episode] = []

    def solver(self, adviser: Adviser) -> Agent:
        return self._agents().solver(adviser)

    def guided(self, graph: Graph, detour: Detour | None = None) -> Agent:
        return self._agents().of(graph, detour)

    def in_mode(self, mode: Mode, graph: Graph) -> Agent:
        return self._agents(mode).of(graph)

    def using(self, graph: Graph, purpose: Purpose, mode: Mode | None = None) -> Purpose:
        """The purpose, with the graph that the agent uses and how."""
        return purpose._replace(graph=graph.digest, mode=mode or self._settings.mode)

    def _agents(self, mode: Mode | None = None) -> Agents:
        settings = self._settings.model_copy(update={"mode": mode}) if mode else self._settings
        models = self._runner.models.models
        return Agents(settings, models["solver"], self._experiment.env.workflows, models=models)

    def evolution(self, evaluate: Evaluate) -> Evolution:
        experiment, settings, env = self._experiment, self._settings, self._experiment.env
        rules, schedule = self.recipe.rules, experiment.schedule
        # The user's own agent asks its models out of our sight, so its episodes are never free.
        search = Search(experiment.graph, schedule.validation, evaluate, env.simulated and not env.agent)
        model = RefinerModel(self._ask_refiner, settings.max_refiner_calls)
        if refiner := self._runner.models.models.get("refiner"):
            characters = settings.refiner_room(refiner)  # one for each token is about a third of its room
            env = replace(env, description=with_procedure(env.description, experiment.graph, characters))
        proposer = Proposer(
            self._refiner(model),
            self.recipe.vetting(settings, env, experiment.tools, experiment.splits.train),
            search,
            model,
            description=env.description,
            tools=list(experiment.tools.values()),
            inherited=inherited_memory(settings.start_from, self._runner.records),
        )
        return Evolution(
            rules,
            search,
            proposer,
            rules.gate() if settings.gate is None else settings.gate,
            experiment.splits.train,
            batch=schedule.batch,
            seed=settings.seed,
            revisions=0 if settings.refiner == "mine" else settings.revisions,
        )

    def _refiner(self, model: RefinerModel) -> Refiner:
        if isinstance(own := self._settings.refiner, Refiner):
            return StoredProposals(own, self._runner.records, model)
        if "refiner" in roles(self._settings):
            env, schedule = self._experiment.env, self._experiment.schedule
            start, refiner_model = self._experiment.graph, self._runner.models.models["refiner"]
            return self.recipe.model_refiner(self._settings, env, schedule, start, refiner_model)
        return self._mining_refiner()

    async def _ask_refiner(self, request: Request, number: int) -> Reply:
        if isinstance(self._runner.models.models["refiner"], NoModel):
            return await no_refiner_model(request)
        self._runner.progress.stage(f"round {number}: refine", 1)
        return await self._runner.models.ask("refiner", request, Position("", 0, number))

    def _mining_refiner(self) -> Refiner:
        runner, settings, tools = self._runner, self._settings, self._experiment.tools

        async def attempt(graph: Graph, task: Task, detour: Detour, purpose: Purpose) -> Episode:
            episode = await runner.episode(self.guided(graph, detour), task, self.using(graph, purpose))
            # In task order, so that concurrency does not change the diagnosis.
            insort(self.explored, episode, key=lambda each: each.task_id)
            return episode

        steps = [name for name in tools if name != FINISH]
        explorer = Explorer(attempt, steps, settings.detours, settings.seed, runner.concurrency, runner.progress)
        explores = self._experiment.env.simulated and settings.detours
        descriptions = {name: spec.description for name, spec in tools.items()}
        return MiningRefiner(descriptions, explorer if explores else None, self._automatic_tools())

    def _automatic_tools(self) -> list[str]:
        """All of them, where a gate checks in a simulation that the solver is not needed."""
        env, settings = self._experiment.env, self._settings
        if (
            not env.simulated
            or env.agent
            or not self._experiment.schedule.validation
            or only_advises(settings)
            or not mode_named(settings.mode).advises_steps
        ):
            return []
        return list(self._experiment.tools)
