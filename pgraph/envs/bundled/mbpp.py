"""MBPP: write a short Python function from a sentence and one example."""

from pydantic import AliasChoices, BaseModel, Field

from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.envs import sandbox
from pgraph.envs.coding import Problem, coding_environment
from pgraph.envs.loader import Wanted
from pgraph.envs.sources import Source, locate, not_downloaded, rows

SOURCE = Source(
    "https://raw.githubusercontent.com/google-research/google-research/f82046ba5aabbbb427dbfd38a254d26bff08b533"
    "/mbpp/mbpp.jsonl",
    "mbpp/mbpp.jsonl",
    "ccf64ceae9c5403bf50a044cb6d505bfd2a2963ee58338ba268fd65beab92a9f",
)
_IDS = {"test": range(11, 511), "validation": range(511, 601), "train": range(601, 975)}


class MBPP(BaseModel):
    """The full set has `text` and `test_setup_code`; the sanitized one has `prompt` and `test_imports`."""

    task_id: int
    text: str = Field(min_length=1, validation_alias=AliasChoices("text", "prompt"))
    test_list: list[str] = Field(min_length=1)
    test_setup_code: str = ""
    test_imports: list[str] = []

    def task(self) -> Task:
        setup = [*self.test_imports, *self.test_setup_code.splitlines()]
        # The text does not name the function, so the first test is shown.
        example = "\n".join([*setup, self.test_list[0]])
        return Task(
            id=f"MBPP/{self.task_id}",
            input=f"{self.text}\n\nIt must pass this test, among others:\n\n```python\n{example}\n```",
            data={"tests": ["\n".join(setup), *self.test_list]},
        )


class Exercise(Problem):
    name = "mbpp"
    test_limits = sandbox.Limits(cpu_seconds=20)

    def program(self, solution: str) -> list[str]:
        return [solution.lstrip(), *self.task.data["tests"]]


def missing() -> str | None:
    return sandbox.missing(Exercise.name) or not_downloaded(Exercise.name, SOURCE)


def set_up() -> None:
    SOURCE.fetch()


def environment(wanted: Wanted) -> Environment:
    sandbox.require(Exercise.name)
    problems = list(rows(locate(wanted.data, SOURCE, "mbpp.jsonl"), MBPP))
    # A few training problems repeat a test problem word for word.
    tested = {row.text.casefold() for row in problems if row.task_id in _IDS["test"]}
    kept = [row for row in problems if row.task_id in _IDS["test"] or row.text.casefold() not in tested]
    splits = {name: [row.task() for row in kept if row.task_id in ids] for name, ids in _IDS.items()}
    return coding_environment(Exercise, splits)
