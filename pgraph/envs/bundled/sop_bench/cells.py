"""The values of the benchmark's tables, as data that a graph can read."""

import ast
import json
from contextlib import suppress
from typing import Any

from pgraph.core.values import as_data, without_nan


def plain(value: Any) -> Any:
    """JSON data, with null for an empty cell, and a list or an object where a cell spells one out."""
    return _parsed(without_nan(as_data(value)))


def _parsed(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _parsed(each) for name, each in data.items()}
    if isinstance(data, list):
        return list(map(_parsed, data))
    if isinstance(data, str) and data.lstrip().startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return without_nan(as_data(parse(data.strip())))
    return data
