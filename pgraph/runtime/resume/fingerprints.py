"""Which of the user's functions and objects were given, and with what values. Their files count whole, in `sources`."""

import dis
import hashlib
import inspect
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import lru_cache, partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

from pgraph.core.model import Model
from pgraph.core.text import digest
from pgraph.runtime.resume.own_code import PGRAPH, is_own_class
from pgraph.runtime.resume.sources import source_of
from pgraph.secrecy import hide, is_secret_name

_SCALARS = (type(None), bool, int, float, str, bytes, Decimal, PurePath, date, Enum, re.Pattern)
_MUTABLE = (list, dict, set, deque)
_ACCESS = re.compile(r"(^|_)(api_base|base_url|host|port|timeout|retries|concurrency|price)$")
"""How a model is reached does not change what it says. In any other code, a timeout or a host can change a score."""
_DEEPEST = 30

_first_seen: dict[tuple[int, str], tuple[object, Any]] = {}
"""Logs, caches and counters change as a process goes on. Each counts as it first was, as in a new process."""


def fingerprint(*roots: object, with_state: bool = True) -> str:
    """State is what an object makes or loads for itself, and the collections that it or a closure holds."""
    return digest(_Description(with_state).of(roots))


def model_fingerprint(model: Model) -> str:
    """Its class and what it was built with, and not what it keeps."""
    kind = type(model)
    given = {
        name: repr(value)
        for name, value in _attributes(model).items()
        if _is_argument(kind, name)
        and isinstance(value, _SCALARS)
        and not (_ACCESS.search(name) or is_secret_name(name))
    }
    return digest([kind.__qualname__, given])


def class_fingerprint(kind: type) -> str:
    """Of its own methods alone, since a model's replies are too dear to lose to an edit elsewhere in its file."""
    return digest([_compiled(each.__code__) for each in _members(kind).values() if isinstance(each, FunctionType)])


class _Description:
    """As JSON."""

    def __init__(self, with_state: bool) -> None:
        self._with_state = with_state
        self._seen: dict[int, object] = {}

    def of(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, _SCALARS):
            return hex(value) if type(value) is int else repr(value)
        if depth <= _DEEPEST and id(value) not in self._seen:
            self._seen[id(value)] = value
            with suppress(Exception):  # looking into a proxy or a lazy object can run any code
                return self._content(value, partial(self.of, depth=depth + 1))
        return type(value).__name__

    def _content(self, value: Any, inner: Callable[[Any], Any]) -> Any:
        if isinstance(value, FunctionType):
            return self._function(value, inner)
        if isinstance(value, type):
            files = [getattr(sys.modules.get(each.__module__), "__file__", None) for each in _own_bases(value)]
            typed_in = inner(_members(value)) if None in files else None
            return [value.__qualname__, [_file_digest(file) for file in files if file], typed_in]
        if isinstance(value, MethodType):
            return [inner(value.__func__), inner(value.__self__)]
        if isinstance(value, partial):
            return [inner(value.func), self._held(value, dict(enumerate(value.args)) | value.keywords, inner)]
        if isinstance(value, dict):
            return [(inner(key), inner(each)) for key, each in list(value.items())]
        if isinstance(value, list | tuple | deque):
            return list(map(inner, list(value)))
        if isinstance(value, set | frozenset):
            return sorted(map(str, map(inner, list(value))))
        if hasattr(type(value), "__array__"):  # NumPy's arrays and pandas' tables
            array = value.__array__()
            return str(array.tolist()) if array.dtype.hasobject else hashlib.sha256(array.tobytes()).hexdigest()
        return model_fingerprint(value) if isinstance(value, Model) else self._object(value, inner)

    def _function(self, function: FunctionType, inner: Callable[[Any], Any]) -> Any:
        code = function.__code__
        held = {"defaults": (function.__defaults__, function.__kwdefaults__ and tuple(function.__kwdefaults__.items()))}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # it has no value yet
                held[name] = cell.cell_contents
        described = [code.co_qualname, self._held(function, held, inner, changing=held)]
        if code.co_filename.startswith(PGRAPH):
            return described
        if file := function.__globals__.get("__file__"):
            return [*described, _compiled(code), _file_digest(file)]
        # A notebook has no file to count whole, so what the function names there stands for one.
        named = {name: function.__globals__[name] for name in _names(code) if name in function.__globals__}
        return [*described, _compiled(code), self._held(function, named, inner)]

    def _object(self, value: object, inner: Callable[[Any], Any]) -> Any:
        kind, attributes = type(value), _attributes(value)
        if "__wrapped__" in attributes:
            return inner(attributes["__wrapped__"])
        if not (is_own_class(kind) or is_dataclass(value) or isinstance(value, BaseModel | SimpleNamespace)):
            return kind.__qualname__
        state = {name for name in attributes if is_own_class(kind) and not _is_argument(kind, name)}
        given = self._held(value, {name: each for name, each in attributes.items() if name not in state}, inner)
        own = {name: attributes[name] for name in sorted(state) if self._with_state}
        return [inner(kind), given, _as_first_seen(value, "state", lambda: self._held(value, own, inner))]

    def _held(
        self, holder: object, values: Mapping[Any, Any], inner: Callable[[Any], Any], changing: Iterable[str] = ()
    ) -> list[Any]:
        described: list[Any] = []
        for name, value in values.items():
            if isinstance(value, str) and is_secret_name(str(name)) and hide(value) != value:
                described.append(None)  # a key may be renewed
            elif isinstance(value, _MUTABLE):
                described.append(self._with_state and _as_first_seen(value, "", partial(inner, value)))
            elif name in changing and isinstance(value, _SCALARS):
                described.append(_as_first_seen(holder, name, partial(inner, value)))
            else:
                described.append(inner(value))
        return described


