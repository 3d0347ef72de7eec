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
    """None means the environment's or the model's own default. docs/reference.md is made from these docstrings."""

    data: Path | None = None
    """A file of tasks, or a benchmark's records, in place of the environment's."""
    columns: Columns | None = None
    """Which columns are the `input`, `facts`, `answer`, `id` and `split`. The option is `--column FIELD=NAME`."""
    split: Annotated[tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt], COMMA_SEPARATED] | None = None
    """Counts of training, validation and test tasks. By default the environment's, or else 50%, 25% and 25%."""
    seed: int = 0
    """Fixes the order of training and of exploration. It is not sent to models."""
    split_seed: int | None = None
    """Fixes generated tasks, and which tasks are in each split. By default `seed`."""
    max_steps: PositiveInt | None = None
    """The most steps in an episode. By default the environment's, or 100 in `run`."""
    simulated: bool = False
    """Your word that the environment's tools change nothing real, as its own `simulated=True` would say."""

    model: ModelSetting = ModelSpec(name=EMBEDDED)
    """The solver's model, and that of each role with none of its own. With `none` the graph runs alone, strictly."""
    guide_model: ModelSetting | None = None
    """Words the advice where the open edges lead to different tools."""
    refiner_model: ModelSetting | None = None
    """Proposes edits."""
    judge_model: ModelSetting | None = None
    """Scores episodes, in environments that need a judge."""
    user_model: ModelSetting | None = None
    """Plays the user, in environments that simulate one."""
    router_model: ModelSetting | None = None
    """Picks a workflow in the planned mode."""
    planner_model: ModelSetting | None = None
    """Writes the plan in the planned mode."""
    validator_model: ModelSetting | None = None
    """Judges the result in the planned mode, and under `review`."""
    api_base: Url | None = None
    """A server for every role whose model names none of its own."""
    price: PriceSetting | None = None
    """Dollars for a million tokens of `model`, in and out. By default litellm's price."""

    mode: Mode = "advised"
    """The graph advises a solver (`advised`), binds (`strict`), or advises a planner (`planned`)."""
    review: bool = False
    """A model judges the result before the episode ends. In the planned mode it always does."""
    confidence: float = Field(Chooser.least_confidence, ge=0, le=1)
    """Below it, a router, planner or validator hands over to a person."""
    guards: Guards = Guards()
    """The policy and limits of each episode."""

    graph: GraphSetting | None = None
    """The starting graph: a file, a run folder, or a bundled one (`expert`, `learned`). By default `Start -> End`."""
    start_from: Path | None = Field(None, exclude=True)
    """A run folder whose graph, rejections and stored replies this run starts from."""
    rounds: NonNegativeInt | None = None
    """The most rounds. 0 only evaluates. By default the environment's."""
    batch: PositiveInt | None = None
    """Training tasks in a round. By default the environment's."""
    once: bool = False
    """Build the graph in one round from all training tasks, with no gate."""
    protocol: Literal["default", "paper"] = "default"
    """`paper` is the method as published."""
    cycles: bool | None = None
    """Under the paper's protocol, false removes the edges that close a cycle from each candidate."""
    refiner: RefinerSetting = None
    """`model`, `mine`, or your own. By default `model`, or `mine` if the refiner's model is embedded or `none`."""
    gate: PartSetting = None
    """Your own gate, as an object or `file.py:Name`."""
    adviser: PartSetting = None
    """Your own adviser, as an object or `file.py:Name`."""
    advice_only: bool = False
    """The graph has no automatic steps and no preconditions."""
    workbench: bool | None = None
    """Whether the refiner has tools to look into episodes and try drafts. By default, if its model is capable."""
    training_tokens: int | None = Field(None, ge=1, le=10**15)
    """A hard limit on the tokens of training. The test still follows."""
    training_steps: PositiveInt | None = None
    """A hard limit on the steps of training, validation and probe episodes. The test still follows."""
    revisions: NonNegativeInt | None = None
    """The most revisions in a round, by a refiner with no workbench. By default 3, or 10 if episodes ask no model."""
    max_refiner_calls: PositiveInt | None = None
    """Training ends after this many replies of the refiner's model."""
    refiner_tokens: int = Field(60_000, ge=500)
    """The size that the prompts of the refiner and the baselines are fitted to, at most half of the model's window.
    Unless it is set, the paper's protocol fills the window."""
    detours: NonNegativeInt = 24
    """How often the mining refiner may explore one training task in a round. 0 turns exploring off."""
    max_edits: PositiveInt = 300
    """The most edits in one reply of the refiner's model."""
    max_nodes: PositiveInt = 200
    """The most nodes that a graph may grow to."""
    max_edges: PositiveInt = 400
    """The most edges that a graph may grow to."""
    test: bool = True
    """False, or `--no-test`, leaves the test tasks unused."""

    max_calls: NonNegativeInt | None = None
    """A hard limit on model calls, over all roles, retries included."""
    budget_usd: float | None = Field(None, ge=0)
    """A hard limit on dollars, over all roles."""
    concurrency: PositiveInt | None = None
    """How many episodes run at once. By default 8, or 1 with the embedded model."""
    workers: int | None = Field(None, ge=1, le=256)
    """Run tools and scoring in this many local processes, on Dask."""
    scheduler: str | None = None
    """Run them on the Dask cluster at this address."""
    retries: NonNegativeInt | None = None
    """How often a failed call is tried again. If it is unset, a run waits out a model's outage."""
    out: Path | None = None
    """The run folder. An existing one is resumed. By default a new one in `runs/`."""
    reuse: Path | None = None
    """A run folder whose stored replies this run may use, for each role that has the same model."""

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
