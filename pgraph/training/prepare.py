"""From what the user asked for to an environment, its splits and settings with every default filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeGuard

from pydantic import ValidationError

from pgraph.core.environment import Environment
from pgraph.core.privacy import redact_command
from pgraph.core.task import Splits
from pgraph.core.text import digest
from pgraph.core.tools.tool import ToolSpec
from pgraph.documents.parser import read_document
from pgraph.documents.schema import SchemaT, explain, field_name, merged
from pgraph.envs.loader import BUNDLED, Wanted, bundled_graph, find_bundled, load_environment
from pgraph.envs.splits import in_training_order, split_tasks
from pgraph.envs.task_fields import missing_answers
from pgraph.envs.toolboxes import all_tools
from pgraph.errors import InputError
from pgraph.evolution.protocols import Protocol, Schedule
from pgraph.evolution.workbench.notation import Notation
from pgraph.graph.files import RETAINED_GRAPH, usable_graph
from pgraph.graph.schema import Graph
from pgraph.models.spec import EMBEDDED
from pgraph.models.text.names import with_safe_models
from pgraph.runtime.resume.folder import require_safe_to_repeat
from pgraph.runtime.settings import PARTS, Settings
from pgraph.training.continuation import is_run_folder, request_of, stored_request
from pgraph.training.defaults import resolved
from pgraph.training.held_out import seen_by, task_fingerprint
from pgraph.training.own_agent import YOUR_AGENT

_FOR_COMPARISONS = {"methods", "models", "envs", "variants", "seeds"}
BUNDLED_GRAPHS = ("expert", "learned")
"""As a graph's name: one that comes with the environment."""


@dataclass(frozen=True)
class Experiment:
    env: Environment
    settings: Settings
    splits: Splits
    tools: dict[str, ToolSpec]
    """Every tool that some task has."""
    graph: Graph
    """The starting graph."""
    notes: tuple[str, ...] = ()
    """The tasks that were left out, and why."""
    source: str | None = None
    """The environment's name or file, unless it was given as an object."""
    request: dict[str, Any] = field(default_factory=dict)
    """What the user asked for, as a run stores it."""
    notation: Notation = field(default_factory=Notation)

    @property
    def protocol(self) -> Protocol:
        return Protocol.of(self.settings)

    @property
    def schedule(self) -> Schedule:
        return self.protocol.schedule(self.env, self.splits)

    @property
    def training_digest(self) -> str:
        return digest([task.model_dump() for task in self.splits.train])

    def announcement(self) -> tuple[str, list[str]]:
        settings = self.settings
        train, validation, test = map(len, self.splits)
        may_need_answers = self.env.score and not find_bundled(self.source or "")
        return f"{self.env.name}: {train} training, {validation} validation and {test} test tasks", [
            *self.notes,
            *(missing_answers([task for split in self.splits for task in split]) if may_need_answers else ()),
            f"solver: {_solver_in_words(settings, self.env)}",
            f"refiner: {_refiner_in_words(settings)}" if settings.rounds else "no rounds: the graph is only evaluated",
            f"run folder: {settings.out}",
        ]

    def varied(self, settings: Settings) -> "Experiment":
        """The same tasks under other settings, less the test tasks that the starting graph has seen."""
        graph = starting_graph(graph_file(settings, self.env), self.tools)
        graph = Protocol.of(settings).use(self.env).allowed_part(graph)
        varied = replace(self, settings=settings, graph=graph).held_out_from([graph])
        filled = resolved(settings, self.env, varied.splits)
        return replace(varied, settings=filled, request=request_of(self.source, settings, filled.out or Path()))

    def held_out_from(self, graphs: Sequence[Graph]) -> "Experiment":
        """Without the test tasks that any of the graphs was trained or validated on."""
        seen, test = seen_by(graphs), self.splits.test
        unseen = [task for task in test if task_fingerprint(task, self.env) not in seen] if seen else test
        if len(unseen) == len(test):
            return self
        cause = "the starting graph was trained or validated on"
        if not unseen and self.settings.test:
            raise InputError(f"No test task is held out: {cause} all {len(test)}. Give other tasks, or --no-test.")
        note = f"left out of the test: {len(test) - len(unseen)} of {len(test)} tasks, which {cause}"
        return replace(self, splits=self.splits._replace(test=unseen), notes=(*self.notes, note))


def _refiner_in_words(settings: Settings) -> str | None:
    if settings.refiner == "mine":
        return "mining, with no model"
    return redact_command(settings.model_for("refiner").name) if settings.refiner == "model" else settings.refiner_name


