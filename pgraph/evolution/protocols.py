"""The three ways to train: the default, the published method, and building a graph once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from pgraph.agents import PROMPTS
from pgraph.agents.advice import Adviser
from pgraph.agents.guidance import PaperAdviser, ResolvedAdviser
from pgraph.core.environment import Environment
from pgraph.core.model import Model
from pgraph.core.task import Splits, Task
from pgraph.core.tools.tool import ToolSpec
from pgraph.errors import InputError
from pgraph.evolution.gates import DefaultGate, OpenGate, PaperGate
from pgraph.evolution.leaks import LeakDetector, public_text
from pgraph.evolution.parts import Gate, Refiner
from pgraph.evolution.refiners.llm.paper import PaperRefiner
from pgraph.evolution.refiners.llm.prompt import ROOM_FOR_THE_LANGUAGE, Assignment
from pgraph.evolution.refiners.llm.refiner import ModelRefiner
from pgraph.evolution.use import GraphUse
from pgraph.evolution.vetting import FullVetting, PaperVetting, Vetting
from pgraph.graph.schema import Graph
from pgraph.runtime.mode import mode_named
from pgraph.runtime.settings import Settings

_KEPT_FREE = 32_000
"""Tokens of a large window, for the refiner's reply and its correction."""


class Schedule(NamedTuple):
    rounds: int
    batch: int
    validation: Sequence[Task]
    """The tasks that candidates are judged on."""


@dataclass(frozen=True)
class Protocol:
    """The default. Its subclasses say only where they differ."""

    settings: Settings

    gate: ClassVar[type[Gate]] = DefaultGate
    revises = True
    """Whether a proposal is run on training tasks and shown to its refiner again."""
    replays = True
    """Whether the rounds, and the two sides of the test, share the replies to identical requests."""
    asks_guide_at_every_step = False
    runs_code = True
    """Whether its adviser makes automatic steps and checks preconditions."""
    embedded_refiner = "mine"
    """The usual refiner where the refiner's model is an embedded one."""

    @staticmethod
    def of(settings: Settings) -> "Protocol":
        variants = (Paper, PaperOnce) if settings.protocol == "paper" else (Protocol, Once)
        return variants[settings.once](settings)

    def schedule(self, env: Environment, splits: Splits) -> Schedule:
        rounds = env.rounds if self.settings.rounds is None else self.settings.rounds
        if rounds:
            _require(splits.train, "train")
            _require(splits.validation, "validation")
        return Schedule(rounds, self.settings.batch or env.batch, splits.validation)

    def use(self, env: Environment) -> GraphUse:
        settings = self.settings
        solver = None if settings.strict and not settings.has_model else settings.model_for("solver").name
        # A user's adviser stands in the place of the one that runs code.
        advice_only = settings.advice_only or settings.adviser is not None or not self.runs_code
        max_steps = settings.max_steps or env.max_steps
        solver = solver if env.attachment.runs_tools else "the user's own agent"
        return GraphUse(settings.mode, solver, env.attachment.asks_model, advice_only, max_steps)

    def adviser(self, graph: Graph, solver: Model) -> Adviser:
        return ResolvedAdviser(graph, solver.profile)

    def vetting(self, env: Environment, tools: Mapping[str, ToolSpec], train: Sequence[Task]) -> Vetting:
        settings = self.settings
        leaks = LeakDetector(env.distinctive, public_text(env.description, tools.values()), train)
        max_edits = settings.max_edits if settings.refiner == "model" else None  # only a model can be told of it
        return FullVetting(tools, self.use(env), max_edits, settings.max_nodes, settings.max_edges, leaks)

    def has_workbench(self, refiner: Model) -> bool:
        if self.settings.workbench is not None:
            return self.settings.workbench
        is_small = not refiner.profile.writes_code or self.refiner_room(refiner) < ROOM_FOR_THE_LANGUAGE
        return refiner.tool_format == "native" and not is_small

    def model_refiner(self, env: Environment, start: Graph, model: Model) -> Refiner:
        """For one request and one reply."""
        return ModelRefiner.of(model, self.settings, Assignment(self.use(env), is_tested=not self.settings.once))

    def refiner_room(self, model: Model) -> int:
        """The tokens that one request is fitted to."""
        return self.settings.refiner_room(model)


class Paper(Protocol):
    gate: ClassVar[type[Gate]] = PaperGate
    revises = replays = runs_code = False
    asks_guide_at_every_step = True
    embedded_refiner = "model"

    def adviser(self, graph: Graph, solver: Model) -> Adviser:
        return PaperAdviser(graph)

    def vetting(self, env: Environment, tools: Mapping[str, ToolSpec], train: Sequence[Task]) -> Vetting:
        return PaperVetting(tools, self.use(env), self.settings.allows_cycles)

    def has_workbench(self, refiner: Model) -> bool:
        return False

    def model_refiner(self, env: Environment, start: Graph, model: Model) -> Refiner:
        settings = self.settings
        task = PROMPTS.render("mode", description=env.description, mode=settings.mode, has_model=settings.has_model)
        return PaperRefiner(
            "\n\n".join(filter(None, [task, mode_named(settings.mode).wording])),
            self.refiner_room(model),
            constrained=model.tool_format == "json",
            from_scratch=start.parts == Graph.smallest().parts,
            once=settings.once,
            cycles=settings.allows_cycles,
        )

    def refiner_room(self, model: Model) -> int:
        """The published refiner fills its model's window, so only a size that the user asked for holds it back."""
        if "refiner_tokens" in self.settings.model_fields_set or not model.window:
            return super().refiner_room(model)
        return max(model.window // 2, model.window - _KEPT_FREE)


class Once(Protocol):
    gate: ClassVar[type[Gate]] = OpenGate
    revises = False

    def schedule(self, env: Environment, splits: Splits) -> Schedule:
        if self.settings.rounds not in (None, 1):
            raise InputError("--once builds the graph in one round. Leave out --rounds.")
        _require(splits.train, "train")
        return Schedule(1, self.settings.batch or len(splits.train), [])


class PaperOnce(Once, Paper):
    pass


def _require(tasks: Sequence[Task], split: str) -> None:
    if not tasks:
        raise InputError(f"The {split} split is empty.")
