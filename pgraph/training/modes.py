"""The agent that each mode calls for. `run`, `evolve` and `bench` all get theirs here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pgraph.agents.advice import Adviser
from pgraph.agents.chooser import Chooser
from pgraph.agents.detour import Detour, DetourAdviser
from pgraph.agents.own_adviser import OwnAdviser
from pgraph.agents.solver import Solver
from pgraph.core.episode import Agent
from pgraph.core.model import Model, Role
from pgraph.core.purpose import Purpose
from pgraph.core.workflow import Workflow
from pgraph.errors import InputError
from pgraph.evolution.protocols import Protocol
from pgraph.evolution.workbench.notation import Notation
from pgraph.graph.schema import Graph
from pgraph.runtime.mode import AgentParts, Mode, mode_named
from pgraph.runtime.runner import Runner
from pgraph.runtime.settings import Settings
from pgraph.training.prepare import Experiment


def roles(settings: Settings) -> list[Role]:
    agent: list[Role] = ["solver", "guide", *settings.own_roles]
    return [*agent, "refiner"] if settings.refiner != "mine" and settings.rounds else agent


@dataclass(frozen=True)
class Agents:
    settings: Settings
    model: Model
    workflows: Sequence[Workflow] = ()
    cached_plan: Mapping[str, Any] | None = None
    models: Mapping[Role, Model] = field(default_factory=dict)
    """The run's, for the roles that have their own."""
    notation: Notation = field(default_factory=Notation)

    @classmethod
    def of_run(cls, experiment: Experiment, runner: Runner) -> "Agents":
        workflows, models = experiment.env.workflows, runner.models.models
        for workflow in workflows:
            if unknown := sorted(set(workflow.tool_names) - set(experiment.tools)):
                raise InputError(f"The workflow {workflow.name!r} has {unknown[0]!r}, which the environment has not.")
        return cls(experiment.settings, models["solver"], workflows, models=models, notation=experiment.notation)

    def of(self, graph: Graph | None, detour: Detour | None = None) -> Agent:
        """The agent that uses a graph as the settings say."""
        if graph and (own := self.notation.agent(graph)):
            return own
        settings = self.settings
        parts = AgentParts(
            graph=graph or Graph.smallest(),
            detour=detour,
            solver=self.solver(self._adviser(graph, detour) if graph else Adviser()),
            chooser=Chooser.of(self.model, settings.confidence),
            has_model=settings.has_model,
            review=settings.review,
            workflows=self.workflows,
            cached_plan=self.cached_plan,
            own_profiles={role: self.models[role].profile for role in settings.own_roles},
        )
        return mode_named(settings.mode).agent(parts)

    def in_mode(self, mode: Mode, graph: Graph) -> Agent:
        return replace(self, settings=self.settings.model_copy(update={"mode": mode})).of(graph)

    def using(self, graph: Graph, purpose: Purpose, mode: Mode | None = None) -> Purpose:
        """The purpose, with the graph that the agent uses and how."""
        return purpose._replace(graph=graph.digest, mode=mode or self.settings.mode)

    def solver(self, adviser: Adviser) -> Agent:
        """ReAct, whatever the mode."""
        return Solver.of(self.model, adviser)

    def _adviser(self, graph: Graph, detour: Detour | None) -> Adviser:
        adviser: Adviser
        if self.settings.adviser is not None:
            adviser = OwnAdviser(self.settings.adviser, graph)
        else:
            adviser = Protocol.of(self.settings).adviser(graph, self.model)
        return DetourAdviser(graph, detour, adviser) if detour else adviser
