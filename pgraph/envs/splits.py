"""Training, validation and test tasks, with none in two of them."""

import random
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

from pgraph.core.environment import Environment
from pgraph.core.task import Splits, Task, split_named
from pgraph.core.text import digest
from pgraph.documents.parser import collector_paused
from pgraph.envs.task_fields import PlacedTask
from pgraph.envs.task_files import read_tasks
from pgraph.errors import InputError, blame

ItemT = TypeVar("ItemT")


@collector_paused()
def split_tasks(
    env: Environment, counts: tuple[int, int, int] | None, seed: int, note: Callable[[str], object] = lambda text: None
) -> Splits:
    """One pool is shuffled by the seed and cut. Given splits are kept, and sampled if `counts` asks for fewer.

    Each part has the mix of kinds of the tasks that it is drawn from.
    Of a task's copies only one is used, and `note` is told.
    """
    shuffler = random.Random(f"split:{seed}")
    groups = {name: [_with_kind(each, env) for each in group] for name, group in _given_groups(env).items()}
    _refuse_repeated_ids([each for group in groups.values() for each in group])
    for group in groups.values():
        shuffler.shuffle(group)
    counts, distinct = counts or env.split, _Distinct(env)
    if "" in groups:
        parts = _cut(distinct.of(_stratified(groups[""]), sum(counts) if counts else None), counts)
    elif "validation" in groups:
        parts = _sample(groups, counts, distinct)
    else:
        parts = _sample(_with_validation(groups, counts, distinct), counts, distinct)
    if "" not in groups:
        _refuse_shared_tasks(parts, env)
    if not any(parts):
        raise InputError("There are no tasks.")
    if distinct.copies:
        copy, first = distinct.copies[0]
        note(f"left out as copies of other tasks: {len(distinct.copies)}, such as {copy!r} of {first!r}")
    return Splits(*([each.task for each in part] for part in parts))


def in_training_order(splits: Splits, seed: int) -> Splits:
    """The same splits, with the training tasks in this seed's order."""
    return splits._replace(train=random.Random(f"order:{seed}").sample(splits.train, len(splits.train)))


def kinds_in_turn(items: Sequence[ItemT], kind: Callable[[ItemT], str], seed: str) -> list[ItemT]:
    """Shuffled, with one of each kind after another, so that the first few have as many of every kind."""
    kinds: dict[str, list[ItemT]] = {}
    for item in random.Random(seed).sample(items, len(items)):
        kinds.setdefault(kind(item), []).append(item)
    return [item for turn in zip_longest(*kinds.values()) for item in turn if item is not None]


def content_digest(task: Task, env: Environment) -> str:
    """Equal for copies. Tasks that read alike differ only if their hidden data can reach the agent."""
    words = unicodedata.normalize("NFKC", task.input).casefold().split()
    return digest([words, task.facts, task.data if env.tools_vary or not env.attachment.runs_tools else False])


class _Distinct:
    def __init__(self, env: Environment) -> None:
        self._env = env
        self.copies: list[tuple[str, str]] = []
        """The id of each task that was left out, and of the one that it is a copy of."""

    def of(self, tasks: Sequence[PlacedTask], most: int | None) -> list[PlacedTask]:
        """The first tasks that differ from each other."""
        found: dict[str, PlacedTask] = {}
        for each in tasks:
            if len(found) == most:
                break
            if (first := found.setdefault(content_digest(each.task, self._env), each)) is not each:
                self.copies.append((each.task.id, first.task.id))
        return list(found.values())


def _given_groups(env: Environment) -> dict[str, list[PlacedTask]]:
    groups: dict[str, list[PlacedTask]] = {}
    if isinstance(env.tasks, Mapping):
        for name, source in env.tasks.items():
            groups.setdefault(_split_name(name, "tasks"), []).extend(read_tasks(source, name, env.columns))
        return groups
    pool = read_tasks(env.tasks, columns=env.columns)
    if not pool:
        raise InputError(f"{env.tasks}: there are no tasks.")
    if not any(each.split for each in pool):
        return {"": pool}
    for each in pool:
        groups.setdefault(_split_name(each.split, each.place), []).append(each)
    return groups


