"""The base of what users write, and its faults as plain sentences."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from pgraph.documents.files import well_formed
from pgraph.errors import suggestion

Place = Sequence[str | int]
"""A path of keys and indices into a document."""
SchemaT = TypeVar("SchemaT", bound=BaseModel)


class Schema(BaseModel):
    """Base of what users write: keys and choices in any letter case, null means unset, unknown keys are refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = _choices(cls)
        tidied: dict[str, Any] = {}
        for key, value in data.items():
            name = key if key in known else field_name(key)
            if name not in known:
                key = well_formed(str(key))
                message = f"unknown key.{suggestion(name, known)}"
                raise PydanticCustomError("bad_key", "{message}", {"message": message, "key": key})
            if name in tidied:
                raise PydanticCustomError("bad_key", "this key is given twice", {"key": key})
            is_choice = known[name] and isinstance(value, str)
            tidied[name] = known[name].get(field_name(value), value) if is_choice else value
        return {name: value for name, value in tidied.items() if value is not None}


@cache
def _choices(schema: type[BaseModel]) -> dict[str, dict[str, Any]]:
    """For each field, the words that it is limited to, if any."""

    def words(kind: Any) -> list[Any]:
        literals = [each for each in (kind, *get_args(kind)) if get_origin(each) is Literal]
        return [word for each in literals for word in get_args(each)]

    fields = {about.alias or name: about.annotation for name, about in schema.model_fields.items()}
    return {name: {field_name(word): word for word in words(kind)} for name, kind in fields.items()}


def field_name(key: object) -> str:
    return _snake_case(str(key))


@lru_cache(maxsize=4096)
def _snake_case(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def problems(error: ValidationError) -> list[tuple[Place, str]]:
    """Each of pydantic's complaints as its place and a plain sentence."""
    found: list[tuple[Place, str]] = []
    for detail in error.errors():
        place = (*detail["loc"], detail["ctx"]["key"]) if detail["type"] == "bad_key" else detail["loc"]
        cause = detail["msg"].removeprefix("Value error, ")
        found.append((place, f"{'.'.join(map(str, place))}: {cause}" if place else cause))
    return found


def explain(error: ValidationError) -> str:
    return "; ".join(message for _, message in problems(error)[:5])


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge at every level. A model given by name alone counts as `{name: ...}`."""
    result = dict(base)
    for key, value in overrides.items():
        if isinstance(value, Mapping) and isinstance(old := result.get(key), Mapping | str):
            value = merged({"name": old} if isinstance(old, str) else old, value)
        if value is not None:
            result[key] = value
    return result
