"""Other projects' benchmarks as environments, with their own tasks, tools and scorers."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from pgraph.core.environment import Environment
from pgraph.envs.harnesses.rewards import Rewards
from pgraph.errors import InputError

_PACKAGES = {"inspect": "inspect_ai", "verifiers": "verifiers", "gymnasium": "gymnasium", "textarena": "textarena"}
"""By the harness's name, which is also that of its module here."""
_CLASSES = {"inspect": ["Task"], "verifiers": ["Environment", "Env"], "gymnasium": ["Env"], "textarena": ["Env"]}


def environment_of(source: Any, /, rewards: tuple[float, float] | None = None, **fields: Any) -> Environment:
    """From an Inspect task, a `verifiers` environment or a Gymnasium or TextArena game.

    `source` is the object, a function that makes it, or a name such as `gymnasium:FrozenLake-v1`. `rewards` are the
    least and the most that an episode can earn, and `fields` replace those of the `Environment`.
    """
    if isinstance(source, str):
        if not is_harness_name(source):
            raise InputError(f"{source!r} must begin with one of {', '.join(f'{name}:' for name in _PACKAGES)}.")
        harness, _, name = source.partition(":")
        return environment_of(_adapter(harness).named(name), rewards, **{"name": name.rpartition("/")[2], **fields})
    is_function = callable(source) and not harness_of(source)
    env = from_harness(source() if is_function else source, source if is_function else None, rewards)
    return replace(env, **fields)


def from_harness(made: Any, make: Callable[[], Any] | None, rewards: tuple[float, float] | None = None) -> Environment:
    """`make` gives another like it."""
    if not (found := harness_of(made)):
        raise InputError(f"A {type(made).__name__} is no task or environment of {', '.join(_PACKAGES)}.")
    env: Environment = _adapter(found).environment(made, make, Rewards(*rewards) if rewards else None)
    return env


def is_harness_name(source: str) -> bool:
    return source.partition(":")[0] in _PACKAGES and ":" in source


def harness_of(thing: Any) -> str | None:
    """By the classes that it descends from, so that no harness has to be imported."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(thing).__mro__}
    found = (name for name, package in _PACKAGES.items() if any((package, each) in kinds for each in _CLASSES[name]))
    return next(found, None)


def _adapter(harness: str) -> ModuleType:
    if not find_spec(package := _PACKAGES[harness]):
        raise InputError(f"{package} is not installed. Run: pip install {package.replace('_', '-')}")
    return import_module(f"{__name__}.{harness}")
