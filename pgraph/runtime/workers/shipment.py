"""Sending an environment to a worker, with the user's code that it needs."""

import pickle
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any

import cloudpickle

from pgraph.core.environment import Environment
from pgraph.core.privacy import redact
from pgraph.core.text import digest
from pgraph.envs.loader import FileEnvironment, environment_in
from pgraph.errors import InputError, blame
from pgraph.runtime.resume.own_code import is_own_file

_NEVER_SENT = ("pgraph", "__main__", "__mp_main__")


class Sources(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    """Imports modules from their sent text. They keep their paths, so they find their data on a shared disk."""

    def __init__(self, paths: dict[str, Path]) -> None:
        self.paths = {name: str(path) for name, path in paths.items()}
        self._texts = {str(path): path.read_bytes() if path.is_file() else b"" for path in paths.values()}

    def find_spec(self, fullname: str, *_: Any) -> ModuleSpec | None:
        return spec_from_file_location(fullname, self.paths[fullname], loader=self) if fullname in self.paths else None

    def get_filename(self, fullname: str) -> str:
        return self.paths[fullname]

    def get_data(self, path: str) -> bytes:
        return self._texts[path] if path in self._texts else Path(path).read_bytes()


@dataclass(frozen=True)
class Shipment:
    versions: str
    sources: Sources
    recipe: bytes
    """A function that gives the environment. It can be unpickled only once the sources can be imported."""

    @classmethod
    def of(cls, env: Environment) -> "Shipment":
        try:
            recipe = cloudpickle.dumps(_recipe(env))
        except (TypeError, AttributeError, pickle.PicklingError) as error:
            raise InputError(
                f"The environment cannot be sent to workers: {error}. Put it in a file, and give it as file.py:name."
            ) from None
        return cls(_versions(), Sources(dict(_own_modules())), recipe)

    def unpack(self) -> Environment:
        if self.versions != _versions():
            raise InputError(f"A worker has {_versions()}, and the run has {self.versions}. Install the same on both.")
        for name in self.sources.paths:
            sys.modules.pop(name, None)  # an earlier run may have sent another version
        sys.meta_path.insert(0, self.sources)
        try:
            env: Environment = pickle.loads(self.recipe)()
        except Exception as error:
            self.discard()
            raise InputError(f"A worker cannot load the environment: {redact(blame(error))}") from error
        return env

    def discard(self) -> None:
        sys.meta_path.remove(self.sources)


def _recipe(env: Environment) -> partial[Environment]:
    """A file is run again, so it may open what cannot be pickled. Each task travels with its episode."""
    if isinstance(env, FileEnvironment):
        return partial(environment_in, *env.origin)
    return partial(replace, replace(env, tasks=()))


def _own_modules() -> Iterator[tuple[str, Path]]:
    """Those that are imported and not installed."""
    for name, module in list(sys.modules.items()):
        attributes = getattr(module, "__dict__", {})
        folders = list(attributes.get("__path__") or ()) if attributes.get("__spec__") else []
        file = attributes.get("__file__") or (folders and Path(folders[0], "__init__.py"))
        if (
            file
            and name.partition(".")[0] not in _NEVER_SENT
            and (path := Path(file).absolute()).suffix == ".py"
            and is_own_file(str(path))
        ):
            yield name, path


def _versions() -> str:
    """Of the source, since every commit between two releases has the same number."""
    source = digest([path.read_text("utf-8") for path in sorted(Path(__file__).parents[2].rglob("*.py"))])
    return f"pgraph {source[:8]} on Python {sys.version_info.major}.{sys.version_info.minor}"
