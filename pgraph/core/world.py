"""The state of one episode, for environments that need more than tools and a score."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Collection, Mapping
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.loops import finished
from pgraph.core.model import Ask
from pgraph.core.task import Task
from pgraph.core.tools.tool import Functions, Tool, toolbox


class World(ABC):
    """Building one must be cheap, since pgraph builds some only to list their tools. Work belongs in `start`.

    Each method may be plain or async.
    """

    over: bool = False
    """Set by a tool to end the episode, as when a game is won or a customer leaves."""
    offered: Collection[str] | None = None
    """The names of the tools that the agent is shown at present, if not all. `start` and tools may change it."""

    def __init__(self, task: Task, ask: Ask) -> None:
        self.task = task
        self.ask = ask
        """Reaches the `judge` and `user` models."""

    @abstractmethod
    def tools(self) -> Functions | Awaitable[Functions]:
        """Include `finish` if the agent may end the task. In a conversation, include `respond(message)` instead."""

    async def start(self) -> str:
        """Get ready, and give the text that the agent begins with."""
        return self.task.input

    @abstractmethod
    def score(self, episode: Episode) -> Any:
        """A number from 0 to 1, that and written feedback, or a `Score`. It may be async."""

    def close(self) -> Any:  # noqa: B027 - most worlds hold nothing
        """Free what `start` took. Called however the episode ended."""

    def toolbox(self) -> Mapping[str, Tool]:
        """For listing the tools, outside an episode."""
        return toolbox(finished(self.tools()))


class BareWorld(World):
    """Tools and nothing more: the world of a procedure that is run for its effects."""

    def __init__(self, task: Task, ask: Ask, tools: Functions) -> None:
        super().__init__(task, ask)
        self._tools = tools

    def tools(self) -> Functions:
        return self._tools

    def score(self, episode: Episode) -> float:
        return float(episode.status == "done")
