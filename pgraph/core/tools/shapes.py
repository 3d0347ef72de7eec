"""Tables, rows and objects as lists and dicts, whole and with their names. No library of theirs is imported."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any


def with_names(value: Any) -> Any:
    """A table as a list of dicts, and a row or a labelled series as a dict. Any other value comes back as it is."""
    kind = type(value)
    if hasattr(kind, "_asdict"):  # named tuples, and SQLAlchemy's rows
        return dict(value._asdict())
    if isinstance(value, sqlite3.Row):
        return _row(value.keys(), value)
    if hasattr(kind, "itertuples"):  # pandas
        table = value.reset_index(allow_duplicates=True) if _is_labelled(value.index, value.columns) else value
        return [_row(table.columns, cells) for cells in table.itertuples(index=False, name=None)]
    if hasattr(kind, "iloc"):
        return _row(value.index, value.tolist()) if _is_labelled(value.index) else value.tolist()
    for method in ("to_dicts", "to_pylist", "to_list"):  # polars and Arrow
        if hasattr(kind, method):
            return getattr(value, method)()
    if hasattr(kind, "dtype") and (names := getattr(value.dtype, "names", None)):  # NumPy's records
        return list(value) if value.ndim else _row(names, value.tolist())
    return value


def described(value: Any, within: bool = False) -> Any:
    """An object's own text if its class gives it one, and otherwise its public attributes.

    An object `within` another is only named, since it may lead to a whole client and its credentials.
    """
    if any("__str__" in vars(kind) for kind in type(value).__mro__ if kind is not object):
        return str(value)
    names = [] if within else [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
    public = {name: getattr(value, name, None) for name in names if not name.startswith("_")}
    return public or f"[{type(value).__name__}]"


def _is_labelled(index: Any, columns: Iterable[Any] = ()) -> bool:
    """Unless it only numbers the rows, or repeats a column."""
    if any(name is not None for name in index.names):
        return not set(index.names) <= set(columns)
    return len(index) > 0 and index.inferred_type != "integer"


def _row(names: Iterable[Any], cells: Iterable[Any]) -> Mapping[Any, Any]:
    """A name that comes again is numbered, so that no cell is lost."""
    seen, row = Counter[Any](), {}
    for name, cell in zip(names, cells, strict=True):
        name = " ".join(map(str, name)).strip() if isinstance(name, tuple) else name
        seen[name] += 1
        row[name if seen[name] == 1 else f"{name}_{seen[name]}"] = cell
    return row
