"""The user's source files. Each counts whole, since a score may rest on any line of one."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pgraph.core.text import digest
from pgraph.runtime.resume.own_code import is_own_file

FREE_TO_CHANGE = {
    *("rounds", "test", "max_calls", "budget_usd", "training_tokens", "training_steps"),
    *("concurrency", "workers", "scheduler", "retries", "out", "reuse"),
}
"""The settings that change no score."""
_FREE_IN_A_CALL = {*FREE_TO_CHANGE, "methods", "repeats", "seeds", "progress"}
_COMMANDS = {f"{name}{ending}" for name in ("evolve", "bench", "run", "ablate") for ending in ("", "_async")}
_LARGEST_PARSED = 200_000

_loaded: dict[int, tuple[object, "SourceFile"]] = {}
"""By a module's spec. What runs is the file as it was imported, whatever has been saved over it since."""


class SourceFile(NamedTuple):
    digest: str
    """Comments, layout, and the budget in a call of pgraph are not in it."""
    names: frozenset[str] = frozenset()
    """The texts from which it sets its constants. One may name a file that it reads as it is imported."""
    imports: frozenset[str] = frozenset()
    """As paths with no ending. A function may import one only later, or in another process."""


def loaded_sources() -> Iterator[tuple[Path, SourceFile]]:
    for module in list(sys.modules.values()):
        attributes = getattr(module, "__dict__", {})
        if isinstance(file := attributes.get("__file__"), str) and file.endswith(".py") and is_own_file(file):
            path, load = Path(file).absolute(), attributes.get("__spec__") or module
            if id(load) not in _loaded:
                _loaded[id(load)] = load, source_of(path)
            yield path, _loaded[id(load)][1]


def with_neighbours(paths: Iterable[Path]) -> dict[Path, SourceFile]:
    """These files, and those beside them that they import."""
    found: dict[Path, SourceFile] = {}
    waiting = list(paths)
    while waiting:
        if (path := waiting.pop()) not in found and os.path.isfile(path) and is_own_file(str(path)):  # noqa: PTH113
            found[path] = source_of(path)
            names = found[path].imports
            waiting += [path.parent / f"{name}{ending}" for name in names for ending in (".py", "/__init__.py")]
    return found


def source_of(path: Path) -> SourceFile:
    try:
        return _parsed(path.read_bytes())
    except OSError:
        return SourceFile("unreadable")


@lru_cache(maxsize=1024)
def _parsed(raw: bytes) -> SourceFile:
    with suppress(SyntaxError, ValueError, RecursionError):
        if len(raw) <= _LARGEST_PARSED:
            module = ast.parse(raw)
            for node in ast.walk(module):
                if isinstance(node, ast.Call) and _is_a_command(node.func):
                    node.keywords = [each for each in node.keywords if each.arg not in _FREE_IN_A_CALL]
            return SourceFile(
                digest(ast.dump(module)), frozenset(_texts_of_constants(module)), frozenset(_imports(module))
            )
    return SourceFile(hashlib.sha256(raw).hexdigest()[:20])


def _is_a_command(function: ast.expr) -> bool:
    match function:
        case ast.Attribute(value=ast.Name(id="pgraph"), attr=name):
            return name in _COMMANDS
        case ast.Name(id=name):
            return name in _COMMANDS - {"run"}
    return False


def _imports(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = getattr(node, "module", None) or ""
            names = [package, *(f"{package}.{each.name}".lstrip(".") for each in node.names)]
            yield from (name.replace(".", "/") for name in names if name)


def _texts_of_constants(module: ast.Module) -> Iterator[str]:
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.With | ast.For | ast.Try):
            constants = [each.value for each in ast.walk(statement) if isinstance(each, ast.Constant)]
            texts = [each for each in constants if isinstance(each, str)]
            if not {"w", "a", "wb", "ab"}.intersection(texts):
                yield from (text for text in texts if os.extsep in text and text.isprintable())
