"""Digests of the user's code and of all that it refers to, so that a resumed run can name what has changed.

Whole files would not do: the script that holds the scorer also holds the budget, which may change.
"""

import ast
import dis
import hashlib
import inspect
import os
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import is_dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import cached_property, lru_cache, partial
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from io import IOBase
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

from pgraph.core.model import Model
from pgraph.core.text import digest
from pgraph.core.world import World
from pgraph.runtime.resume.own_code import PGRAPH, is_own_class, is_own_file
from pgraph.runtime.resume.statements import statements_by_name

WHOLE = ""
"""The name of the digest that says which functions and objects were given, and with what values."""

_SCALARS = (type(None), bool, int, float, str, bytes, Decimal, PurePath, date, Enum, re.Pattern)
_SECRET = re.compile(
    r"(^|_)(api_key|secret|password)$"
    r"|^_?token$|(^|_)(api|auth|access|bearer|refresh|session)_token$"  # and not a marker in text, such as STOP_TOKEN
)
_ACCESS = re.compile(rf"{_SECRET.pattern}|(^|_)(api_base|base_url|host|port|timeout|retries|concurrency)$")
"""How a model is reached does not change what it says. In any other code, a timeout or a host can change a score."""
_DEEPEST = 30

_first_seen: dict[int, tuple[object, str]] = {}
"""Logs, caches and switches change as a process goes on. Each counts as it first was, as in a new process."""


def fingerprint(*roots: object) -> dict[str, str]:
    """By the name of each function, class and constant."""
    return Fingerprint(roots).digests


