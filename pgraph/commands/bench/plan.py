"""From what the user asked for to the runs that answer it: one for each environment, seed, model and variant."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pgraph.commands.bench.baselines.gepa.training import require_ready
from pgraph.commands.bench.baselines.script import SCRIPT
from pgraph.commands.bench.baselines.script.notation import ScriptNotation, ScriptWithSolver
from pgraph.commands.bench.folders import BenchPart
from pgraph.commands.bench.methods import PGRAPH, BenchMethod, methods_named
from pgraph.commands.bench.settings import BenchSettings, by_name, listed
from pgraph.commands.bench.transfer import graph_from
from pgraph.compare.standings import REACT
from pgraph.core.environment import Environment
from pgraph.core.plugins import blamed
from pgraph.core.privacy import redact_command
from pgraph.core.task import Task
from pgraph.documents.schema import field_name, merged
from pgraph.envs import sandbox
from pgraph.errors import InputError, suggestion
from pgraph.runtime.resume.folder import new_folder
from pgraph.runtime.settings import PARTS
from pgraph.training import prepare as experiments
from pgraph.training.prepare import Experiment

_OF_THE_WHOLE = {"envs", "only", "out", "max_calls", "budget_usd"}
_OF_A_VARIANT = {"graph", "rounds", "batch", "once", "protocol", "mode", "refiner", "refiner_model", "guide_model"}
_OF_A_VARIANT |= {"review", "refiner_tokens", "detours", "max_edits", "max_nodes", "max_edges"}
_OF_A_VARIANT |= {"gate", "adviser", "advice_only", "revisions", "max_refiner_calls", "cycles", "workbench"}
_OF_A_VARIANT |= {"training_tokens", "training_steps"}


@dataclass(frozen=True)
class RunPlan:
    """What one run folder holds. Runs with the same environment and model fill one table."""

    experiment: Experiment
    settings: BenchSettings
    methods: list[BenchMethod]
    model: str
    variant: str = ""
    is_one_of_seeds: bool = False

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def table(self) -> tuple[str, str]:
        return self.experiment.env.name, self.model

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [*self.table, self.variant]))

    @property
    def folder(self) -> Path:
        return self.experiment.settings.out or Path()

    @property
    def evolves(self) -> bool:
        return bool(self.experiment.settings.rounds) and any(each.use_graph for each in self.methods)

    def trains(self, method: BenchMethod) -> bool:
        return self.evolves if method.use_graph else method.learns or method.searches

    @property
    def learners(self) -> list[str]:
        return [each.name for each in self.methods if each.learns]

    @property
    def split(self) -> str:
        return "test" if self.settings.test else "validation"

    @property
    def tasks(self) -> Sequence[Task]:
        """Those that the methods are compared on."""
        splits = self.experiment.splits
        return splits.test if self.settings.test else splits.validation

    @property
    def training_tasks(self) -> int:
        """As many as the rounds would reach."""
        env, settings = self.experiment.env, self.experiment.settings
        return min(len(self.experiment.splits.train), (settings.batch or env.batch) * (settings.rounds or env.rounds))


@dataclass(frozen=True)
class Plan:
    settings: BenchSettings
    out: Path
    runs: list[RunPlan]


def plan_study(source: str | Path | Environment, options: Mapping[str, Any]) -> Plan:
    """Every environment is loaded here, so that what is missing is named before anything is paid for."""
    named: str | Environment | None = str(source) if isinstance(source, Path) else source
    from_file: dict[str, Any] = {}
    if experiments.is_experiment_file(named):
        named, from_file = _read(Path(named))
    whole = experiments.validated(BenchSettings, _overridden(from_file, options))
    if (named is None) == (not whole.envs):
        raise InputError(f"{source}: give one environment as `env`, or several as `envs`.")
    runs: list[RunPlan] = []
    entries: Sequence[tuple[str | Environment, dict[str, Any]]] = [(named, {})] if named else _chosen(whole)
    for env, entry in entries:
        own = {field_name(key): value for key, value in entry.items()}
        if shared := sorted(_OF_THE_WHOLE & own.keys()):
            raise InputError(f"envs.{env}: `{shared[0]}` holds for the whole comparison. Set it at the top.")
        fields = _overridden(from_file, own)
        if options.get("models") or not isinstance(options.get("model"), Mapping | None):
            # The caller's models replace the file's, which would otherwise still run, or judge.
            fields = {key: value for key, value in fields.items() if key not in ("model", "models")}
        fields = _overridden(fields, options)
        runs += _runs_of_seeds(env, fields, f" for {env}" if whole.envs else "")
    counts = Counter((plan.label, plan.seed) for plan in runs)
    if repeated := [label for (label, _), count in counts.items() if count > 1]:
        raise InputError(f"{repeated[0]} is given twice. Give each environment its own name.")
    stem = Path(source).stem if experiments.is_experiment_file(source) else runs[0].table[0]
    out = whole.out or new_folder(f"bench-{stem}")
    has_parts = len(runs) > 1 or bool(whole.envs or whole.models or whole.variants or whole.seeds)
    return Plan(whole, out, [_placed(plan, out, has_parts, runs) for plan in runs])


def _overridden(fields: Mapping[str, Any], by: Mapping[str, Any]) -> dict[str, Any]:
    """`seed` and `seeds` are two forms of one setting, so that either replaces both."""
    if by.get("seed") is not None or by.get("seeds") is not None:
        fields = {key: value for key, value in fields.items() if key not in ("seed", "seeds")}
    return merged(fields, by)


def _read(path: Path) -> tuple[str | None, dict[str, Any]]:
    def anchored(fields: Mapping[str, Any]) -> dict[str, Any]:
        found = experiments.paths_beside(path, {field_name(key): value for key, value in fields.items()})
        if isinstance(methods := listed(found.get("methods")), list):
            found["methods"] = [experiments.script_beside(path, str(name)) for name in methods]
        if isinstance(variants := found.get("variants"), dict):
            found["variants"] = {k: anchored(v) if isinstance(v, dict) else v for k, v in variants.items()}
        return found

    env, fields = experiments.read_experiment(path, BenchSettings)
    envs = by_name(fields.get("envs") or {})
    return env, anchored(fields) | {"envs": {experiments.script_beside(path, k): anchored(v) for k, v in envs.items()}}


def _chosen(settings: BenchSettings) -> list[tuple[str, dict[str, Any]]]:
    for name in settings.only:
        if name not in settings.envs:
            raise InputError(f"--only: the experiment has no {name!r}.{suggestion(name, settings.envs)}")
    return [(name, entry) for name, entry in settings.envs.items() if name in (settings.only or settings.envs)]


def _runs_of_seeds(env: str | Environment, fields: dict[str, Any], place: str) -> Iterator[RunPlan]:
    """Seed after seed, so that a budget that runs out leaves whole seeds."""
    seeds = experiments.validated(BenchSettings, fields, place).seeds
    if not seeds:
        yield from _runs(env, fields, place)
    for seed in seeds or ():
        for plan in _runs(env, _overridden(fields, {"seed": seed}), place):
            yield replace(plan, is_one_of_seeds=True)


def _runs(env: str | Environment, fields: dict[str, Any], place: str) -> Iterator[RunPlan]:
    settings = experiments.validated(BenchSettings, fields, place)
    chosen = methods_named(settings.methods, settings.protocol)
    if not chosen and not settings.variants:
        raise InputError("Name at least one method.")
    models = settings.models or [settings.model]
    # One judge and one simulated user serve every model, or their scores could not be compared.
    first = settings if settings.has_model else settings.model_copy(update={"model": models[0]})
    referees = {f"{role}_model": first.model_for(role) for role in ("judge", "user")} if settings.models else {}
    loaded = experiments.load_experiment(env, settings.model_copy(update={"rounds": 0, "once": False}))
    if settings.graphs_from:
        fields = {**fields, "graph": graph_from(settings.graphs_from, loaded.env.name, settings.seed), "rounds": 0}
    for position, model in enumerate(models):
        name = redact_command(model.name)
        twins = sum(redact_command(earlier.name) == name for earlier in models[:position])
        label, shared = f"{name} ({twins + 1})" if twins else name, {**fields, **referees, "model": model}
        if others := [each for each in chosen if each.name != SCRIPT or each.given]:
            yield _run_plan(loaded, experiments.validated(BenchSettings, shared), others, label)
        if len(others) < len(chosen):
            yield _script_plan(loaded, shared, label)
        for name, entry in settings.variants.items():
            varied = experiments.validated(BenchSettings, _variant(name, entry, shared), f" in variants.{name}")
            if name == REACT or any(each.name == name for each in chosen):
                raise InputError(f"variants.{name}: a method has that name already.")
            yield _run_plan(loaded, varied, [replace(methods_named([PGRAPH])[0], name=name)], label, name)


def _script_plan(loaded: Experiment, fields: Mapping[str, Any], model: str) -> RunPlan:
    """A run of its own under the graph's settings, but always from nothing and at the workbench."""
    sandbox.require(SCRIPT)
    if loaded.env.agent:
        raise InputError(f"{SCRIPT} takes the solver's place, and your own agent can only be advised.")
    own = {"graph": None, "start_from": None, "protocol": "default", "refiner": "model", "workbench": True}
    settings = experiments.validated(BenchSettings, {**fields, **own})
    if settings.rounds == 0:
        raise InputError(f"{SCRIPT} writes its policy in the rounds, and there are none. Raise --rounds.")
    notation = ScriptWithSolver() if settings.has_model else ScriptNotation()
    return _run_plan(replace(loaded, notation=notation), settings, methods_named([SCRIPT]), model, SCRIPT)


