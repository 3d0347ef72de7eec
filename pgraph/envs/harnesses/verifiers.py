"""A `verifiers` environment. It makes each rollout and scores it, and its model is the episode's proxy."""

import asyncio
import json
import tomllib
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import verifiers

from pgraph.core.attachment import PROXIED
from pgraph.core.chat.messages import text_of
from pgraph.core.environment import Environment
from pgraph.core.loops import run_blocking
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import RESPOND, finish
from pgraph.documents.files import read_text
from pgraph.envs.harnesses.rewards import Rewards
from pgraph.envs.harnesses.tool_listener import offered_tools

_MODEL = "agent"
_MOST_TASKS = 10_000
"""A taskset may never end."""
_SAYING = {"name": RESPOND, "parameters": {"type": "object", "properties": {"message": {"type": "string"}}}}


def named(name: str) -> Callable[[], Any]:
    """An installed environment's id, or a TOML file with an `[env]` table."""
    if hasattr(verifiers, "load_environment"):
        return partial(verifiers.load_environment, name)
    from verifiers.v1.utils.loaders import load_environment, resolve_env_config

    config = tomllib.loads(read_text(Path(name)))["env"] if name.endswith(".toml") else {"taskset": {"id": name}}
    return partial(load_environment, resolve_env_config(config))


def environment(made: Any, make: Callable[[], Any] | None, rewards: Rewards | None) -> Environment:
    agent = TasksetAgent(made, rewards) if hasattr(made, "taskset") else RolloutAgent(made, rewards)
    tools = agent.tools() or [finish]
    return Environment(tasks=agent.tasks, tools=tools, agent=agent.run, attachment=PROXIED)


class RolloutAgent:
    """For verifiers 0.1, whose environments have a dataset and a rubric."""

    def __init__(self, env: Any, rewards: Rewards | None) -> None:
        self._env, self._rewards = env, rewards or Rewards()
        env.build_dataset()
        self._rows = list(islice(env.get_eval_dataset() if env.dataset is None else env.get_dataset(), _MOST_TASKS))
        self.tasks = [_task(number, row["prompt"], row.get("answer"), row) for number, row in enumerate(self._rows)]

    def tools(self) -> list[Any]:
        return self._env.oai_tools or ([] if isinstance(self._env, verifiers.SingleTurnEnv) else [_SAYING])

    async def run(self, task: Task, guide: Any) -> Score:
        from openai import AsyncOpenAI

        async with AsyncOpenAI(base_url=guide.base_url, api_key=guide.api_key, timeout=None) as client:
            output = await self._env.run_rollout(dict(self._rows[int(task.id)]), client, _MODEL, {})
        if output.get("error"):
            raise RuntimeError(output["error"])
        return Score(self._rewards.score(output["reward"]), measures=output["metrics"])


class TasksetAgent:
    """For later versions, whose environments have a taskset and a harness."""

    def __init__(self, env: Any, rewards: Rewards | None) -> None:
        self._env, self._rewards, self._own = env, rewards or Rewards(), list(islice(env.taskset, _MOST_TASKS))
        rows = [each.data.model_dump(mode="json", exclude={"idx"}, exclude_defaults=True) for each in self._own]
        self.tasks = [_task(number, row.get("prompt"), row.get("answer"), row) for number, row in enumerate(rows)]
        self._services, self._users, self._changing = AsyncExitStack(), 0, asyncio.Lock()

    def tools(self) -> list[Any]:
        return run_blocking(offered_tools(self._first_error))

    async def run(self, task: Task, guide: Any) -> Score:
        episode = await self._episode(self._own[int(task.id)], guide.base_url, guide.api_key)
        if not episode.ok:
            raise RuntimeError(_error_of(episode) or "the episode did not end well")
        scored = [trace.reward for trace in episode.traces if trace.rewards]
        return Score(self._rewards.score(sum(scored) / len(scored) if scored else 0.0))

    async def _first_error(self, base_url: str, api_key: str) -> str:
        return _error_of(await self._episode(self._own[0], base_url, api_key))

    async def _episode(self, task: Any, base_url: str, api_key: str) -> Any:
        """The environment's servers run for as long as any episode does."""
        from verifiers.v1.clients import ModelContext
        from verifiers.v1.configs.client import EvalClientConfig

        client = EvalClientConfig(base_url=base_url, api_key_var="PGRAPH_NO_KEY", headers={"X-Api-Key": api_key})
        async with self._changing:
            if not self._users:
                await self._services.enter_async_context(self._env.serving())
            self._users += 1
        try:
            return await self._env.run_slot(self._env.slots(task)[0], ModelContext(_MODEL, client))
        finally:
            async with self._changing:
                self._users -= 1
                if not self._users:
                    await self._services.aclose()


def _error_of(episode: Any) -> str:
    errors = [episode.last_error, *(trace.last_error for trace in episode.traces)]
    return next((str(error.message) for error in errors if error), "")


def _task(number: int, prompt: Any, answer: Any, row: dict[str, Any]) -> Task:
    """The row is kept so that a change in it is noticed, and equal rows stay in one split."""
    said = (
        [each.get("content") for each in prompt if each["role"] != "system"] if isinstance(prompt, list) else [prompt]
    )
    data = json.loads(json.dumps({name: value for name, value in row.items() if name != "example_id"}, default=str))
    return Task(id=str(number), input="\n\n".join(map(text_of, said)) or "(no text)", answer=answer or None, data=data)
