"""The settings of a run. Options, keyword arguments and experiment files all fill this one model."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PositiveInt,
    WrapValidator,
    field_serializer,
    model_validator,
)

from pgraph.agents.chooser import Chooser
from pgraph.core.columns import Columns
from pgraph.core.model import Model, Role
from pgraph.core.privacy import without_secrets
from pgraph.documents.schema import Schema
from pgraph.graph.schema import Graph
from pgraph.models.spec import COMMA_SEPARATED, EMBEDDED, ModelSpec, PriceSetting, Url, is_embedded
from pgraph.runtime.llm.no_model import NONE, NoModel
from pgraph.runtime.mode import Mode as Mode
from pgraph.runtime.mode import mode_named
from pgraph.runtime.tools.guards import Guards

ROLES: tuple[Role, ...] = get_args(Role)
REFINERS = ("model", "mine")
PARTS = ("refiner", "gate", "adviser")
"""The settings that take a user's own part: an instance, its class, or `file.py:Name`."""


def _or_instance_of(kind: type) -> WrapValidator:
    """Python callers may pass the object itself. A union would double every error message."""
    return WrapValidator(lambda value, validate: value if isinstance(value, kind) else validate(value))


def _describe_model(model: ModelSpec | Model) -> dict[str, Any]:
    return {"name": model.name} if isinstance(model, Model) else model.model_dump(mode="json", exclude_defaults=True)


def _describe_graph(graph: Path | Graph) -> str:
    return graph.digest if isinstance(graph, Graph) else str(graph)


def _describe_part(part: object) -> str | None:
    if part is None or isinstance(part, str):
        return part
    return (part if isinstance(part, type) else type(part)).__name__


def _named_file(part: object) -> object:
    if isinstance(part, str) and ".py" not in part:
        raise ValueError(f"{part!r} names no class. Give your own as file.py:Name.")
    return part


def _named_refiner(part: object) -> object:
    if not isinstance(part, str) or ".py" in part:
        return part
    if (name := part.strip().lower()) not in REFINERS:
        raise ValueError(f"{part!r} is no refiner. Give 'model', 'mine', or your own as file.py:Name.")
    return name


def _longest(model: ModelSpec) -> int | None:
    asked = (model.params.get("max_completion_tokens"), model.params.get("max_tokens"), model.max_tokens)
    return next((each for each in asked if isinstance(each, int)), None)


ModelSetting = Annotated[ModelSpec, _or_instance_of(Model), PlainSerializer(_describe_model)]
GraphSetting = Annotated[Path, _or_instance_of(Graph), PlainSerializer(_describe_graph)]
PartSetting = Annotated[Any, AfterValidator(_named_file), PlainSerializer(_describe_part)]
RefinerSetting = Annotated[Any, AfterValidator(_named_refiner), PlainSerializer(_describe_part)]


