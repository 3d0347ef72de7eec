"""What a mode is: a way in which an agent can use a graph. Each is one file in `modes/`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from pgraph.agents.chooser import Chooser
from pgraph.agents.detour import Detour
from pgraph.agents.planned.roles import Staff
from pgraph.core.episode import Agent
from pgraph.core.model import Role
from pgraph.core.profile import Profile
from pgraph.core.workflow import Workflow
from pgraph.graph.schema import Graph
from pgraph.runtime import modes

if TYPE_CHECKING:
    Mode = str
else:
    Mode = Literal[modes.NAMES]


@dataclass(frozen=True)
class AgentParts:
    """What a mode may build its agent from."""

    graph: Graph
    detour: Detour | None
    solver: Agent
    """ReAct, advised from the graph."""
    chooser: Chooser
    has_model: bool
    review: bool
    workflows: Sequence[Workflow]
    cached_plan: Mapping[str, Any] | None
    own_profiles: Mapping[Role, Profile] = field(default_factory=dict)
    """Of the router, planner and validator, where they have models of their own."""

    @property
    def staff(self) -> Staff:
        return Staff(self.chooser, self.own_profiles)


@dataclass(frozen=True)
class ModeSpec:
    agent: Callable[[AgentParts], Agent]
    binds: bool = False
    """Whether the graph decides the steps, so that it can run with no model."""
    advises_steps: bool = False
    """Whether an adviser speaks before each step."""
    embedded_reply_tokens: int | None = None
    """The room that an embedded solver's replies need, if more than usual."""
    wording: str = ""
    """How it runs a graph, as the refiner is told. The prompts have their own for advised, strict and planned."""


@cache
def mode_named(name: Mode) -> ModeSpec:
    spec: ModeSpec = import_module(f"{modes.__name__}.{name}").MODE
    return spec
