"""The benchmark's own phone and carrier, and their tools."""

from copy import deepcopy
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from uuid import UUID

from pgraph.core.tools.declaration import Declaration
from pgraph.core.tools.tool import ToolSpec, schema_spec
from pgraph.envs.bundled.tau2_telecom.checkout import package


def simulator(checkout: Path, solo_mode: bool = False) -> Any:
    """A fresh one, which shares nothing with another and gives the same results for the same calls."""
    telecom = package(checkout).domains.telecom
    # A new bill gets a random id, on which the evaluator fails when it replays the calls.
    telecom.tools.uuid = SimpleNamespace(uuid4=lambda: UUID(int=0))
    fresh = telecom.environment.get_environment(policy_type="manual")
    fresh.solo_mode = solo_mode  # its setter builds every tool's schema anew
    # `break_vpn` changes these details, which belong to the class.
    fresh.user_tools.default_vpn_details = deepcopy(fresh.user_tools.default_vpn_details)
    return fresh


def policy(checkout: Path) -> str:
    """The main policy for an agent with no user, and the technical manual."""
    return str(
        package(checkout).domains.telecom.environment.get_environment(solo_mode=True, policy_type="manual").policy
    )


@cache
def declared_tools(checkout: Path) -> list[tuple[ToolSpec, Declaration]]:
    """The carrier's and the phone's. The one tool that is marked neither way, the transfer, is a write."""
    fresh = simulator(checkout)
    return [
        (
            schema_spec(**tool.openai_schema["function"]),
            Declaration("read" if kit.tool_type(name) == "read" else "write"),
        )
        for kit in (fresh.tools, fresh.user_tools)
        for name, tool in kit.get_tools().items()
    ]