def _with_kind(placed: PlacedTask, env: Environment) -> PlacedTask:
    if not env.kind or placed.task.kind:
        return placed
    try:
        kind = env.kind(placed.task)
    except Exception as error:
        raise InputError(f"{placed.place}: naming the task's kind failed: {blame(error)}") from error
    return placed._replace(task=placed.task.model_copy(update={"kind": "" if kind is None else str(kind)}))


def _stratified(tasks: Sequence[PlacedTask]) -> list[PlacedTask]:
    """Each kind spread evenly along the list, so that any stretch of it has the mix of the whole."""
    sizes, passed = Counter(each.task.kind for each in tasks), Counter[str]()

    def position(each: PlacedTask) -> float:
        passed[each.task.kind] += 1
        return (passed[each.task.kind] - 0.5) / sizes[each.task.kind]

    return sorted(tasks, key=position)


def _split_name(text: str, place: str) -> str:
    if not (name := split_named(text)):
        raise InputError(f"{place}: the split {text!r} is none of {', '.join(Splits._fields)}.")
    return name


def _cut(pool: list[PlacedTask], counts: tuple[int, int, int] | None) -> list[list[PlacedTask]]:
    quarter = max(1, len(pool) // 4)
    train, validation, test = counts or (max(1, len(pool) - 2 * quarter), quarter, quarter)
    if train + validation + test > len(pool):
        split = f"{train},{validation},{test}"
        raise InputError(f"A split of {split} needs more than the {len(pool)} tasks there are, copies not counted.")
    # Test tasks come first, so that another training size is still tested on the same ones.
    return [pool[test + validation :][:train], pool[test:][:validation], pool[:test]]


def _with_validation(
    groups: dict[str, list[PlacedTask]], counts: tuple[int, int, int] | None, distinct: _Distinct
) -> dict[str, list[PlacedTask]]:
    """It is borrowed from the training tasks."""
    train = distinct.of(_stratified(groups.get("train", [])), counts[0] + counts[1] if counts else None)
    borrowed = counts[1] if counts else len(train) // 3
    return {**groups, "validation": train[:borrowed], "train": train[borrowed:]}


def _sample(
    groups: dict[str, list[PlacedTask]], counts: tuple[int, int, int] | None, distinct: _Distinct
) -> list[list[PlacedTask]]:
    """A split that has enough tasks only with its copies comes out short of its count."""
    parts = []
    for name, count in zip(Splits._fields, counts or (None, None, None), strict=True):
        given = groups.get(name, [])
        if count and count > len(given):
            raise InputError(f"The split asks for {count} {name} tasks, and there are {len(given)}.")
        parts.append(distinct.of(given if count in (None, len(given)) else _stratified(given), count))
    return parts


def _refuse_repeated_ids(tasks: Sequence[PlacedTask]) -> None:
    places: dict[str, PlacedTask] = {}
    for each in tasks:
        if (first := places.setdefault(each.task.id, each)) is not each:
            raise InputError(
                f"{each.place}: the task {each.task.id!r} appears twice, also at {first.place}. "
                "Ids must differ across all splits."
            )


def _refuse_shared_tasks(parts: Sequence[Sequence[PlacedTask]], env: Environment) -> None:
    seen: dict[str, tuple[str, PlacedTask]] = {}
    for split, part in zip(Splits._fields, parts, strict=True):
        for each in part:
            task = each.task
            other_split, other = seen.setdefault(content_digest(task, env), (split, each))
            if other_split != split:
                raise InputError(
                    f"{each.place}: the {split} task {task.id!r} is the same as the {other_split} task "
                    f"{other.task.id!r} ({other.place}). Remove one."
                )
