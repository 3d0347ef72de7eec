"""The cases that `test` and `diff` run a graph on: from a file, or an environment's validation split."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pgraph.agents.chooser import Chooser
from pgraph.agents.strict import StrictPolicy
from pgraph.commands.test.stand_ins import case_environment, case_tasks, is_called, tools_of, without_signatures
from pgraph.commands.test.suite import Case, Suite
from pgraph.commands.test.trials import Trial
from pgraph.core.environment import Environment
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.tools.tool import FINISH, Tool, toolbox, with_finish
from pgraph.documents.schema import explain
from pgraph.envs.loader import Wanted, expert_graph, load_environment
from pgraph.envs.splits import split_tasks
from pgraph.envs.tool_files import ToolSource, load_tools
from pgraph.envs.toolboxes import all_tools
from pgraph.errors import InputError, suggestion
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.resume.folder import open_run, open_runner, require_safe_to_repeat
from pgraph.runtime.tools.doubts import Waiting
from pgraph.training.prepare import make_settings, starting_graph

GraphSource = str | Path | Graph


class CaseRunner:
    def __init__(
        self,
        tools: ToolSource | None = None,
        env: str | Environment | None = None,
        allow_writes: Collection[str] = (),
        **options: Any,
    ) -> None:
        if tools is not None and env is not None:
            raise InputError("Give --tools or --env, not both.")
        if "out" in options:
            raise InputError("Cases are run without a run folder. Leave out `out`.")
        self.settings = settings = make_settings(options)
        self._allow_writes = allow_writes
        self._tools: dict[str, Tool] | None = None
        if tools is not None:
            self._tools = toolbox(with_finish([*load_tools(tools).values()]))
        wanted = Wanted(settings.data, settings.split, settings.data_seed, simulated=settings.simulated)
        self.env = load_environment(env, wanted).with_columns(settings.columns) if env else None
        self._tasks: list[Task] = []
        if self.env:
            splits = split_tasks(self.env, settings.split, settings.data_seed)
            self._tools, self._tasks = all_tools(self.env, splits), splits.validation
            require_safe_to_repeat(self.env, self._tools)
        for name in allow_writes:
            if name not in (self._tools or ()):
                raise InputError(f"--allow-writes: there is no tool {name!r}.{suggestion(name, self._tools or ())}")

    def graph(self, source: GraphSource) -> Graph:
        if source == "expert" and self.env:
            source = expert_graph(self.env.name) or source
        specs = None if self._tools is None else {name: tool.spec for name, tool in self._tools.items()}
        return starting_graph(Path(source) if isinstance(source, str) else source, specs)

    def cases(self, suite: Suite) -> list[Case]:
        """An environment's task may say what it expects, in its hidden data under `sop_case`."""
        if self.env and suite.cases:
            raise InputError("With --env, the cases are the environment's. Leave `cases` out of the cases file.")
        if self.env:
            return list(map(_case_of, self._tasks))
        return [case.model_copy(update={"id": case.id or f"case {n}"}) for n, case in enumerate(suite.cases, 1)]

    def can_run(self, case: Case) -> bool:
        return self.settings.has_model or not case.needs_model

    def stand_ins(self, graph: Graph) -> list[str]:
        """The graph's tools that are never really called."""
        tools = self._tools or {}
        names = [] if self.env else [name for name in tools_of(graph) if name != FINISH]
        return [name for name in names if name not in tools or not is_called(tools[name], self._allow_writes)]

    async def run(self, graph: Graph, cases: Sequence[Case], progress: Progress) -> list[Trial]:
        if not cases:
            return []
        env = self.env or case_environment(graph, cases, self._tools or {}, self._allow_writes)
        tasks = self._tasks_for(cases) if self.env else case_tasks(cases)
        if env.roles and not self.settings.has_model:
            raise InputError(f"{env.name} needs a model as its {' and '.join(env.roles)}. Give --model.")
        settings = self.settings
        models = build_models(settings, ["solver", *env.roles] if self.settings.has_model else [], progress)
        chooser = Chooser.of(models["solver"]) if models else None
        policy = StrictPolicy(without_signatures(graph) if self._tools is None else graph, chooser)
        with open_run(settings, {}, models, progress) as run, open_runner(run, env, settings, progress) as runner:
            try:
                episodes = await runner.batch(policy, tasks, Purpose("cases"))
            except Waiting as waiting:
                cause = str(waiting).splitlines()[0]
                raise InputError(f"{cause} nobody can give it here. Let a stand-in take its place.") from None
        return [Trial.of(case, graph, each) for case, each in zip(cases, episodes, strict=True)]

    def _tasks_for(self, cases: Sequence[Case]) -> list[Task]:
        by_id = {task.id: task for task in self._tasks}
        return [by_id[case.id] for case in cases]


def _case_of(task: Task) -> Case:
    try:
        return Case.model_validate(task.data.get("sop_case", {})).model_copy(update={"id": task.id})
    except ValidationError as error:
        raise InputError(f"The `sop_case` of task {task.id!r}: {explain(error)}") from None
