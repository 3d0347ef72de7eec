"""How a solver is joined to pgraph, which decides what a graph and a run can do with it."""

from typing import NamedTuple


class Attachment(NamedTuple):
    name: str
    runs_tools: bool = False
    """pgraph makes the tool calls, so it can guard them, and any agent can take the solver's place."""
    asks_model: bool = False
    """pgraph makes the model calls, so it can replay and count them, and make an automatic step in their place."""
    refuses: bool = False
    """Preconditions bind."""


OUR_SOLVER = Attachment("solver", runs_tools=True, asks_model=True, refuses=True)
PROXIED = Attachment("proxy", asks_model=True, refuses=True)
CHECKED = Attachment("check", refuses=True)
ADVISED = Attachment("advice")
"""All that can be assumed of the user's own agent until it has been seen to run."""

ATTACHMENTS = {each.name: each for each in (OUR_SOLVER, PROXIED, CHECKED, ADVISED)}
