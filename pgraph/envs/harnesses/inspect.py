"""An Inspect task. Inspect runs each sample with its own solver and scorers, and its model is the episode's proxy."""

import asyncio
from collections.abc import Callable
from copy import copy
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import inspect_ai
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalLog, EvalSample
from inspect_ai.model import Model, get_model
from inspect_ai.scorer import Scorer, scorer, value_to_float
from inspect_ai.util import registry_create

from pgraph.core.attachment import PROXIED
from pgraph.core.environment import Environment
from pgraph.core.loops import run_blocking
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import finish
from pgraph.envs.harnesses.rewards import Rewards
from pgraph.envs.harnesses.tool_listener import offered_tools
from pgraph.errors import InputError

_MOST_MESSAGES = 200
"""For a task that sets no limit."""
_SECONDS_TO_GATHER = 0.05


def named(name: str) -> Callable[[], Any]:
    return partial(registry_create, "task", name)


def environment(made: inspect_ai.Task, make: Callable[[], Any] | None, rewards: Rewards | None) -> Environment:
    if not made.scorer or not (samples := list(made.dataset)):
        raise InputError("The Inspect task needs a dataset and a scorer.")
    tasks = [_task(sample, number) for number, sample in enumerate(samples, 1)]
    agent = InspectAgent(made, {task.id: sample for task, sample in zip(tasks, samples, strict=True)}, rewards)
    tools = run_blocking(offered_tools(partial(_first_error, made, samples[0]))) or [finish]
    return Environment(tasks=tasks, tools=tools, agent=agent.run, attachment=PROXIED, roles=["judge"])


def _task(sample: Sample, number: int) -> Task:
    text = sample.input if isinstance(sample.input, str) else "\n\n".join(each.text for each in sample.input)
    data = sample.model_dump(mode="json", exclude={"id", "target"}, exclude_none=True, fallback=str)
    name = str(number if sample.id is None else sample.id)
    return Task(id=name, input=text or "(no text)", answer=sample.target or None, data=data)


class InspectAgent:
    """Inspect allows one evaluation at a time in a process, so the episodes that wait together are run as one."""

    def __init__(self, task: inspect_ai.Task, samples: dict[str, Sample], rewards: Rewards | None) -> None:
        self._task, self._samples, self._rewards = task, samples, rewards or Rewards()
        self._waiting: list[inspect_ai.Task] = []
        self._logs: dict[int, EvalLog] = {}
        self._turn = asyncio.Lock()

    async def run(self, task: Task, guide: Any) -> Score:
        model = _model_at(guide.base_url, guide.api_key)
        single = _with_one_sample(self._task, self._samples[task.id], model)
        single.scorer = [_handing_over(guide.begin_scoring), *(self._task.scorer or ())]
        self._waiting.append(single)
        async with model, self._turn:
            if id(single) not in self._logs:
                await asyncio.sleep(_SECONDS_TO_GATHER)
                wave, self._waiting = list(dict.fromkeys([single, *self._waiting])), []
                self._logs |= dict(zip(map(id, wave), await _evaluated(wave), strict=True))
        return self._score(_sample_of(self._logs.pop(id(single))))

    def _score(self, sample: EvalSample) -> Score:
        """The task's first scorer decides, and any others are measures."""
        scores = {name: each for name, each in (sample.scores or {}).items() if "handing_over" not in name}
        if not scores or isinstance((first := next(iter(scores.values()))).value, dict | list):
            raise InputError(f"The task's first scorer gave no single value for the sample {sample.id!r}.")
        number = value_to_float()
        measures = {
            name: number(each.value) for name, each in scores.items() if isinstance(each.value, str | float | int)
        }
        return Score(
            self._rewards.score(number(first.value)), first.explanation or "", measures if len(scores) > 1 else {}
        )


@scorer(metrics=[])  # type: ignore[untyped-decorator]
def _handing_over(begin_scoring: Callable[[], None]) -> Scorer:
    """A scorer that names no model uses the solver's, and must not get its advice."""

    async def score(state: Any, target: Any) -> None:
        begin_scoring()

    return score


def _with_one_sample(task: inspect_ai.Task, sample: Sample, model: Model) -> inspect_ai.Task:
    single = inspect_ai.task_with(copy(task), name=task.name)
    # For each registered task that it runs, Inspect searches the files of all installed packages, to log a version.
    vars(single).pop("__registry_info__", None)
    single.dataset = MemoryDataset([sample.model_copy(deep=True)], task.dataset.name, task.dataset.location)
    single.model, single.epochs, single.epochs_reducer = model, 1, None
    single.message_limit = task.message_limit or _MOST_MESSAGES
    return single


async def _evaluated(tasks: list[inspect_ai.Task], score: bool = True) -> list[EvalLog]:
    """In the order of the tasks."""
    from inspect_ai.util._display import init_display_type

    init_display_type("none")
    for number, task in enumerate(tasks):
        task.metadata = {**(task.metadata or {}), "pgraph": number}
    with TemporaryDirectory() as folder:
        logs = await inspect_ai.eval_async(
            tasks, model=None, log_dir=folder, max_tasks=len(tasks), score=score, log_realtime=False, ctl_server=False
        )
        for log in logs:
            log.samples = list(log.samples or ())  # they may be read lazily, from the folder
    return sorted(logs, key=lambda log: (log.eval.metadata or {})["pgraph"])


def _sample_of(log: EvalLog) -> EvalSample:
    if error := (log.samples and log.samples[0].error) or log.error:
        raise RuntimeError(error.message)
    if not log.samples:
        raise RuntimeError(f"Inspect ended with the status {log.status!r}, and no sample")
    return log.samples[0]


async def _first_error(task: inspect_ai.Task, sample: Sample, base_url: str, api_key: str) -> str:
    async with _model_at(base_url, api_key) as model:
        (log,) = await _evaluated([_with_one_sample(task, sample, model)], score=False)
    return log.error.message if log.error else ""


def _model_at(base_url: str, api_key: str) -> Model:
    return get_model("openai-api/pgraph/agent", base_url=base_url, api_key=api_key, memoize=False)
