"""A user's values as JSON data in which every number is still a number, so that conditions can compare it."""

import math
import sys
from collections import deque
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from pgraph.core.chat.images import data_url
from pgraph.core.tools.shapes import described, with_names

_MOST_BITS = 3 * sys.int_info.default_max_str_digits
_MISSING = ("NAType", "NaTType")
"""pandas' other empty cells."""


def as_data(value: Any) -> Any:
    """Raises ValueError for what JSON cannot hold."""
    return _with_numbers(value, to_jsonable_python(value, fallback=_plain, bytes_mode="base64"))


def with_numbers(value: Any) -> Any:
    """A copy in which only the decimals have changed."""
    return _with_numbers(value, value)


def without_nan(data: Any) -> Any:
    """For output that other programs read: JSON has no word for NaN or infinity."""
    if isinstance(data, dict):
        return {name: without_nan(each) for name, each in data.items()}
    if isinstance(data, list | tuple):
        return [without_nan(each) for each in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def _with_numbers(value: Any, data: Any) -> Any:
    """pydantic writes a decimal as text, so the value is walked beside its data."""
    if isinstance(value, str):
        return data
    if isinstance(value, bytes | bytearray):
        return data_url(value) or value.decode()
    if isinstance(value, int):
        if value.bit_length() > _MOST_BITS:
            raise ValueError("a number in it has thousands of digits")
        return data
    if type(value) not in (dict, list, float) and (named := with_names(value)) is not value:
        return as_data(named)
    if isinstance(value, BaseModel) and value is not data:
        value = value.model_dump(by_alias=True)
    elif isinstance(data, dict) and is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(data, dict) and isinstance(value, Mapping):
        if len(value) != len(data):  # such as 7 and "7", which JSON wrote alike
            return {_key(key, str(key)): as_data(each) for key, each in value.items()}
        pairs = zip(value.items(), data.items(), strict=True)
        return {_key(key, name): _with_numbers(each, plain) for (key, each), (name, plain) in pairs}
    if isinstance(data, list) and isinstance(value, list | tuple | set | frozenset | deque) and len(value) == len(data):
        return list(map(_with_numbers, value, data))
    if isinstance(value, Decimal | Fraction):
        number = float(value)
        return int(value) if math.isfinite(number) and value == int(value) else number
    if isinstance(value, float) and not math.isfinite(value):
        return float(value)
    return data


def _key(key: Any, name: Any) -> Any:
    """A key is what it would be as a value, so that the one finds the other. JSON made it the text `name`."""
    if isinstance(key, str):
        return name
    return name if isinstance(plain := as_data(key), list | dict) else plain


def _plain(value: Any, within: bool = False) -> Any:
    if type(value).__name__ in _MISSING:
        return math.nan
    if isinstance(value, Mapping):
        return as_data(dict(value))
    if (named := with_names(value)) is not value:
        return as_data(named)
    if hasattr(value, "tolist"):
        return as_data(value.tolist())
    if image := data_url(value):
        return image
    attributes = described(value, within)
    return _with_numbers(
        attributes, to_jsonable_python(attributes, fallback=partial(_plain, within=True), bytes_mode="base64")
    )
