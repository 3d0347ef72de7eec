"""Finding an environment: a bundled name, or the user's `file.py:name`."""

import sys
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, NamedTuple

from pgraph.core.environment import Environment, TaskSource
from pgraph.core.privacy import redact
from pgraph.documents.files import read_bytes
from pgraph.documents.workbooks import file_and_sheet
from pgraph.envs import bundled
from pgraph.envs.harnesses import environment_of, from_harness, harness_of, is_harness_name
from pgraph.errors import InputError, PgraphError, blame, suggestion

BUNDLED = {
    module.name.replace("_", "-"): f"{bundled.__name__}.{module.name}" for module in iter_modules(bundled.__path__)
}


class Wanted(NamedTuple):
    """What the settings ask of an environment."""

    data: Path | None = None
    split: tuple[int, int, int] | None = None
    seed: int = 0
    variant: str = ""
    simulated: bool = False

    def generated(self, name: str, usual: tuple[int, int, int], most: int) -> tuple[int, int, int]:
        """The split of an environment that makes its own tasks."""
        if self.data:
            raise InputError(f"{name} makes its tasks from --seed, and takes no --data.")
        if sum(self.split or usual) > most:
            raise InputError(f"{name} makes at most {most:,} tasks.")
        return self.split or usual


@dataclass(frozen=True, kw_only=True)
class FileEnvironment(Environment):
    origin: tuple[str, str]
    """Its module and its name there, from which another process can build it again."""


def find_bundled(name: str) -> tuple[ModuleType, str] | None:
    """The module that a name such as `order-desk` stands for, and the variant that follows its name, if any."""
    if name in BUNDLED:
        return import_module(BUNDLED[name]), ""
    for base in BUNDLED:
        if name.startswith(f"{base}-") and ".py" not in name:
            module, variant = import_module(BUNDLED[base]), name.removeprefix(f"{base}-")
            if variant in getattr(module, "VARIANTS", ()):
                return module, variant
            if names := [f"{base}-{each}" for each in getattr(module, "VARIANTS", ())]:
                raise InputError(f"{name!r} is no environment. Give {base}, or one of {', '.join(names)}.")
    return None


def load_environment(source: str | Environment, wanted: Wanted) -> Environment:
    if isinstance(source, str) and (found := find_bundled(source)):
        env: Environment = found[0].environment(wanted._replace(variant=found[1]))
        return env
    if isinstance(source, str):
        env = _from_harness(source) if is_harness_name(source) else _from_file(source)
    else:
        env = source if isinstance(source, Environment) else environment_of(source)
    env = replace(env, simulated=True) if wanted.simulated else env
    return replace(env, tasks=wanted.data) if wanted.data else env


def expert_graph(name: str) -> Path | None:
    """The starting graph that comes with a bundled environment, if it has one."""
    return bundled_graph(name, "expert")


def bundled_graph(env: str, kind: str) -> Path | None:
    """The environment's `expert` or `learned` graph, if it has one. A judged variant shares the plain one's."""
    if not (base := next((each for each in BUNDLED if f"{env}-".startswith(f"{each}-")), None)):
        return None
    module = Path(bundled.__path__[0], base.replace("-", "_"))
    variant = env.removesuffix("-judged").removeprefix(base)
    paths = [module / f"{kind}{variant}.yaml"]
    if not variant:
        paths.append(module.with_suffix(".yaml" if kind == "expert" else f".{kind}.yaml"))
    return next((path for path in paths if path.is_file()), None)


def _from_harness(source: str) -> Environment:
    try:
        return environment_of(source)
    except PgraphError:
        raise
    except Exception as error:
        raise InputError(f"{source} could not be loaded: {redact(blame(error))}") from error


def _from_file(source: str) -> Environment:
    file, _, name = (source, "", "") if source.endswith(".py") else source.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(
            f"{source!r} is no environment.{suggestion(source, BUNDLED)} "
            f"Give one of {', '.join(BUNDLED)}, your own as file.py:name, an experiment's YAML file, "
            "or a name after inspect:, verifiers:, gymnasium: or textarena:."
        )
    path = Path(file)
    members = vars(module := import_file(path))
    environments = [key for key, value in members.items() if isinstance(value, Environment) or harness_of(value)]
    name = name or (environments[0] if len(environments) == 1 else "")
    if name not in members:
        problem = f"there is no {name!r}.{suggestion(name, members)}" if name else "add :name to say what to use."
        raise InputError(f"{path}: {problem}")
    try:
        env = environment_in(module.__name__, name)
    except Exception as error:
        raise InputError(f"{path}: calling {name}() failed: {redact(blame(error))}") from error
    if not isinstance(env, Environment):
        raise InputError(f"{path}: {name!r} is not a pgraph.Environment, a harness's task or a function giving one.")
    fields: dict[str, Any] = {**vars(env), "origin": (module.__name__, name)}
    env = FileEnvironment(**fields)
    if isinstance(env.tasks, dict):
        env = replace(env, tasks={split: _beside(path, tasks) for split, tasks in env.tasks.items()})
    elif isinstance(env.tasks, str | Path):
        env = replace(env, tasks=_beside(path, env.tasks))
    return replace(env, name=path.stem) if env.name == Environment.name else env


def environment_in(module: str, name: str) -> Any:
    member = getattr(import_module(module), name)
    made = member() if callable(member) and not harness_of(member) else member
    return from_harness(made, member if made is not member else None) if harness_of(made) else made


def _beside(script: Path, tasks: TaskSource) -> TaskSource:
    """A relative path in a script means the file beside it, if there is one."""
    if isinstance(tasks, str | Path) and (script.parent / file_and_sheet(tasks)[0]).exists():
        return script.parent / tasks
    return tasks


def import_file(path: Path) -> ModuleType:
    """Run a user's Python file, which may import its neighbours."""
    source = read_bytes(path)
    spec = spec_from_file_location(f"pgraph_user_{path.stem}", path)
    if spec is None:
        raise InputError(f"{path}: give a Python file, whose name ends in .py.")
    sys.modules[spec.name] = module = module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        # Compiled afresh: cached bytecode can miss an edit made within the same second.
        exec(compile(source, module.__file__ or path, "exec"), vars(module))
    except PgraphError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:
        raise InputError(f"{path}: {redact(blame(error))}") from error
    return module
