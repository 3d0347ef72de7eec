"""TextWorld's engine, kept for the next game and spared the work that it would repeat."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pgraph.documents.parser import collector_paused

_idle: list[Any] = []
"""A new engine leaks its own copy of the planner's library, so old ones are given the next game."""


@collector_paused()
def load(path: Path) -> tuple[Any, Any]:
    """An engine with the game in it, and the game's first state."""
    import textworld
    from alfworld.agents.environment.alfred_tw_env import AlfredDemangler

    with _keeping_argv():
        _remember_results()
        if _idle:
            engine = _idle.pop()
            engine.load(str(path))
        else:
            engine = textworld.start(str(path), textworld.EnvInfos(won=True), wrappers=[AlfredDemangler])
        return engine, engine.reset()


def release(engine: Any) -> None:
    _idle.append(engine)


@cache
def _remember_results() -> None:
    """The engine translates a game four times as it loads, and parses the same templates anew at every step."""
    import fast_downward
    from textworld.envs.pddl import textgen
    from textworld.logic import Rule

    translate = lru_cache(maxsize=1)(fast_downward.pddl2sas)
    # The optimized translation only speeds up the planner's search, which is never run here.
    fast_downward.pddl2sas = lambda domain, problem, verbose=False, optimize=False: translate(domain, problem)
    textgen._PARSER.parse = lru_cache(maxsize=4096)(textgen._PARSER.parse)
    # Deriving a text only adds to these mappings, and never changes what is in them.
    textgen.copy_context = lambda old: {**old, "variables": dict(old["variables"]), "mapping": dict(old["mapping"])}
    Rule.parse_conjunctive_query = lru_cache(maxsize=256)(Rule.parse_conjunctive_query)


@contextmanager
def _keeping_argv() -> Iterator[None]:
    """The planner overwrites it whenever it reads a game."""
    argv = sys.argv
    try:
        yield
    finally:
        sys.argv = argv
