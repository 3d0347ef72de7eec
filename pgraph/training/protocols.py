"""Which parts make up the default optimizer, the published one, and building a graph once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pgraph.agents.advice import Adviser
from pgraph.agents.guidance import PaperAdviser, ResolvedAdviser
from pgraph.core.environment import Environment
from pgraph.core.model import Model
from pgraph.core.task import Splits, Task
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution import round_rules
from pgraph.evolution.parts import Refiner
from pgraph.evolution.vetting import StructuralVetting
from pgraph.graph.schema import Graph
from pgraph.runtime.settings import Settings
from pgraph.training.refiners import default_refiner, full_vetting, paper_refiner, paper_room, paper_vetting
from pgraph.training.schedules import Schedule, at_once, in_batches


class Advising(NamedTuple):
    """An adviser, and what others must know of it."""

    adviser: Callable[[Graph, Model], Adviser]
    """For a graph and the solver's model."""
    asks_at_every_step: bool
    runs_code: bool
    """Whether it makes automatic steps and checks preconditions."""


@dataclass(frozen=True)
class Recipe:
    schedule: Callable[[Settings, Environment, Splits], Schedule]
    rules: round_rules.RoundRules
    advising: Advising
    vetting: Callable[[Settings, Environment, Mapping[str, ToolSpec], Sequence[Task]], StructuralVetting]
    model_refiner: Callable[[Settings, Environment, Schedule, Graph, Model], Refiner]
    """The graph is the starting one."""
    refiner_room: Callable[[Settings, Model], int]
    """The tokens that the model refiner's prompt is fitted to."""
    embedded_refiner: str
    """The usual refiner where the refiner's model is an embedded one."""
    test_repeat: int
    """The repeat number of the graph's test. With 0, it shares ReAct's replies to identical requests."""


DEFAULT = Recipe(
    schedule=in_batches,
    rules=round_rules.DEFAULT,
    advising=Advising(
        lambda graph, model: ResolvedAdviser(graph, model.terse), asks_at_every_step=False, runs_code=True
    ),
    vetting=full_vetting,
    model_refiner=default_refiner,
    refiner_room=Settings.refiner_room,
    embedded_refiner="mine",
    test_repeat=0,
)
PAPER = Recipe(
    schedule=in_batches,
    rules=round_rules.PAPER,
    advising=Advising(lambda graph, model: PaperAdviser(graph), asks_at_every_step=True, runs_code=False),
    vetting=paper_vetting,
    model_refiner=paper_refiner,
    refiner_room=paper_room,
    embedded_refiner="model",
    test_repeat=1,
)
_PROTOCOLS = {"default": DEFAULT, "paper": PAPER}


def recipe_of(settings: Settings) -> Recipe:
    """The protocol's. `once` replaces its schedule and the rules of its rounds."""
    recipe = _PROTOCOLS[settings.protocol]
    return replace(recipe, schedule=at_once, rules=round_rules.ONCE) if settings.once else recipe


def only_advises(settings: Settings) -> bool:
    """Whether the graph may have no automatic step and no precondition."""
    return settings.advice_only or settings.adviser is not None or not recipe_of(settings).advising.runs_code
