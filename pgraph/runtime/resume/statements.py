"""The statements at the top of a module that give each of its names a value."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def statements_by_name(file: str) -> dict[str, list[ast.AST]]:
    """Empty for a module with no file, such as a notebook."""
    try:
        module = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {}
    found: dict[str, list[ast.AST]] = defaultdict(list)
    for statement in _flattened(module):
        for name in set(_names_changed(statement)):
            found[name].append(statement)
    return found


def _flattened(node: ast.AST) -> Iterator[ast.AST]:
    """A loop or a `with` stands for its first line, and is followed by what it holds."""
    inner = [each for block in _BLOCKS for each in getattr(node, block, ()) if not isinstance(each, _DEFINITIONS)]
    for block in _BLOCKS:
        if hasattr(node, block):
            setattr(node, block, [])
    yield node
    for each in inner:
        yield from _flattened(each)


def _names_changed(statement: ast.AST) -> Iterator[str]:
    if isinstance(statement, ast.ImportFrom):
        yield from (alias.asname or alias.name for alias in statement.names)
    changed = [each for each in ast.walk(statement) if isinstance(getattr(each, "ctx", None), ast.Store)]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        changed.append(statement.value.func)  # such as `prices.update(...)`
    local = {id(each) for loop in ast.walk(statement) if isinstance(loop, ast.comprehension) for each in ast.walk(loop)}
    for each in changed:
        while isinstance(each, ast.Attribute | ast.Subscript):
            each = each.value
        if isinstance(each, ast.Name) and id(each) not in local:
            yield each.id