class Settings(Schema):
    """None means the environment's or the model's own default. docs/settings.md describes each."""

    data: Path | None = None
    columns: Columns | None = None
    split: Annotated[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], COMMA_SEPARATED] | None = None
    seed: int = 0
    split_seed: int | None = None
    max_steps: PositiveInt | None = None

    model: ModelSetting = ModelSpec(name=EMBEDDED)
    guide_model: ModelSetting | None = None
    refiner_model: ModelSetting | None = None
    judge_model: ModelSetting | None = None
    user_model: ModelSetting | None = None
    router_model: ModelSetting | None = None
    planner_model: ModelSetting | None = None
    validator_model: ModelSetting | None = None
    api_base: Url | None = None
    price: PriceSetting | None = None

    mode: Mode = "advised"
    review: bool = False
    confidence: float = Field(Chooser.least_confidence, ge=0, le=1)
    guards: Guards = Guards()

    graph: GraphSetting | None = None
    start_from: Path | None = Field(None, exclude=True)
    rounds: NonNegativeInt | None = None
    batch: PositiveInt | None = None
    once: bool = False
    protocol: Literal["default", "paper"] = "default"
    cycles: bool | None = None
    refiner: RefinerSetting = None
    gate: PartSetting = None
    adviser: PartSetting = None
    advice_only: bool = False
    workbench: bool | None = None
    training_tokens: int | None = Field(None, ge=1, le=10**15)
    training_steps: PositiveInt | None = None
    revisions: NonNegativeInt | None = None
    max_refiner_calls: PositiveInt | None = None
    refiner_tokens: int = Field(60_000, ge=500)
    detours: NonNegativeInt = 24
    max_edits: PositiveInt = 300
    max_nodes: PositiveInt = 200
    max_edges: PositiveInt = 400
    test: bool = True

    max_calls: NonNegativeInt | None = None
    budget_usd: float | None = Field(None, ge=0)
    concurrency: PositiveInt | None = None
    workers: int | None = Field(None, ge=1, le=256)
    scheduler: str | None = None
    retries: NonNegativeInt | None = None
    out: Path | None = None
    reuse: Path | None = None

    @field_serializer("api_base")
    def _hide_secrets(self, value: str | None) -> Any:
        return without_secrets(value)

    @model_validator(mode="before")
    @classmethod
    def _nameless_models_are_the_solvers(cls, data: Any) -> Any:
        """So that `--set refiner_model.max_tokens=N` is enough where one model plays every role."""
        solver = data.get("model", EMBEDDED) if isinstance(data, dict) else None
        if not isinstance(solver, str | dict):
            return data
        base = {"name": solver} if isinstance(solver, str) else solver
        own = {name: each for name, each in data.items() if name.endswith("_model") and isinstance(each, dict)}
        return data | {name: base | each for name, each in own.items() if "name" not in each}

    @model_validator(mode="after")
    def _fits_the_mode(self) -> Self:
        if self.is_graph_alone and "mode" not in self.model_fields_set:
            object.__setattr__(self, "mode", "strict")
        if self.is_graph_alone and not self.strict:
            raise ValueError(f"--mode {self.mode} needs a solver, and --model none has none.")
        if self.advice_only and self.strict:
            raise ValueError("--advice-only needs a solver to advise, and in a strict run the graph decides.")
        if self.adviser is not None and not mode_named(self.mode).advises_steps:
            raise ValueError(f"an adviser speaks before each step of a solver, and --mode {self.mode} has none.")
        if self.gate is not None and self.once:
            raise ValueError("--once builds the graph with no gate. Leave out one of the two.")
        if not self.allows_cycles and self.protocol != "paper":
            raise ValueError("`cycles` is a policy of --protocol paper. The default protocol always allows them.")
        return self

    @model_validator(mode="after")
    def _has_a_reviewer(self) -> Self:
        if self.review and self.strict and not (self.has_model or self.validator_model):
            raise ValueError("--review needs a model. Give --model, such as --model embedded.")
        return self

    def model_for(self, role: Role) -> ModelSpec | Model:
        """A role with no model of its own uses the solver's."""
        if role in ("solver", "guide") and self.strict and not (self.has_model or self.test):
            return NoModel()  # only the test needs one, for ReAct
        chosen: ModelSpec | Model = getattr(self, f"{role}_model", None) or self.model
        if isinstance(chosen, Model):
            return chosen
        if chosen.name == NONE:
            return NoModel()
        shared: dict[str, Any] = {"api_base": chosen.api_base or self.api_base}
        if role in ("solver", "router", "planner", "validator") and is_embedded(chosen.name):
            shared["max_tokens"] = chosen.max_tokens or mode_named(self.mode).embedded_reply_tokens
        # A price belongs to a model, so a role with another model does not inherit it.
        price = chosen.price or (self.price if chosen.name == self.model.name else None)
        return chosen.model_copy(update={**shared, "price": price})

    @property
    def data_seed(self) -> int:
        """The seed that makes and splits the tasks."""
        return self.seed if self.split_seed is None else self.split_seed

    @property
    def own_roles(self) -> list[Role]:
        """Those of the router, planner and validator that have a model of their own. The solver plays the others."""
        roles: list[Role] = ["router", "planner", "validator"]
        return [role for role in roles if getattr(self, f"{role}_model")]

    def refiner_room(self, model: Model) -> int:
        """The tokens that its prompt is fitted to."""
        return min(self.refiner_tokens, model.window // 2) if model.window else self.refiner_tokens

    @property
    def guards_in_force(self) -> Guards:
        """With the run's folder out of the tools' reach, and room kept for the longest reply that was asked for."""
        guards = self.guards.protecting(self.out)
        specs = [each for each in (self.model_for("solver"), self.model_for("guide")) if isinstance(each, ModelSpec)]
        if not specs or "reply_tokens" in guards.model_fields_set:
            return guards
        return guards.model_copy(update={"reply_tokens": max(_longest(each) or guards.reply_tokens for each in specs)})

    @property
    def allows_cycles(self) -> bool:
        return self.cycles is not False

    @property
    def strict(self) -> bool:
        return mode_named(self.mode).binds

    @property
    def has_model(self) -> bool:
        """Whether one was named. A strict graph is run with no model unless one was."""
        return "model" in self.model_fields_set and not self.is_graph_alone

    @property
    def refiner_name(self) -> str | None:
        return _describe_part(self.refiner)

    @property
    def is_graph_alone(self) -> bool:
        """Whether there is no solver at all, so that the test has no ReAct either."""
        return isinstance(self.model, ModelSpec) and self.model.name == NONE

    def is_embedded(self, role: Role) -> bool:
        return is_embedded(self.model_for(role).name)