class Fingerprint:
    def __init__(self, roots: Sequence[object], with_state: bool = True) -> None:
        """State is what an object makes or loads for itself, and the collections that it or a closure holds."""
        self._with_state = with_state
        self._given = {id(each.__self__ if isinstance(each, MethodType) else each) for each in roots}
        self._free = _ACCESS if all(isinstance(each, Model) for each in roots) else _SECRET
        self.files: set[Path] = set()
        """Those that a constant was read from, as its module was imported."""
        self._parts: dict[str, list[Any]] = defaultdict(list)
        self._seen: dict[object, Any] = {}
        self._statements: dict[str, dict[str, list[ast.AST]]] = {}
        self._waiting: deque[partial[None]] = deque()
        self._parts[WHOLE] = [self._root(each) for each in roots]
        while self._waiting:
            self._waiting.popleft()()
        self.digests = {name: digest(parts) for name, parts in self._parts.items()}

    def _root(self, value: object) -> Any:
        """What was given counts even if it comes from an installed package."""
        if isinstance(value, FunctionType) and not is_own_file(file := value.__code__.co_filename):
            return [self._value(value), file.startswith(PGRAPH) or _bytecode(value.__code__)]
        return self._value(value)

    def _value(self, value: Any, depth: int = 0, is_shared: bool = False) -> Any:
        """JSON that describes it. Code is described by its name, and gets a digest of its own."""
        try:
            return self._described(value, depth, is_shared)
        except Exception:  # noqa: BLE001 - looking into a proxy or a lazy object can run any code
            return type(value).__name__

    def _described(self, value: Any, depth: int, is_shared: bool) -> Any:
        if isinstance(value, _SCALARS):
            return hex(value) if type(value) is int else repr(value)
        if isinstance(value, FunctionType | type):
            return self._code(value)
        if isinstance(value, MethodType):
            return [self._value(value.__func__), self._value(value.__self__, depth + 1, is_shared)]
        if depth > _DEEPEST or id(value) in self._seen:
            return type(value).__name__
        self._seen[id(value)] = value
        described = digest(self._content(value, depth + 1, is_shared))
        is_empty = isinstance(value, list | dict | set | deque) and not value
        if (is_shared and not isinstance(value, tuple | partial)) or is_empty or id(value) in _first_seen:
            return _first_seen.setdefault(id(value), (value, described))[1]
        return described

    def _content(self, value: Any, depth: int, is_shared: bool) -> Any:
        inner = partial(self._value, depth=depth, is_shared=is_shared)
        if isinstance(value, partial):
            arguments = [list(map(inner, value.args)), {k: inner(v) for k, v in self._settled(value.keywords)}]
            self._parts[f"the arguments of {getattr(value.func, '__name__', 'a partial')}"].append(arguments)
            return inner(value.func)
        if isinstance(value, dict):
            return [(inner(key), inner(each)) for key, each in list(value.items())]
        if isinstance(value, list | tuple | deque):
            return list(map(inner, list(value)))
        if isinstance(value, set | frozenset):
            return sorted(map(str, map(inner, list(value))))
        if hasattr(type(value), "__array__"):  # NumPy's arrays and pandas' tables
            array = value.__array__()
            return str(array.tolist()) if array.dtype.hasobject else hashlib.sha256(array.tobytes()).hexdigest()
        attributes = _attributes(value)
        if "__wrapped__" in attributes:
            return inner(attributes["__wrapped__"])
        kind: type = type(value)
        if isinstance(value, Model):  # what it was built with, and not what it keeps
            given = {
                name for name in inspect.signature(kind).parameters if name != "price" and not _ACCESS.search(name)
            }
            attributes = {k: v for k, v in attributes.items() if k.lstrip("_") in given and isinstance(v, _SCALARS)}
        elif not (is_own_class(kind) or is_dataclass(value) or isinstance(value, BaseModel | SimpleNamespace)):
            attributes = {}
        described = {name: inner(each) for name, each in self._settled(attributes, _assigned(kind))}
        if is_own_class(kind) and not isinstance(value, Model):
            if not self._with_state:
                described = {
                    k: v for k, v in described.items() if _is_argument(kind, k) and self._counts(attributes[k])
                }
            if id(value) in self._given and not is_shared and id(value) not in _first_seen:
                for name, each in described.items():
                    self._parts[f"the {name} of a {kind.__name__}"].append(each)
        return [self._code(kind), described]

    def _counts(self, value: object) -> bool:
        return self._with_state or not isinstance(value, list | dict | set | deque)

    def _settled(self, values: Mapping[str, Any], changed: Iterable[str] = ()) -> list[tuple[str, Any]]:
        """Without what the code itself changes, and what may change."""
        left_out = set(changed)
        return [(k, v) for k, v in list(values.items()) if k not in left_out and not self._free.search(k)]

    def _code(self, code: FunctionType | type) -> str:
        if id(code) not in self._seen:
            self._seen[id(code)] = code
            if isinstance(code, type):
                self._waiting += [partial(self._class, each) for each in code.__mro__ if is_own_class(each)]
            else:
                self._waiting.append(partial(self._function, code))
        return _name(code) if _is_own(code) else f"{code.__module__}.{code.__qualname__}"

    def _class(self, kind: type) -> None:
        members = {}
        for name, member in self._settled(vars(kind), _assigned(kind)):
            is_apart = (issubclass(kind, World) and name == "score") or (issubclass(kind, Model) and name == "price")
            if not is_apart and (_function_in(member) or not name.startswith(("__", "_abc"))):
                members[name] = self._value(_function_in(member) or member)
        self._parts[_name(kind)].append(members)

    def _function(self, function: FunctionType) -> None:
        code = function.__code__
        wrapped = self._value(vars(function).get("__wrapped__"))
        if not _is_own(function):
            return
        changed = set(_operands(code, "STORE_DEREF", "STORE_GLOBAL"))
        cells = dict(zip(code.co_freevars, map(_contents, function.__closure__ or ()), strict=True))
        held = {name: self._value(each, is_shared=True) for name, each in self._settled(cells, changed)}
        self._parts[_name(function)].append(
            [
                _bytecode(code),
                wrapped,
                self._value([function.__defaults__, function.__kwdefaults__]),
                {name: each for name, each in held.items() if self._counts(cells[name])},
                [_imported_later(name) for name in _operands(code, "IMPORT_NAME")],
            ]
        )
        attributes = list(_operands(code, "LOAD_ATTR", "LOAD_METHOD"))
        for name in _operands(code, "LOAD_GLOBAL", "LOAD_NAME"):
            if name not in changed:
                self._global(function.__globals__, name, attributes)

    def _global(self, namespace: dict[str, Any], name: str, attributes: list[str]) -> None:
        """A constant counts by the statements that make it, and where there is no file, by its value."""
        value, file = namespace.get(name), namespace.get("__file__")
        key = (id(namespace), name, *(attributes if isinstance(value, ModuleType) else ()))
        if name not in namespace or name.startswith("__") or key in self._seen:
            return
        self._seen[key] = namespace
        if isinstance(value, ModuleType):
            for attribute in attributes if _is_own_module(value) else ():
                self._global(vars(value), attribute, attributes)
            return
        if file and file not in self._statements:
            self._statements[file] = statements_by_name(file)
        statements = self._statements[file].get(name, []) if file else []
        if not statements or isinstance(value, FunctionType | type):
            self._parts[_named(name, file)].append(None if self._free.search(name.lower()) else self._value(value))
        for statement in statements:
            if isinstance(statement, ast.ImportFrom):
                self._imported(namespace, name, statement, attributes)
            elif not self._free.search(name.lower()):
                self._statement(namespace, name, statement)

    def _imported(self, namespace: dict[str, Any], name: str, statement: ast.ImportFrom, attributes: list[str]) -> None:
        source = resolve_name("." * statement.level + (statement.module or ""), namespace.get("__package__") or "_")
        if (module := sys.modules.get(source)) and _is_own_module(module):
            original = next(alias.name for alias in statement.names if name == (alias.asname or alias.name))
            self._global(vars(module), original, attributes)

    def _statement(self, namespace: dict[str, Any], name: str, statement: ast.AST) -> None:
        self._parts[_named(name, namespace["__file__"])].append(ast.dump(statement))
        nodes = list(ast.walk(statement))
        attributes = [each.attr for each in nodes if isinstance(each, ast.Attribute)]
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._global(namespace, node.id, attributes)
        if not _only_names_a_file(namespace[name]):
            named = [namespace.get(each.id) for each in nodes if isinstance(each, ast.Name)]
            for text in [*named, *(each.value for each in nodes if isinstance(each, ast.Constant))]:
                if isinstance(text, str | Path):
                    self.files |= set(filter(_is_data_file, (Path(text), Path(namespace["__file__"]).parent / text)))


