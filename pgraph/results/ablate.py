"""What `ablate` returns, prints with `--json`, and keeps in its database."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from pgraph.core.model import Usage
from pgraph.errors import Stopped
from pgraph.graph.schema import Edge

Verdict = Literal["helps", "harms", "helps here", "harms here", "saves tokens", "no effect", "unclear", "not exercised"]


class Effect(BaseModel, frozen=True):
    """A smaller graph against the whole one, task by task."""

    diff: float
    """The change in the mean score. It is below 0 if the smaller graph is worse."""
    interval: tuple[float, float]
    """95%, of that change."""
    tokens: float
    """The change in the agent's tokens for one episode, counting replayed calls as if they were paid."""
    is_dearer: bool
    """Whether the smaller graph spends clearly more tokens."""
    changed: int
    """The episodes that differ in any way. The next three are among them."""
    rerouted: int
    """Those that made other calls, or ended with another status."""
    better: int
    worse: int

    @property
    def is_unseen(self) -> bool:
        """Whether every episode took the same steps to the same score, at about the same cost or less."""
        return not (self.rerouted or self.better or self.worse or self.is_dearer)

    def is_nothing(self, margin: float) -> bool:
        """Few tasks may well miss an effect, so the interval must also rule out a loss beyond the margin."""
        return self.is_unseen and self.interval[0] >= -margin


class EdgeWorth(Effect, frozen=True):
    """What happens without one edge."""

    number: int
    """Its place among the graph's edges, from 1."""
    edge: Edge
    verdict: Verdict
    used: int
    """The episodes of the whole graph that took it."""
    cuts_off: list[str]
    """The nodes that no path from the start reaches without it."""
    strands: list[str]
    """The nodes that are still reached without it, but from which no path leads to an end."""


class Chance(BaseModel, frozen=True):
    """What came of running some episodes a second time, with no replay."""

    episodes: int = 0
    differed: int = 0
    rescored: int = 0
    """Those that got another score."""


class Pruned(BaseModel, frozen=True):
    file: Path
    edges: list[Edge]
    """Those that were removed, with the edges of removed nodes."""
    nodes: list[str]
    """Those that were removed, since nothing reached them any more."""
    kept: dict[int, str]
    """Why an edge stayed although its verdict would let it go, by its number."""
    validation: float
    effect: Effect
    """Of all the removals together."""


class Forecast(BaseModel, frozen=True):
    calls: int
    tokens: int
    usd: float | None
    """None if some model has no known price."""
    from_episodes: bool
    """Whether it rests on the run's episodes. If not, it rests on the step limit."""


class AblateRecord(BaseModel, frozen=True):
    command: Literal["ablate"] = "ablate"
    status: Literal["estimated", "finished", "stopped", "failed"]
    message: str = ""
    env: str
    model: str
    out: Path
    graph: str
    """The digest of the whole graph."""
    n: int
    """The validation tasks."""
    margin: float
    estimate: Forecast
    validation: float | None = None
    """The whole graph's score, which each edge is measured against."""
    run_validation: float | None = None
    """The score that the run had for it."""
    edges: list[EdgeWorth] = []
    unmeasured: int = 0
    """The edges that a stop left for later."""
    chance: Chance = Chance()
    pruned: Pruned | None = None
    usage: dict[str, Usage] = {}
    """What the ablation paid for, by role. The run's own spending is not in it."""

    @property
    def exit_code(self) -> int:
        return Stopped.exit_code if self.status == "stopped" else 0
