"""A tool such as `step(command)`, whose calls differ as much as other agents' tools do."""

import re
from collections.abc import Mapping
from typing import Any

_PARAMETERS = ("command", "cmd", "action", "move")
_WORD = re.compile(r"[A-Za-z0-9]{1,20}\b")


def command_in(arguments: Mapping[str, Any]) -> str | None:
    """The text of a call that has one argument, if that is a command."""
    if len(arguments) != 1:
        return None
    ((name, value),) = arguments.items()
    return value if name in _PARAMETERS and isinstance(value, str) else None


def verb_of(command: str) -> str:
    """Its first word. Some games want a command in brackets."""
    word = _WORD.match(command.lstrip(" \n[("))
    return word[0].lower() if word else ""


def verb_node(tool: str, verb: str) -> str:
    """The id of a node that stands for every command with this verb."""
    return f"{tool}_{verb}"