def _is_own(code: FunctionType | type) -> bool:
    return is_own_class(code) if isinstance(code, type) else is_own_file(code.__code__.co_filename)


def _name(code: FunctionType | type) -> str:
    if isinstance(code, type):
        return _named(code.__qualname__, getattr(sys.modules.get(code.__module__), "__file__", None))
    return _named(code.__code__.co_qualname, code.__globals__.get("__file__"))


def _named(name: str, file: str | None) -> str:
    return f"{name} in {Path(file).name}" if file else name


def _is_argument(kind: type, attribute: str) -> bool:
    """Whether the class takes it when it is built. A field with a default factory makes its own value."""
    parameter = inspect.signature(kind).parameters.get(attribute.lstrip("_"))
    return parameter is not None and repr(parameter.default) != "<factory>"


def _attributes(value: object) -> dict[str, Any]:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__"]
    own = {name: getattr(value, name, None) for name in slots} if is_own_class(type(value)) else {}
    return own | dict(getattr(value, "__dict__", {}))


@lru_cache(maxsize=1024)
def _assigned(kind: type) -> set[str]:
    """The attributes that its methods set after it is built."""
    names = set()
    for each in filter(is_own_class, kind.__mro__):
        for name, member in vars(each).items():
            if isinstance(member, cached_property):
                names.add(name)
            if (function := _function_in(member)) and name not in ("__init__", "__post_init__"):
                names.update(_operands(function.__code__, "STORE_ATTR"))
    return names


def _function_in(member: Any) -> FunctionType | None:
    if isinstance(member, staticmethod | classmethod):
        member = member.__func__
    elif isinstance(member, property | cached_property):
        member = member.fget if isinstance(member, property) else member.func
    return member if isinstance(member, FunctionType) else None


def _contents(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _bytecode(code: CodeType) -> list[Any]:
    """Comments, layout and line numbers are not in it."""

    def constant(each: Any) -> Any:
        if isinstance(each, CodeType):
            return _bytecode(each)
        return sorted(map(repr, each)) if isinstance(each, frozenset) else repr(each)

    return [code.co_code.hex(), code.co_exceptiontable.hex(), code.co_names, list(map(constant, code.co_consts))]


def _operands(code: CodeType, *operations: str) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in operations)
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _operands(each, *operations)


def _is_own_module(module: ModuleType) -> bool:
    places = [vars(module).get("__file__"), *vars(module).get("__path__", ())]
    return any(place and is_own_file(place) for place in places)


def _imported_later(name: str) -> str | None:
    """A module that a function imports may not be loaded yet, so its whole file counts."""
    spec = None
    for part in filter(None, name.split(".")):
        if not (spec := PathFinder.find_spec(part, spec.submodule_search_locations or [] if spec else None)):
            break
    is_own = spec and spec.origin and spec.origin.endswith(".py") and is_own_file(spec.origin)
    return digest(Path(spec.origin).read_bytes().hex()) if spec and spec.origin and is_own else None


def _only_names_a_file(value: object) -> bool:
    """A path is watched when it is opened, and an open log is no data."""
    if isinstance(value, IOBase):
        return "r" not in getattr(value, "mode", "")
    return isinstance(value, PurePath) or (isinstance(value, str) and os.path.lexists(value))


def _is_data_file(path: Path) -> bool:
    return os.path.lexists(path) and path.is_file() and path.suffix != ".py"
