"""tau2-bench's source: finding it, and importing it so that it leaves the process as it was."""

import ast
import os
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pgraph.envs.archives import fetch_folder
from pgraph.envs.checkouts import import_from
from pgraph.envs.downloads import cache_folder
from pgraph.envs.sources import not_installed
from pgraph.errors import InputError

COMMIT = "0ed2fd8d830a20657d89ae9c2efcc94838aa7129"
"""The first with the split into training and test tasks. Its telecom tasks and tools are those of v0.2.0."""
SOURCE_URL = f"https://github.com/sierra-research/tau2-bench/archive/{COMMIT}.zip"
DATA = "data/tau2/domains/telecom"
TASKS, SPLITS = f"{DATA}/tasks.json", f"{DATA}/split_tasks.json"
PACKAGES = ("addict", "deepdiff", "docstring_parser", "loguru", "pandas", "toml")
_AGENT = "src/tau2/agent/llm_agent.py"
_MODULES = ("domains.telecom.environment", "evaluator.evaluator_env", "evaluator.evaluator_action")
_ABSENT = (
    "tau2-bench's source is absent. Run `pgraph envs --setup tau2-telecom`, "
    f"or give a checkout of sierra-research/tau2-bench at {COMMIT[:8]} as --data."
)


def _downloaded() -> Path:
    return cache_folder() / "tau2-bench" / f"tau2-bench-{COMMIT}"


def _no_packages() -> str | None:
    return not_installed(**{name: name for name in PACKAGES})


def missing() -> str | None:
    return _no_packages() if _downloaded().exists() else _ABSENT


def set_up() -> None:
    parts = tuple(f"{_downloaded().name}/{part}" for part in ("LICENSE", "src/tau2/", f"{DATA}/"))
    fetch_folder(SOURCE_URL, _downloaded().parent, parts)  # most of the rest is other models' runs


def find_checkout(data: Path | None) -> Path:
    checkout = (data or _downloaded()).resolve()
    for name in (_AGENT, TASKS, SPLITS):
        if not (checkout / name).is_file():
            raise InputError(f"{checkout}: there is no {name} in it. {_ABSENT}" if data else _ABSENT)
    if problem := _no_packages():
        raise InputError(problem)
    return checkout


@cache
def package(checkout: Path) -> Any:
    """Left to itself, it logs every result to stderr, and loads a `.env` from any folder above it."""
    from loguru import logger

    logger.disable("tau2")
    with patch.dict(os.environ, PYTHON_DOTENV_DISABLED="1", TAU2_DATA_DIR=str(checkout / "data")):
        return import_from(checkout / "src", "tau2-bench", "tau2", *_MODULES)


def instruction(checkout: Path) -> str:
    """What its agent is told where there is no user. The module is only read, since importing it loads litellm."""
    for statement in ast.parse((checkout / _AGENT).read_bytes()).body:
        match statement:
            case ast.Assign([ast.Name("AGENT_SOLO_INSTRUCTION")], ast.Call(ast.Attribute(ast.Constant(str(text))))):
                return text.strip()
    raise InputError(f"{checkout / _AGENT}: there is no AGENT_SOLO_INSTRUCTION in it. Use commit {COMMIT[:8]}.")