def _as_first_seen(holder: object, name: str, describe: Callable[[], Any]) -> Any:
    return _first_seen.setdefault((id(holder), name), (holder, digest(describe())))[1]


def _file_digest(file: str) -> str:
    return source_of(Path(file)).digest


def _own_bases(kind: type) -> list[type]:
    return list(filter(is_own_class, kind.__mro__))


def _members(kind: type) -> dict[str, Any]:
    """The functions and constants that the user wrote in a class."""
    found = {}
    for base in reversed(_own_bases(kind)):
        for name, member in vars(base).items():
            written = getattr(member, "__func__", None) or getattr(member, "fget", member)
            if isinstance(written, FunctionType) or not name.startswith(("__", "_abc")):
                found[f"{base.__qualname__}.{name}"] = written
    return found


def _is_argument(kind: type, attribute: str) -> bool:
    return attribute.lstrip("_") in _arguments(kind)


@lru_cache(maxsize=1024)
def _arguments(kind: type) -> set[str]:
    """What a class is built with and never sets again. A field with a default factory makes its own value."""
    given = {name for name, each in inspect.signature(kind).parameters.items() if repr(each.default) != "<factory>"}
    for name, method in _members(kind).items():
        if isinstance(method, FunctionType) and not name.endswith("init__"):
            given -= {each.argval.lstrip("_") for each in dis.get_instructions(method) if each.opname == "STORE_ATTR"}
    return given


def _attributes(value: object) -> dict[str, Any]:
    slots = [name for kind in _own_bases(type(value)) for name in vars(kind).get("__slots__", ()) if name[:2] != "__"]
    return {name: getattr(value, name, None) for name in slots} | dict(getattr(value, "__dict__", {}))


def _compiled(code: CodeType) -> list[Any]:
    """It tells two lambdas of one file apart. Comments, layout and line numbers are not in it."""

    def constant(each: Any) -> Any:
        if isinstance(each, CodeType):
            return _compiled(each)
        return sorted(map(repr, each)) if isinstance(each, frozenset) else repr(each)

    return [code.co_code.hex(), code.co_names, list(map(constant, code.co_consts))]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _names(each)
