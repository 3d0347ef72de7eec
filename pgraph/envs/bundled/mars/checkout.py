"""Mars's source: finding it, and running a copy of its modules for each game."""

import builtins
import random
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType, SimpleNamespace
from typing import Any

from pgraph.documents.files import read_bytes
from pgraph.documents.parser import read_document
from pgraph.envs.archives import fetch_folder
from pgraph.envs.downloads import cache_folder
from pgraph.envs.sources import not_installed
from pgraph.errors import InputError

COMMIT = "d705e19f299a2303ff962121bf927949a58776c6"
SOURCE_URL = f"https://github.com/XiaojuanTang/Mars/archive/{COMMIT}.zip"
WORLDS = {
    "": "default",
    "terrain": "world_terr",
    "survival": "world_npc",
    "tasks": "world_ach",
    "terrain-survival": "world_terr_npc",
    "terrain-tasks": "world_terr_ach",
    "survival-tasks": "world_npc_ach",
    "all": "world_terr_npc_ach",
}
"""Each variant is named for the rules that it alters."""
_MODULES = ("engine", "objects", "worldgen", "env", "api/utils", "api/envWrapper", "api/controller")
"""Each imports only those before it."""
_ABSENT = (
    "Mars's source is absent. Run `pgraph envs --setup mars`, "
    f"or give a checkout of XiaojuanTang/Mars at {COMMIT[:8]} as --data."
)


def _downloaded() -> Path:
    return cache_folder() / "mars" / f"Mars-{COMMIT}"


def missing() -> str | None:
    return not_installed(opensimplex="opensimplex") if _downloaded().exists() else _ABSENT


def set_up() -> None:
    parts = tuple(f"{_downloaded().name}/{part}" for part in ("LICENSE", "mars/", "final_world/"))
    fetch_folder(SOURCE_URL, _downloaded().parent, parts)


def find_checkout(data: Path | None) -> Path:
    checkout = (data or _downloaded()).resolve()
    for name in (*(f"mars/{module}.py" for module in _MODULES), "final_world"):
        if not (checkout / name).exists():
            raise InputError(f"{checkout}: there is no {name} in it. {_ABSENT}" if data else _ABSENT)
    if problem := not_installed(opensimplex="opensimplex"):
        raise InputError(problem)
    return checkout


@cache
def constants(checkout: Path, variant: str) -> dict[str, Any]:
    files = ("mars/meta_constraints.yaml", f"final_world/{WORLDS[variant]}/world.yaml")
    world = {name: value for file in files for name, value in read_document(checkout / file).data.items()}
    for rule in world["collect"].values():
        if rule["leaves"]["object"] == "None":  # one world's slip for null, on which the engine raises
            rule["leaves"]["object"] = None
    return world


@cache
def _compiled(path: Path) -> CodeType:
    return compile(read_bytes(path), path, "exec")


def private_modules(checkout: Path, variant: str, seed: int) -> Any:
    """Mars keeps its rules in globals, changes them during a game, and draws from the global `random`.

    These copies have rules and a `random` of their own, print nothing, and get nothing for what only draws pictures.
    """
    rules = SimpleNamespace(**deepcopy(constants(checkout, variant)), root=Path(), read_world=_nothing)
    mars = SimpleNamespace(constants=rules, change_techTree=None, check_techTree=None)
    stand_ins = {
        "random": random.Random(seed),
        "pygame": None,
        "PIL": SimpleNamespace(Image=None, ImageEnhance=None),
        "imageio": SimpleNamespace(v3=None, imsave=_nothing),
        "gym": SimpleNamespace(Env=object, spaces=SimpleNamespace(Discrete=None, Box=None, Dict=None)),
    }

    def import_(name: str, _: Any, __: Any, members: Sequence[str] | None, level: int) -> Any:
        package = name.partition(".")[0]
        if level or package == "mars":
            return getattr(mars, name.rpartition(".")[2]) if name and members else mars
        return stand_ins[package] if package in stand_ins else __import__(name, fromlist=members or ())

    for name in _MODULES:
        module = ModuleType(f"mars.{name.replace('/', '.')}")
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": import_, "print": _nothing}
        exec(_compiled(checkout / "mars" / f"{name}.py"), vars(module))
        setattr(mars, Path(name).name, module)
    mars.engine.Textures = mars.env.Env.render = _nothing
    return mars


def _nothing(*arguments: Any, **named: Any) -> None:
    pass
