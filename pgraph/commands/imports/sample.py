"""A few training tasks, on which tools' results are seen and drafts are tried. Nothing is written or scored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Agent, Episode, Situation, Step
from pgraph.core.loops import awaited
from pgraph.core.model import no_model
from pgraph.core.task import Splits, Task
from pgraph.core.tools.declaration import Declaration
from pgraph.core.tools.tool import FINISH, Tool
from pgraph.core.world import World
from pgraph.envs.loader import Wanted, load_environment
from pgraph.envs.splits import split_tasks
from pgraph.envs.toolboxes import all_tools
from pgraph.errors import InputError
from pgraph.runtime.episode_loop import run_episode
from pgraph.runtime.outages import blamed
from pgraph.runtime.settings import Settings
from pgraph.runtime.tools.gateway import ToolGateway
from pgraph.runtime.tools.guards import Guards
from pgraph.runtime.tools.simulated import SimulatedCalls

_SIZE = 10


@dataclass(frozen=True)
class Sample:
    env: Environment
    tasks: Sequence[Task]
    tools: Mapping[str, Tool]
    guards: Guards

    @classmethod
    def of(cls, source: str | Environment, settings: Settings) -> "Sample":
        """The splits are those that `evolve` makes under the same settings."""
        seed = settings.data_seed
        wanted = Wanted(settings.data, settings.split, seed, simulated=settings.simulated)
        env = load_environment(source, wanted).with_columns(settings.columns)
        train = split_tasks(env, settings.split, seed).train
        if not train:
            raise InputError(f"{env.name} has no training task to show its tools. Give another --split.")
        return cls(env, train[:_SIZE], all_tools(env, Splits(train, [], [])), settings.guards)

    @property
    def can_run(self) -> bool:
        """Real tools are never called, and a simulated user would need a model."""
        return self.env.simulated and self.env.attachment.runs_tools and "user" not in self.env.roles

    async def survey(self) -> list[Episode]:
        """Each task as an agent gets it, with a call of each read tool whose arguments are known."""
        if not self.can_run:
            return [Episode.of(task) for task in self.tasks]
        reads = [name for name, tool in self.tools.items() if _only_reads(tool) and name != FINISH]
        return await self.episodes(_Surveyor(reads), len(reads) + 1)

    async def episodes(self, agent: Agent, max_steps: int) -> list[Episode]:
        """Each ends where the agent asks for a write, which is not made."""
        return [await self._episode(agent, task, max_steps) for task in self.tasks]

    async def _episode(self, agent: Agent, task: Task, max_steps: int) -> Episode:
        with blamed(f"The tools of task {task.id!r} could not be built"):
            world = _ReadOnly(self.env.open(task))
            tools = world.toolbox()
        specs = {name: tool.spec for name, tool in tools.items()}
        situation = Situation(self.env.description, specs, Episode.of(task), no_model)
        try:
            await run_episode(agent, situation, world, ToolGateway(tools, None, SimulatedCalls(self.guards)), max_steps)
        finally:
            await world.close()
        return situation.episode


def _only_reads(tool: Tool) -> bool:
    return tool.declared.effect == "read"


class _ReadOnly(World):
    """In place of each write it has a tool that checks the same arguments and ends the episode."""

    def __init__(self, world: World) -> None:
        super().__init__(world.task, world.ask)
        self._world, self._has_stopped = world, False

    @property
    def over(self) -> bool:  # type: ignore[override]
        return self._has_stopped or self._world.over

    @property
    def offered(self) -> Collection[str] | None:  # type: ignore[override]
        return self._world.offered

    def tools(self) -> list[Tool]:
        return [tool if _only_reads(tool) else self._stand_in(tool) for tool in self._world.toolbox().values()]

    async def start(self) -> str:
        return await awaited(self._world.start())

    def score(self, episode: Episode) -> float:
        return 0.0

    async def close(self) -> None:
        await awaited(self._world.close())

    def _stand_in(self, tool: Tool) -> Tool:
        def stop(**arguments: Any) -> None:
            self._has_stopped = True

        spec = replace(tool.spec, returns={}, check_result=lambda result: result)
        return Tool(spec, stop, Declaration(effect="read"))


@dataclass(frozen=True)
class _Surveyor:
    """Takes arguments from the facts of the same names, so that one tool's result can make another's call possible."""

    reads: Sequence[str]
    key: str = "survey"

    async def decide(self, situation: Situation) -> Step:
        facts, called = situation.episode.facts, {step.tool for step in situation.episode.steps}
        for name in self.reads:
            if name in called or name not in situation.tools:
                continue
            parameters = situation.tools[name].parameters
            if all(each in facts for each in parameters.get("required", ())):
                return Step(name, {each: facts[each] for each in parameters.get("properties", ()) if each in facts})
        return Step(ends="done")
