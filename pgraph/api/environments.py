"""Listing the bundled environments, and setting one up."""

from importlib import import_module
from inspect import getdoc
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel

from pgraph.envs.loader import BUNDLED, Wanted, expert_graph, find_bundled
from pgraph.errors import InputError, suggestion


class Listed(BaseModel):
    name: str
    description: str
    ready: bool
    missing: str | None
    """What is lacking, and the command that mends it."""
    expert_graph: bool
    variants: list[str] = []
    """Their whole names."""


class Listing(BaseModel):
    environments: list[Listed]


class TrueRules(BaseModel):
    text: str


def list_environments() -> Listing:
    """Downloads nothing."""
    return Listing(environments=[_listed(name) for name in BUNDLED])


def set_up_environment(name: str) -> Listing:
    """Download or install what a bundled environment needs. Raises InputError if more is left for the user to do."""
    module, variant = _bundled(name)
    if set_up := getattr(module, "set_up", None):
        set_up()
    listed = _listed(name.removesuffix(f"-{variant}"))
    if listed.missing:
        raise InputError(listed.missing)
    return Listing(environments=[listed])


def true_rules(name: str, data: Path | None = None, seed: int = 0) -> TrueRules:
    """The rules that an environment leaves an agent to find, to be read beside a learned procedure."""
    module, variant = _bundled(name)
    if not hasattr(module, "rules"):
        raise InputError(f"{name} has no rules to print.")
    return TrueRules(text=module.rules(Wanted(data, seed=seed, variant=variant)))


def _bundled(name: str) -> tuple[ModuleType, str]:
    if not (found := find_bundled(name)):
        raise InputError(f"{name!r} is no environment.{suggestion(name, BUNDLED)} Give one of {', '.join(BUNDLED)}.")
    return found


def _listed(name: str) -> Listed:
    module = import_module(BUNDLED[name])
    missing = module.missing() if hasattr(module, "missing") else None
    description = (getdoc(module) or "").partition("\n")[0]
    variants = [f"{name}-{each}" for each in getattr(module, "VARIANTS", ())]
    return Listed(
        name=name,
        description=description,
        ready=not missing,
        missing=missing,
        expert_graph=bool(expert_graph(name)),
        variants=variants,
    )
