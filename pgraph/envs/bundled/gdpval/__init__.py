"""GDPval: make a professional's deliverables from reference files, for a judge to score by a rubric."""

from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, field_validator
from pydantic_core import from_json

from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.envs import sandbox
from pgraph.envs.bundled.gdpval.office import Office
from pgraph.envs.downloads import fetch
from pgraph.envs.loader import Wanted
from pgraph.envs.sources import Source, locate, not_downloaded, not_installed, rows
from pgraph.errors import InputError

REPOSITORY = "https://huggingface.co/datasets/openai/gdpval/resolve/11e7900cdcac61bc4daf59e65feb238acda98fbf"
SOURCE = Source(
    f"{REPOSITORY}/data/train-00000-of-00001.parquet",
    "gdpval/data/train-00000-of-00001.parquet",
    "f8422fab9b21d90c0ee5f0659842ab666d418cb8940842918f9f4b0df7ae0202",
)
_PACKAGES = {
    "openpyxl": "openpyxl",
    "docx": "python-docx",
    "pptx": "python-pptx",
    "pypdf": "pypdf",
    "reportlab": "reportlab",
}
DESCRIPTION = (
    "You do a professional's assignment in a workspace. Its reference files are in references/. Save each file that "
    "is asked for in deliverables/, then finish: only those files are assessed. Nobody can answer questions. "
    f"Python has {', '.join(_PACKAGES.values())}."
)
_SPLIT = (88, 88, 44)


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise ValueError(f"{name!r} is not a path inside the data set's folder")
    return name


class Criterion(BaseModel):
    score: FiniteFloat
    criterion: str


class GDPval(BaseModel):
    task_id: str = Field(min_length=1)
    prompt: str = Field(min_length=1)
    reference_files: list[Annotated[str, AfterValidator(_inside)]] | None = None
    rubric_json: list[Criterion]

    @field_validator("rubric_json", mode="before")
    @classmethod
    def _from_text(cls, rubric: Any) -> Any:
        return from_json(rubric) if isinstance(rubric, str) else rubric

    @field_validator("rubric_json")
    @classmethod
    def _can_be_earned(cls, rubric: list[Criterion]) -> list[Criterion]:
        if not any(item.score > 0 for item in rubric):
            raise ValueError("no criterion has a score above 0")
        return rubric

    def task(self) -> Task:
        data = {"references": self.reference_files or [], "rubric": [item.model_dump() for item in self.rubric_json]}
        return Task(id=self.task_id, input=self.prompt, data=data)


def _download(name: str) -> Path:
    return fetch(f"{REPOSITORY}/{quote(name)}", f"gdpval/{name}")


def _local(records: Path, name: str) -> Path:
    """Beside the records or, as in the hub's layout, beside the `data` folder that holds them."""
    folder = records.absolute().parent
    for root in (folder, folder.parent) if folder.name == "data" else (folder,):
        if (root / name).is_file():
            return root / name
    raise InputError(f"{records}: the reference file {name!r} is not in {root}.")


def _unable() -> str | None:
    return sandbox.missing(Office.name) or not_installed(**_PACKAGES)


def missing() -> str | None:
    return _unable() or not_downloaded(Office.name, SOURCE)


def set_up() -> None:
    for row in rows(SOURCE.fetch(), GDPval):
        for name in row.reference_files or ():
            _download(name)


def environment(wanted: Wanted) -> Environment:
    if problem := _unable():
        raise InputError(problem)
    path = locate(wanted.data, SOURCE, "train", "gdpval", "tasks")
    tasks = [row.task() for row in rows(path, GDPval)]
    if wanted.data:  # an absent file is refused before any call is paid for
        found = {name: _local(path, name) for task in tasks for name in task.data["references"]}
    return Environment(
        name=Office.name,
        description=DESCRIPTION,
        tasks=tasks,
        world=partial(Office, find=found.__getitem__ if wanted.data else _download),
        roles=["judge"],
        simulated=True,
        max_steps=30,
        split=_SPLIT if len(tasks) >= sum(_SPLIT) else None,
    )