def _variant(name: str, entry: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    own = {field_name(key): value for key, value in entry.items()}
    if refused := sorted(own.keys() - _OF_A_VARIANT):
        raise InputError(f"variants.{name}: `{refused[0]}` is none of {', '.join(sorted(_OF_A_VARIANT))}.")
    return {**fields, **({"rounds": None, "batch": None} if own.get("once") else {}), **own}


def _run_plan(
    loaded: Experiment, settings: BenchSettings, chosen: list[BenchMethod], model: str, variant: str = ""
) -> RunPlan:
    plan = RunPlan(loaded.varied(settings), settings, chosen, model, variant)
    if not plan.tasks:
        raise InputError("With --no-test, methods are compared on the validation split, which is empty.")
    if settings.is_graph_alone and (advised := [each.name for each in chosen if each.mode not in (None, "strict")]):
        raise InputError(f"{advised[0]} needs a solver, and --model none has none. Give --methods {PGRAPH}.")
    binding = [each.name for each in chosen if each.mode not in (None, "advised")]
    if binding and not loaded.env.attachment.runs_tools:
        raise InputError(f"{binding[0]} takes the solver's place, and your own agent can only be advised.")
    if not loaded.splits.train and plan.learners:
        raise InputError(f"The train split is empty, so {plan.learners[0]} has nothing to learn from.")
    if any(each.searches for each in chosen):
        require_ready(plan.experiment)
    return plan


def _placed(plan: RunPlan, out: Path, has_parts: bool, runs: Sequence[RunPlan]) -> RunPlan:
    """In its folder, and on the test tasks that no starting graph for its environment has seen."""
    settings, part = plan.settings, BenchPart(plan.label, plan.seed, plan.is_one_of_seeds)
    changes: dict[str, object] = {"out": part.folder_in(out) if has_parts else out}
    changes |= part.recordings(settings)
    if len(runs) > 1:  # what a user's part remembers of one run must not reach the next
        with blamed("Copying your refiner or gate for each run"):
            changes |= {name: deepcopy(getattr(settings, name)) for name in PARTS}
        plan = replace(plan, methods=[each.unshared() for each in plan.methods])
    graphs = [each.experiment.graph for each in runs if each.table[0] == plan.table[0]]
    experiment = plan.experiment.held_out_from(graphs).varied(settings.model_copy(update=changes))
    # Last, since `start_from` is the default of `reuse`.
    placed = experiment.settings.model_copy(update={"reuse": part.reused(experiment.settings.reuse)})
    return replace(plan, experiment=replace(experiment, settings=placed))
