"""tau2-bench's telecom domain, with no user: find and mend the faults of a phone and its line from a ticket."""

from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from pgraph.core.environment import Environment
from pgraph.core.task import Task
from pgraph.core.tools.tool import FINISH
from pgraph.documents.files import read_bytes
from pgraph.documents.schema import explain
from pgraph.envs.bundled.tau2_telecom.checkout import SPLITS, TASKS, find_checkout, instruction, missing, set_up
from pgraph.envs.bundled.tau2_telecom.simulator import policy
from pgraph.envs.bundled.tau2_telecom.ticket import Ticket
from pgraph.envs.loader import Wanted
from pgraph.envs.splits import kinds_in_turn
from pgraph.errors import InputError

__all__ = ["environment", "missing", "set_up"]

ShapeT = TypeVar("ShapeT")
_VALIDATION_TASKS = 60


class _Record(BaseModel):
    id: str
    """Such as `[kind of ticket]fault|fault[PERSONA:name]`."""
    ticket: str
    initial_state: dict[str, Any]
    evaluation_criteria: dict[str, Any]


class _OfficialSplits(BaseModel):
    train: list[str]
    test: list[str]


def _read(path: Path, shape: type[ShapeT]) -> ShapeT:
    try:
        return TypeAdapter(shape).validate_json(read_bytes(path))
    except ValidationError as error:
        raise InputError(f"{path}: this is not tau2-bench's file: {explain(error):.300}") from None


def _tasks(checkout: Path, wanted: Wanted) -> dict[str, list[Task]]:
    """The official ids name the faults, so a task is known only by its place in the file."""
    tasks = {
        each.id: Task(
            id=f"telecom-{index}", input=each.ticket, answer=each.evaluation_criteria, data=each.initial_state
        )
        for index, each in enumerate(_read(checkout / TASKS, list[_Record]))
    }
    official = _read(checkout / SPLITS, _OfficialSplits)
    taken = {*official.train, *official.test}
    if absent := taken - tasks.keys():
        raise InputError(f"{checkout / TASKS}: it lacks {len(absent)} of the tasks that {Path(SPLITS).name} names.")
    # Nine in ten of the further tasks are about MMS, and the official ones are much more even.
    further = [name for name in tasks if name not in taken]
    further = kinds_in_turn(further, lambda name: name.partition("]")[0], f"tau2-telecom:{wanted.seed}")
    validation = further[: wanted.split[1] if wanted.split else _VALIDATION_TASKS]
    names = {"train": official.train, "validation": validation, "test": official.test}
    return {split: [tasks[name] for name in names[split]] for split in names}


def environment(wanted: Wanted) -> Environment:
    checkout = find_checkout(wanted.data)
    told = instruction(checkout).format(stop_function_name=FINISH)
    return Environment(
        name="tau2-telecom",
        description=f"<instructions>\n{told}\n</instructions>\n<policy>\n{policy(checkout)}\n</policy>",
        tasks=_tasks(checkout, wanted),
        world=partial(Ticket, checkout),
        simulated=True,
        distinctive=lambda task: [task.id],
        max_steps=100,  # the official limit of 200 messages, where a call and its result are two
    )