def _solver_in_words(settings: Settings, env: Environment) -> str:
    if not env.attachment.runs_tools and (name := redact_command(settings.model.name)) != YOUR_AGENT:
        return f"{YOUR_AGENT}, with {name} behind the proxy"
    if settings.strict and not settings.has_model:
        if settings.test and not settings.is_graph_alone:
            return "the graph alone. The embedded model plays ReAct in the test, unless you give --model none."
        return "the graph alone, with no model"
    if settings.model.name == EMBEDDED:
        from pgraph.models.embedded import DEFAULT  # slow to import

        return f"the embedded {DEFAULT}, small and slow. Name a stronger one with --model."
    return redact_command(settings.model.name)


def prepare(source: str | Path | Environment, options: Mapping[str, Any]) -> Experiment:
    source = str(source) if isinstance(source, Path) else source
    if is_experiment_file(source):
        path = Path(source)
        named, from_file = read_experiment(path, Settings)
        if named is None:
            raise InputError(f"{path}:1: an experiment file needs `env`, such as `env: order-desk`.")
        source, options = named, merged(from_file, options)
    elif isinstance(source, str) and source not in BUNDLED and is_run_folder(Path(source)):
        source, options = stored_request(Path(source), options)
    return load_experiment(source, make_settings(options))


def load_experiment(source: str | Environment, settings: Settings) -> Experiment:
    wanted = Wanted(settings.data, settings.split, settings.data_seed, simulated=settings.simulated)
    env = load_environment(source, wanted).with_columns(settings.columns)
    notes: list[str] = []
    splits = split_tasks(env, settings.split, settings.data_seed, notes.append)
    if settings.seed != settings.data_seed:
        splits = in_training_order(splits, settings.seed)
    loaded = Experiment(env, settings, splits, _all_tools(env, splits), Graph.smallest(), tuple(notes))
    return replace(loaded, source=source if isinstance(source, str) else None).varied(settings)


def make_settings(options: Mapping[str, Any]) -> Settings:
    return validated(Settings, options)


def validated(schema: type[SchemaT], options: Mapping[str, Any], place: str = "") -> SchemaT:
    try:
        return schema.model_validate(dict(options))
    except ValidationError as error:
        raise InputError(f"Bad setting{place}: {explain(error)}") from None


def is_experiment_file(source: object) -> TypeGuard[str]:
    return isinstance(source, str) and source.lower().removesuffix(".gz").endswith((".yaml", ".yml"))


def read_experiment(path: Path, schema: type[Settings]) -> tuple[str | None, dict[str, Any]]:
    """The file's `env` and its settings. Paths in it are relative to it."""
    document = read_document(path)
    if not isinstance(document.data, dict):
        raise InputError(f"{document.where()}: an experiment file holds settings, such as `env: order-desk`.")
    document.data = with_safe_models(document, path.parent)
    document.data = fields = {field_name(key): value for key, value in document.data.items()}
    if comparing := sorted(_FOR_COMPARISONS & fields.keys() - schema.model_fields.keys()):
        raise InputError(f"{document.where(comparing[:1])}: `{comparing[0]}` is for comparisons. Use `pgraph bench`.")
    env = fields.pop("env", None)
    if not isinstance(env, str | None):
        raise InputError(f"{document.where(['env'])}: `env` is one name. For several, use `envs` and `pgraph bench`.")
    document.parse(schema)
    return env and script_beside(path, env), paths_beside(path, fields)


def script_beside(file: Path, name: str) -> str:
    return str(file.parent / name) if ".py" in name else name


def paths_beside(file: Path, fields: Mapping[str, Any]) -> dict[str, Any]:
    anchored = dict(fields)
    for key, text in fields.items():
        if not isinstance(text, str) or (key == "graph" and text in BUNDLED_GRAPHS):
            continue
        if key in ("data", "graph", "start_from", "graphs_from", "out", "reuse"):
            anchored[key] = file.parent / text
        elif key in PARTS:
            anchored[key] = script_beside(file, text)
    return anchored


def graph_file(settings: Settings, env: Environment) -> Path | Graph | None:
    given = settings.graph or settings.start_from
    if isinstance(given, Path) and str(given) in BUNDLED_GRAPHS and not given.exists():
        kind, given = str(given), bundled_graph(env.name, str(given))
        if not given:
            raise InputError(f"{env.name} comes with no {kind} graph. Give --graph a file.")
    if isinstance(given, Path) and settings.out:
        kept = (settings.out / RETAINED_GRAPH).resolve()
        if given.resolve() in (kept, kept.parent):
            raise InputError(f"{given}: the run would write over its starting graph. Give another --out.")
    return given


def _all_tools(env: Environment, splits: Splits) -> dict[str, ToolSpec]:
    tools = all_tools(env, splits)
    require_safe_to_repeat(env, tools)
    return {name: tool.spec for name, tool in tools.items()}


def starting_graph(given: Path | Graph | None, tools: Mapping[str, ToolSpec] | None) -> Graph:
    return usable_graph(given or Graph.smallest(), tools)
