"""Training, validation and test tasks, with none in two of them."""

import random
import unicodedata
from collections.abc import Mapping, Sequence

from pgraph.core.environment import Environment
from pgraph.core.task import Splits
from pgraph.core.text import digest
from pgraph.documents.parsing import collector_paused
from pgraph.documents.schema import field_name
from pgraph.envs.task_files import PlacedTask, read_tasks
from pgraph.errors import InputError

_SPLIT_NAMES = {"training": "train", "testing": "test", "val": "validation", "valid": "validation", "dev": "validation"}


@collector_paused()
def split_tasks(env: Environment, counts: tuple[int, int, int] | None, seed: int) -> Splits:
    """One pool is shuffled by the seed and cut. Given splits are kept, and sampled if `counts` asks for fewer."""
    shuffler = random.Random(f"split:{seed}")
    groups = _given_groups(env)
    _refuse_repeated_ids([each for group in groups.values() for each in group])
    for group in groups.values():
        shuffler.shuffle(group)
    counts = counts or env.split
    parts = _cut(groups[""], counts) if "" in groups else _sample(groups, counts)
    _refuse_shared_tasks(parts, hidden_data_counts=env.tools_vary)
    if not any(parts):
        raise InputError("There are no tasks.")
    return Splits(*([each.task for each in part] for part in parts))


def _given_groups(env: Environment) -> dict[str, list[PlacedTask]]:
    groups: dict[str, list[PlacedTask]] = {}
    if isinstance(env.tasks, Mapping):
        for name, source in env.tasks.items():
            groups.setdefault(_split_name(name, "tasks"), []).extend(read_tasks(source, name))
        return groups
    pool = read_tasks(env.tasks)
    if not pool:
        raise InputError(f"{env.tasks}: there are no tasks.")
    if not any(each.split for each in pool):
        return {"": pool}
    for each in pool:
        groups.setdefault(_split_name(each.split, each.place), []).append(each)
    return groups


def _split_name(text: str, place: str) -> str:
    name = _SPLIT_NAMES.get(field_name(text), field_name(text))
    if name not in Splits._fields:
        raise InputError(f"{place}: the split {text!r} is none of {', '.join(Splits._fields)}.")
    return name


def _cut(pool: list[PlacedTask], counts: tuple[int, int, int] | None) -> list[list[PlacedTask]]:
    quarter = max(1, len(pool) // 4)
    train, validation, test = counts or (max(1, len(pool) - 2 * quarter), quarter, quarter)
    if train + validation + test > len(pool):
        raise InputError(f"A split of {train},{validation},{test} needs more than the {len(pool)} tasks there are.")
    # Test tasks come first, so that another training size is still tested on the same ones.
    return [pool[test + validation :][:train], pool[test:][:validation], pool[:test]]


def _sample(groups: dict[str, list[PlacedTask]], counts: tuple[int, int, int] | None) -> list[list[PlacedTask]]:
    train, validation, test = (groups.get(name, []) for name in Splits._fields)
    if "validation" not in groups:
        borrowed = counts[1] if counts else len(train) // 3
        validation, train = train[:borrowed], train[borrowed:]
    parts = [train, validation, test]
    for name, part, count in zip(Splits._fields, parts, counts or (), strict=False):
        if count > len(part):
            raise InputError(f"The split asks for {count} {name} tasks, and there are {len(part)}.")
        del part[count:]
    return parts


def _refuse_repeated_ids(tasks: Sequence[PlacedTask]) -> None:
    places: dict[str, PlacedTask] = {}
    for each in tasks:
        if (first := places.setdefault(each.task.id, each)) is not each:
            raise InputError(
                f"{each.place}: the task {each.task.id!r} appears twice, also at {first.place}. "
                "Ids must differ across all splits."
            )


def _refuse_shared_tasks(parts: Sequence[Sequence[PlacedTask]], hidden_data_counts: bool) -> None:
    """Tasks that read alike differ only if their tools are built from different hidden data."""
    seen: dict[str, tuple[str, PlacedTask]] = {}
    for split, part in zip(Splits._fields, parts, strict=True):
        for each in part:
            task = each.task
            words = unicodedata.normalize("NFKC", task.input).casefold().split()
            content = digest([words, task.facts, hidden_data_counts and task.data])
            other_split, other = seen.setdefault(content, (split, each))
            if other_split != split:
                raise InputError(
                    f"{each.place}: the {split} task {task.id!r} is the same as the {other_split} task "
                    f"{other.task.id!r} ({other.place}). Remove one."
                )
