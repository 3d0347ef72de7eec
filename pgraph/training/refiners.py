"""The model refiners and the vetting that recipes are made of."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pgraph.agents import PROMPTS
from pgraph.core.environment import Environment
from pgraph.core.model import Model
from pgraph.core.task import Task
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution.leaks import LeakDetector, public_text
from pgraph.evolution.parts import Refiner
from pgraph.evolution.refiners.llm.paper import PaperRefiner
from pgraph.evolution.refiners.llm.prompt import Assignment
from pgraph.evolution.refiners.llm.refiner import ModelRefiner
from pgraph.evolution.vetting import FullVetting, PaperVetting, StructuralVetting
from pgraph.graph.schema import Graph
from pgraph.runtime.mode import mode_named
from pgraph.runtime.settings import Settings
from pgraph.training.schedules import Schedule

_KEPT_FREE = 32_000
"""Tokens of a large window, for the refiner's reply and its correction."""


def full_vetting(
    settings: Settings, env: Environment, tools: Mapping[str, ToolSpec], train: Sequence[Task]
) -> StructuralVetting:
    leaks = LeakDetector(env.distinctive, public_text(env.description, tools.values()), train)
    # Only a model can be told to make fewer edits.
    max_edits = settings.max_edits if settings.refiner == "model" else None
    return FullVetting(
        tools, max_edits, settings.max_nodes, settings.max_edges, leaks, advice_only=settings.advice_only
    )


def paper_vetting(
    settings: Settings, env: Environment, tools: Mapping[str, ToolSpec], train: Sequence[Task]
) -> StructuralVetting:
    return PaperVetting(tools, settings.allows_cycles, advice_only=True)


def default_refiner(settings: Settings, env: Environment, schedule: Schedule, start: Graph, model: Model) -> Refiner:
    assignment = Assignment(
        mode=settings.mode,
        mode_wording=mode_named(settings.mode).wording,
        solver=_solver_name(settings, env),
        own_agent=bool(env.agent),
        max_steps=settings.max_steps or env.max_steps,
        is_tested=bool(schedule.validation),
    )
    return refiner_for(model, settings, assignment)


def paper_refiner(settings: Settings, env: Environment, schedule: Schedule, start: Graph, model: Model) -> Refiner:
    task = PROMPTS.render("mode", description=env.description, mode=settings.mode, has_model=settings.has_model)
    if wording := mode_named(settings.mode).wording:
        task = f"{task}\n\n{wording}"
    return PaperRefiner(
        task,
        paper_room(settings, model),
        constrained=model.tool_format == "json",
        from_scratch=start.parts == Graph.smallest().parts,
        once=settings.once,
        cycles=settings.allows_cycles,
    )


def paper_room(settings: Settings, model: Model) -> int:
    """The published refiner fills its model's window, so only a size that the user asked for holds it back."""
    if "refiner_tokens" in settings.model_fields_set or not model.window:
        return settings.refiner_room(model)
    return max(model.window // 2, model.window - _KEPT_FREE)


def _solver_name(settings: Settings, env: Environment) -> str | None:
    if env.agent:
        return "the user's own agent"
    return settings.model_for("solver").name if settings.has_model or not settings.strict else None


def refiner_for(model: Model, settings: Settings, assignment: Assignment) -> ModelRefiner:
    """With the limits of the settings added to its assignment."""
    limited = replace(
        assignment,
        advice_only=settings.advice_only,
        max_edits=settings.max_edits,
        max_nodes=settings.max_nodes,
        max_edges=settings.max_edges,
        max_replies=settings.max_refiner_calls,
    )
    return ModelRefiner(settings.refiner_room(model), limited, small=model.terse)
