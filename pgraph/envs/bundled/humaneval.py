"""HumanEval: complete a Python function from its docstring."""

import re

from pydantic import BaseModel

from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.envs import sandbox
from pgraph.envs.coding import Problem, coding_environment
from pgraph.envs.loader import Wanted
from pgraph.envs.sources import Source, locate, not_downloaded, rows

SOURCE = Source(
    "https://raw.githubusercontent.com/openai/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d"
    "/data/HumanEval.jsonl.gz",
    "humaneval/HumanEval.jsonl.gz",
    "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
)


class HumanEval(BaseModel):
    task_id: str
    prompt: str
    entry_point: str
    test: str

    def task(self) -> Task:
        text = f"Complete this function.\n\n```python\n{self.prompt.strip()}\n```"
        return Task(id=self.task_id, input=text, data=self.model_dump(exclude={"task_id"}))


class FunctionProblem(Problem):
    name = "humaneval"
    test_limits = sandbox.Limits(cpu_seconds=3)

    def program(self, solution: str) -> list[str]:
        """A solution may be the whole function or, as in the official harness, only its indented body."""
        data = self.task.data
        is_body = re.match(r"\s*(  |\t)\S", solution)
        definition = [data["prompt"] + solution] if is_body else [data["prompt"], solution.lstrip()]
        return [*definition, data["test"], f"check({data['entry_point']})"]


def missing() -> str | None:
    return sandbox.missing(FunctionProblem.name) or not_downloaded(FunctionProblem.name, SOURCE)


def set_up() -> None:
    SOURCE.fetch()


def environment(wanted: Wanted) -> Environment:
    sandbox.require(FunctionProblem.name)
    path = locate(wanted.data, SOURCE, "humaneval")
    return coding_environment(FunctionProblem, [row.task() for row in rows(path, HumanEval)])
