"""An environment is tasks, tools and a score."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from pgraph.core.attachment import ADVISED, OUR_SOLVER, Attachment
from pgraph.core.columns import ColumnNames, columns_of
from pgraph.core.episode import Episode
from pgraph.core.loops import finished
from pgraph.core.model import Ask, Role, no_model
from pgraph.core.task import Task
from pgraph.core.tools.foreign import described
from pgraph.core.tools.tool import Functions, with_finish
from pgraph.core.workflow import Workflow
from pgraph.core.world import World
from pgraph.errors import InputError

TaskSource = str | Path | Iterable[Task | Mapping[str, Any]]


def id_and_answer(task: Task) -> list[str]:
    answers = task.answer if isinstance(task.answer, list) else [task.answer]
    return [task.id, *(str(answer) for answer in answers if answer is not None)]


@dataclass(frozen=True, kw_only=True)
class Environment:
    tasks: TaskSource | Mapping[str, TaskSource]
    """A file or records to split, or one of those for each of `train`, `validation` and `test`."""
    columns: ColumnNames | None = None
    """Which of their columns are the `input`, `facts`, `answer`, `id` and `split`, if not those of the usual names."""
    tools: Sequence[Any] | Callable[[Task], Sequence[Any] | Awaitable[Sequence[Any]]] = ()
    """Functions, or a function that builds fresh ones for an episode of the given task.

    With `agent` they are only described, so a framework's tool objects and OpenAI or Anthropic declarations do too.
    """
    score: Callable[[Task, Episode], Any] | None = None
    """Returns a number from 0 to 1, that and written feedback, or a `Score`. It may be async."""
    world: Callable[[Task, Ask], World | Awaitable[World]] | None = None
    """In place of `tools` and `score`, where the two share state or need a model."""
    agent: Callable[[Task, Any], Any] | Sequence[str] | None = None
    """In place of pgraph's solver. A function runs your agent on a task with a `Guide`, and returns its score, after
    its messages unless it used the guide's address. It may be async. A program, as a list of words, needs `score`."""
    attachment: Attachment = OUR_SOLVER
    """Set by pgraph."""
    roles: Sequence[Role] = ()
    """The models that the world asks: `judge`, `user` or both."""
    workflows: Sequence[Workflow] = ()
    """For the router of the planned mode. Their tools stand for the environment's of the same names."""
    thread_safe: bool = True
    """If not, tools and the scorer run one at a time, in the thread that began the run."""
    description: str = ""
    """What the agent is for, in a few sentences."""
    name: str = "task"
    simulated: bool = False
    """Nothing real changes, and the same calls give the same results. Refiners may then explore."""
    allow_writes: Collection[str] = ()
    """Tools with real effects that may be called thousands of times all the same."""
    distinctive: Callable[[Task], Iterable[str]] = id_and_answer
    """Strings of a training task that must not be copied into a graph."""
    kind: Callable[[Task], object] | None = None
    """Names a task's `kind`, for tasks that come without one."""
    overall: Callable[[Mapping[str, float]], Mapping[str, float]] | None = None
    """From the means of the measures, further figures that only a set of episodes has."""
    max_steps: int = 20
    split: tuple[int, int, int] | None = None
    """How many tasks a run uses, unless its settings say otherwise. The same goes for the next two."""
    batch: int = 20
    rounds: int = 5

    def __post_init__(self) -> None:
        is_program = self.agent is not None and not callable(self.agent)
        if is_program and (isinstance(self.agent, str) or not self.agent or not self.score):
            raise InputError('An agent that is a program is a list, such as ["python", "agent.py"], and needs `score`.')
        if [self.score, self.world, None if is_program else self.agent].count(None) != 2:
            raise InputError("An Environment needs `tools` and `score`, or `tools` and `agent`, or else a `world`.")
        if bool(self.agent) == self.attachment.runs_tools:
            object.__setattr__(self, "attachment", ADVISED if self.agent else OUR_SOLVER)
        if self.agent and self.tools == ():
            raise InputError("Give the `tools` that your agent has, since a graph may name no others, or [].")
        columns_of(self.columns)

    def with_columns(self, columns: ColumnNames | None) -> Self:
        return replace(self, columns=columns_of(self.columns, columns)) if columns else self

    @property
    def tools_vary(self) -> bool:
        """Whether they are built from each task."""
        return bool(self.world) or callable(self.tools)

    def open(self, task: Task, ask: Ask = no_model) -> World:
        """`build`, for a caller that cannot await."""
        return finished(self.build(task, ask))

    def build(self, task: Task, ask: Ask) -> World | Awaitable[World]:
        task = task.model_copy(deep=True)  # tools that change their task must not change the next episode's
        return self.world(task, ask) if self.world else _PlainWorld(task, ask, self)


class _PlainWorld(World):
    def __init__(self, task: Task, ask: Ask, env: Environment) -> None:
        super().__init__(task, ask)
        self._env = env

    def tools(self) -> Functions | Awaitable[Functions]:
        tools = self._env.tools(self.task) if callable(self._env.tools) else self._env.tools
        return self._once_built(tools) if isinstance(tools, Awaitable) else self._completed(tools)

    async def _once_built(self, tools: Awaitable[Sequence[Any]]) -> Functions:
        return self._completed(await tools)

    def _completed(self, tools: Sequence[Any]) -> Functions:
        return with_finish(list(map(described, tools)) if self._env.agent else tools)

    def score(self, episode: Episode) -> Any:
        return self._env.score and self._env.score(self.task, episode)
