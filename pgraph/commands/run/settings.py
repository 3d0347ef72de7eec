"""What `run` is asked for, and the graphs and tools that this calls for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from pgraph.core.model import Role
from pgraph.core.tools.known_facts import returned_facts, unknown_facts
from pgraph.core.tools.tool import FINISH, Tool, finish, toolbox
from pgraph.core.workflow import Workflow
from pgraph.envs.tool_files import ToolSource, load_toolkit
from pgraph.errors import InputError
from pgraph.graph.checks import MAX_ERRORS
from pgraph.graph.files import read_graph_file
from pgraph.graph.schema import Graph
from pgraph.runtime.bare_episode import MAX_STEPS
from pgraph.runtime.settings import GraphSetting, Mode, Settings
from pgraph.store.breaker import BreakerRules
from pgraph.training.prepare import starting_graph, validated

_TAKEN = {"graph", "model", "guide_model", "api_base", "price", "review", "confidence", "guards"}
_TAKEN |= {"router_model", "planner_model", "validator_model"}
_TAKEN |= {"max_steps", "max_calls", "budget_usd", "retries", "out", "reuse"}
"""The rest of `Settings` is for batches."""


class RunSettings(Settings):
    mode: Mode = "strict"
    """As in `evolve`, with another default."""
    breaker: Path | None = None
    """The file of a circuit breaker, shared with the other runs that name it."""
    breaker_rules: BreakerRules = BreakerRules()
    """When the breaker opens and closes."""
    fallback: GraphSetting | None = None
    """A graph that runs with no model while the breaker is open."""
    plan_cache: Path | None = None
    """A folder that keeps the plans which met a request, for identical requests."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "RunSettings":
        given = validated(cls, options)
        if unused := sorted(given.model_fields_set - _TAKEN - set(cls.__annotations__)):
            raise InputError(f"Bad setting: {unused[0]} does not apply to a single run.")
        if not (given.has_model or given.strict):
            raise InputError(f"--mode {given.mode} needs a model. Give --model, such as --model embedded.")
        for role in given.own_roles:
            if given.mode != "planned" and not (given.review and role == "validator"):
                needed = "--mode planned or --review" if role == "validator" else "--mode planned"
                raise InputError(f"--{role}-model is for the {role}, and this run has none. Give {needed} too.")
        if given.fallback and not given.breaker:
            raise InputError("--fallback runs while a breaker is open. Give --breaker FILE too.")
        if given.plan_cache and given.mode != "planned":
            raise InputError("--plan-cache keeps a planner's plans. Give --mode planned too.")
        if given.reuse and not (given.out and given.reuse.resolve() == given.out.resolve()):
            raise InputError("A single run goes on only in its own folder. Give --out and --reuse the same one.")
        return given.model_copy(update={"max_steps": given.max_steps or MAX_STEPS, "concurrency": 1})

    @property
    def roles(self) -> list[Role]:
        if not self.has_model:
            return self.own_roles
        return ["solver", "guide", *self.own_roles] if self.mode == "advised" else ["solver", *self.own_roles]


@dataclass(frozen=True)
class RunSetup:
    settings: RunSettings
    graph: Graph
    fallback: Graph | None
    tools: dict[str, Tool]
    workflows: list[Workflow]

    @classmethod
    def of(cls, settings: RunSettings, source: ToolSource) -> "RunSetup":
        functions: Any
        functions, workflows = load_toolkit(source)
        if len({each.name for each in workflows}) < len(workflows):
            raise InputError("Two workflows have the same name.")
        known: Any = {FINISH: finish, **functions}
        graph = starting_graph(settings.graph, known)
        fallback = starting_graph(settings.fallback, known) if settings.fallback else None
        used = {node.tool for each in (graph, fallback or graph) for node in each.all_nodes}
        used |= {FINISH} & {rule.tool for each in (graph, fallback or graph) for rule in each.preconditions}
        if FINISH in used or settings.mode == "advised":
            functions.setdefault(FINISH, finish)
        if settings.strict and settings.graph:  # the file's other functions need not be fit for tools
            functions = {name: each for name, each in functions.items() if name in used or _is_observer(each)}
        return cls(settings, graph, fallback, toolbox([*functions.values()]), workflows)

    def require_known_facts(self, given: Collection[str]) -> None:
        """A condition on a misspelt fact is never true, and the run would take the next edge."""
        specs = {name: tool.spec for name, tool in self.tools.items()}
        observers = [name for name, tool in self.tools.items() if tool.declared.observer]
        at_any_time = observers if self.settings.strict else specs.keys() - {node.tool for node in self.graph.all_nodes}
        if any(returned_facts(specs[name]) is None for name in at_any_time):
            return
        known = [*given, *(f"{name}_error" for name in observers)]
        for source, graph in ((self.settings.graph, self.graph), (self.settings.fallback, self.fallback)):
            if graph and (errors := list(islice(unknown_facts(graph, specs, known), MAX_ERRORS))):
                file = read_graph_file(source) if isinstance(source, Path) and source.exists() else None
                raise InputError("\n".join(file.describe(each) if file else each.message for each in errors))


def _is_observer(function: Any) -> bool:
    declared = function.declared if isinstance(function, Tool) else getattr(function, "pgraph_declaration", None)
    return bool(declared and declared.observer)
