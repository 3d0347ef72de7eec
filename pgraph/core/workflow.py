"""A kind of request, with only the tools that it needs."""

import re
from dataclasses import dataclass

from pgraph.core.tools.tool import Functions, toolbox
from pgraph.errors import InputError

HAND_OVER = "hand_over"


@dataclass(frozen=True)
class Workflow:
    name: str
    description: str
    """Which requests belong here. The router reads it."""
    tools: Functions

    def __post_init__(self) -> None:
        if self.name == HAND_OVER or not re.fullmatch(r"[\w-]{1,64}", self.name, re.ASCII):
            raise InputError(f"{self.name!r} cannot name a workflow: use ASCII letters and _, and not {HAND_OVER}.")
        toolbox(self.tools)

    @property
    def tool_names(self) -> list[str]:
        return list(toolbox(self.tools))
