"""The agents of an experiment."""

from pgraph.agents.advice import Adviser
from pgraph.agents.detour import Detour
from pgraph.core.episode import Agent
from pgraph.core.model import Role
from pgraph.core.purpose import Purpose
from pgraph.errors import InputError
from pgraph.graph.schema import Graph
from pgraph.runtime.mode import Mode
from pgraph.runtime.runner import Runner
from pgraph.runtime.settings import Settings
from pgraph.training.modes import Agents
from pgraph.training.prepare import Experiment


def roles(settings: Settings) -> list[Role]:
    agent: list[Role] = ["solver", "guide", *settings.own_roles]
    return [*agent, "refiner"] if settings.refiner != "mine" and settings.rounds else agent


class Assembly:
    def __init__(self, experiment: Experiment, runner: Runner) -> None:
        for workflow in experiment.env.workflows:
            if unknown := sorted(set(workflow.tool_names) - set(experiment.tools)):
                raise InputError(f"The workflow {workflow.name!r} has {unknown[0]!r}, which the environment has not.")
        self._experiment = experiment
        self._settings = experiment.settings
        self._runner = runner

    def solver(self, adviser: Adviser) -> Agent:
        return self._agents().solver(adviser)

    def guided(self, graph: Graph, detour: Detour | None = None) -> Agent:
        return self._experiment.notation.agent(graph) or self._agents().of(graph, detour)

    def in_mode(self, mode: Mode, graph: Graph) -> Agent:
        return self._agents(mode).of(graph)

    def using(self, graph: Graph, purpose: Purpose, mode: Mode | None = None) -> Purpose:
        """The purpose, with the graph that the agent uses and how."""
        return purpose._replace(graph=graph.digest, mode=mode or self._settings.mode)

    def _agents(self, mode: Mode | None = None) -> Agents:
        settings = self._settings.model_copy(update={"mode": mode}) if mode else self._settings
        models = self._runner.models.models
        return Agents(settings, models["solver"], self._experiment.env.workflows, models=models)
