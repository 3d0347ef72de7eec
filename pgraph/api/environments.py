"""Listing the bundled environments, and setting one up."""

from importlib import import_module
from inspect import getdoc

from pydantic import BaseModel

from pgraph.envs.loader import BUNDLED, expert_graph
from pgraph.errors import InputError, suggestion


class Listed(BaseModel):
    name: str
    description: str
    ready: bool
    missing: str | None
    """What is lacking, and the command that mends it."""
    expert_graph: bool


class Listing(BaseModel):
    environments: list[Listed]


def list_environments() -> Listing:
    """Downloads nothing."""
    return Listing(environments=[_listed(name) for name in BUNDLED])


def set_up_environment(name: str) -> Listing:
    """Download or install what a bundled environment needs. Raises InputError if more is left for the user to do."""
    if name not in BUNDLED:
        raise InputError(f"{name!r} is no environment.{suggestion(name, BUNDLED)} Give one of {', '.join(BUNDLED)}.")
    if set_up := getattr(import_module(BUNDLED[name]), "set_up", None):
        set_up()
    listed = _listed(name)
    if listed.missing:
        raise InputError(listed.missing)
    return Listing(environments=[listed])


def _listed(name: str) -> Listed:
    module = import_module(BUNDLED[name])
    missing = module.missing() if hasattr(module, "missing") else None
    description = (getdoc(module) or "").partition("\n")[0]
    has_graph = bool(expert_graph(name))
    return Listed(name=name, description=description, ready=not missing, missing=missing, expert_graph=has_graph)
