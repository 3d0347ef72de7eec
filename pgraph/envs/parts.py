"""Finding a user's own refiner, gate, adviser or method."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pgraph.core.plugins import blamed
from pgraph.envs.loader import import_file
from pgraph.errors import InputError, suggestion


def load_part(given: Any, base: type) -> Any:
    """An instance of `base`, from one, from its class, or from `file.py:Name`."""
    part, kind = given, base.__name__.lower()
    if isinstance(given, str):
        file, colon, name = given.rpartition(":")
        if not colon:
            raise InputError(f"{given}: add :Name to say which class is the {kind}.")
        members = vars(import_file(Path(file)))
        if name not in members:
            raise InputError(f"{file}: there is no {name!r}.{suggestion(name, members)}")
        part = members[name]
    if isinstance(part, type) and issubclass(part, base):
        _require_methods(part, base)
        with blamed(f"The {kind} {part.__name__!r}"):
            part = part()
    if not isinstance(part, base):
        raise InputError(f"{given} is no {kind}: subclass pgraph.{base.__name__}.")
    return part


def _require_methods(part: type, base: type) -> None:
    if missing := sorted(getattr(part, "__abstractmethods__", ())):
        alike = get_close_matches(missing[0], vars(part).keys() - vars(base).keys(), n=1)
        hint = f" Is {alike[0]!r} meant to be it?" if alike else ""
        raise InputError(f"The {base.__name__.lower()} {part.__name__!r} needs a method named {missing[0]!r}.{hint}")
