"""What makes a run the same run."""

import inspect
import platform
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.model import Model
from pgraph.core.task import Splits
from pgraph.core.text import digest
from pgraph.core.tools.tool import Tool
from pgraph.runtime.resume.fingerprints import class_fingerprint, fingerprint, model_fingerprint
from pgraph.runtime.resume.sources import FREE_TO_CHANGE, with_neighbours
from pgraph.runtime.settings import ROLES, Settings

Identity = dict[str, Any]

version = cache(metadata.version)
"""Each look-up parses the package's whole description."""

PARTS = "parts"
"""The fingerprint of each part that the user wrote."""
SCORER, AGENT, TOOLS, VERSION = "scorer", "agent", "tools", "pgraph's version"

TOOLS_IN_FORMAT_1 = "tools in format 1"
"""Their digest as every release makes it, by which an earlier one's waiting run is known to have the same tools."""

FREE_GUARDS = {"timeout", "tool_retries", "parallel_reads", "max_read_age"}
_KNOWN_BY_THEIR_OUTCOME = {"data", "columns", "split_seed", "graph"}
_MODEL_SETTINGS = {"model", *(f"{role}_model" for role in ROLES), "api_base", "price"}
PLUG_INS = ("refiner", "gate", "adviser")
_PACKAGES = ("pgraph", "litellm", "mistralrs", "networkx", "pydantic", "pyyaml", "scipy", "sqlite-utils")


def model_identity(settings: Settings) -> Identity:
    """A model's address, price and timeout may change: they do not change its replies."""
    described = settings.model_dump(mode="json", include=_MODEL_SETTINGS)
    identity: Identity = {}
    # Until a role has replied its model may change, but not to or from the solver's, whose replies stand for it.
    if own := [role for role in ("router", "planner", "validator") if described.get(f"{role}_model")]:
        identity["roles with a model of their own"] = own
    for role in ROLES:
        model = described.get(f"{role}_model") or described["model"]
        identity[f"{role} model"] = {k: v for k, v in model.items() if k not in ("api_base", "price", "timeout")}
    return identity


def batch_identity(env: Environment, splits: Splits, settings: Settings) -> Identity:
    tasks = [task for split in splits for task in split]
    world = env.open(tasks[0])
    tools = world.toolbox().values()
    fixed = settings.model_dump(
        mode="json",
        include=set(Settings.model_fields) - {*FREE_TO_CHANGE, *_MODEL_SETTINGS, *_KNOWN_BY_THEIR_OUTCOME},
    )
    parts: dict[str, list[object]] = {TOOLS: tool_code(tools), SCORER: [env.score]}
    if env.world:
        parts = {TOOLS: [env.world, type(world)], SCORER: [type(world).score]}
    elif env.tools_vary:
        parts[TOOLS] = [env.tools]
    if env.agent:
        program = () if callable(env.agent) else env.agent
        parts[AGENT] = [env.agent, *sorted(each.digest for each in with_neighbours(map(Path, program)).values())]
    for name in PLUG_INS:
        if not isinstance(given := getattr(settings, name, None), str | None):
            parts[name] = [given]
    return {
        "data": data_digest(splits),
        "task description": digest(env.description),
        TOOLS: digest([env.simulated, [tool.spec.declaration for tool in tools]]),
        **model_identity(settings),
        **fixed,
        "guards": {name: each for name, each in fixed["guards"].items() if name not in FREE_GUARDS},
        **code_identity(parts, settings),
    }


def data_digest(splits: Splits) -> str:
    return digest([[task.model_dump() for task in split] for split in splits])


def tool_code(tools: Iterable[Tool]) -> list[object]:
    return [each for tool in tools for each in (tool.function, tool.declared)]


def format_1_digest(tools: Iterable[Tool]) -> str:
    def source(function: Any) -> str:
        function = inspect.unwrap(getattr(function, "func", function))
        try:
            return inspect.getsource(function)
        except (OSError, TypeError):
            return str(getattr(function, "__qualname__", type(function).__qualname__))

    return digest([(tool.spec.declaration, source(tool.function)) for tool in tools])


def code_identity(parts: Mapping[str, list[object]], settings: Settings) -> Identity:
    """Of these parts, of the user's `Model` classes, and of pgraph itself."""
    # A single run has no score to go stale, and what its tools hold is the world that it changes.
    found = {part: fingerprint(*roots, with_state=SCORER in parts) for part, roots in parts.items()}
    for role in ROLES:
        if isinstance(model := getattr(settings, f"{role}_model", None) or settings.model, Model):
            found |= {f"{role} model": model_fingerprint(model), f"{role} model's code": class_fingerprint(type(model))}
    return {VERSION: versions().get("pgraph"), PARTS: found}


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except metadata.PackageNotFoundError:
            continue
    return found
