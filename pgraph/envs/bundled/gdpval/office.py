"""One assignment: its workspace, its tools and its score."""

import asyncio
import json
import shutil
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, NonNegativeInt, create_model

from pgraph.core.episode import Episode
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import Functions
from pgraph.envs.judge import PROMPTS, judge
from pgraph.envs.sandbox import Limits
from pgraph.envs.workshop import Workshop

_PAGE = 12_000
_JUDGED_CHARACTERS = 200_000
_MOST_DELIVERABLES = 40
_CRITERIA_AT_ONCE = 25
"""Few enough that the verdicts fit one reply."""


class Unreadable(Exception):
    """The fault lies in the agent's files, not in the machine."""


class CriterionVerdict(BaseModel):
    number: int
    evidence: str = ""
    holds: bool


def _verdicts_on(count: int) -> Any:
    def complete(verdicts: list[CriterionVerdict]) -> list[CriterionVerdict]:
        if sorted(verdict.number for verdict in verdicts) != list(range(1, count + 1)):
            raise ValueError(f"each number from 1 to {count} needs exactly one verdict")
        return verdicts

    return create_model("Verdicts", verdicts=(Annotated[list[CriterionVerdict], AfterValidator(complete)], ...))


class Office(Workshop):
    name = "gdpval"
    limits = Limits(cpu_seconds=60, disk_mb=4096)

    def __init__(self, task: Task, ask: Ask, find: Callable[[str], Path]) -> None:
        super().__init__(task, ask)
        self._find = find

    def tools(self) -> Functions:
        return [self.list_files, self.read_file, self.write_file, self.run_python, self.finish]

    async def start(self) -> str:
        text = await super().start()
        names = await asyncio.to_thread(self._furnish)
        return "\n".join([text, "", "Reference files:", *names]) if names else text

    def _furnish(self) -> list[str]:
        folder = self.workspace.folder
        for part in ("references", "deliverables"):
            (folder / part).mkdir()
        names: list[str] = []
        for number, reference in enumerate(self.task.data["references"], 1):
            name = PurePosixPath(reference).name
            names.append(f"references/{number}-{name}" if f"references/{name}" in names else f"references/{name}")
            shutil.copyfile(self._find(reference), folder / names[-1])
        return names

    def list_files(self) -> list[str]:
        """Get the paths of the workspace's files."""
        return self._listing(".", 200)

    def read_file(self, path: str, start: NonNegativeInt = 0) -> str:
        """Get a page of a text, Word, Excel, PowerPoint or PDF file's text, from the character `start`."""
        text: str = self._inside("page", path, start, _PAGE)
        return text

    def write_file(self, path: str, text: str) -> None:
        """Save a plain text file. Make other formats with run_python."""
        self._inside("write", path, text)

    def finish(self) -> None:
        """Hand in the files in deliverables/."""

    def _listing(self, folder: str, most: int) -> list[str]:
        paths: list[str] = self._inside("listing", folder, most)
        return paths

    def _inside(self, function: str, *arguments: Any) -> Any:
        """Call a function of file_tools.py in the sandbox."""
        script = files(__package__).joinpath("file_tools.py").read_text("utf-8")
        output, failure = self.workspace.run(f"{script}\nanswer({function}, *{arguments!r})", 20 * _JUDGED_CHARACTERS)
        last_line = output.rstrip("\n").rpartition("\n")[2]
        if failure:
            raise Unreadable(last_line or failure)
        return json.loads(last_line)

    def _deliverables(self) -> dict[str, str]:
        paths = self._listing("deliverables", _MOST_DELIVERABLES)
        texts = {}
        for path in paths:
            try:
                texts[path] = self._inside("page", path, 0, _JUDGED_CHARACTERS // len(paths))
            except Unreadable as error:
                texts[path] = f"[This file cannot be opened: {error}]"
        return texts

    async def score(self, episode: Episode) -> Score:
        """The points of the criteria that hold, faults counting against, over the points that can be earned."""
        try:
            deliverables = await asyncio.to_thread(self._deliverables)
        except Unreadable as error:
            return Score(0.0, f"The workspace was left unreadable: {error}")
        if not deliverables:
            return Score(0.0, "Nothing was saved in deliverables/.")
        rubric, earned, lost = self.task.data["rubric"], 0.0, []
        for first in range(0, len(rubric), _CRITERIA_AT_ONCE):
            criteria = rubric[first : first + _CRITERIA_AT_ONCE]
            prompt = PROMPTS.render("gdpval_judge", task=self.task.input, files=deliverables, criteria=criteria)
            judged = await judge(self, prompt, _verdicts_on(len(criteria)))
            for verdict in judged.verdicts:
                item = criteria[verdict.number - 1]
                earned += item["score"] if verdict.holds else 0
                if verdict.holds != (item["score"] > 0):
                    lost.append(f"{'Fault' if verdict.holds else 'Not met'}: {item['criterion']}")
        possible = sum(max(0, item["score"]) for item in rubric)
        feedback = f"{earned:g} of {possible:g} points, for {', '.join(deliverables)}."
        return Score(min(1.0, max(0.0, earned / possible)), "\n".join([feedback, *lost]))
