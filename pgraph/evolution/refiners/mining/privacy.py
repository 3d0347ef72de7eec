"""What of a log may enter a graph. Logs hold real people's data, and no environment says which strings those are."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.privacy import how_personal
from pgraph.evolution.refiners.mining.readings import ITEM, RARE, FactReading, Reader, Readings, is_number, readings
from pgraph.evolution.refiners.mining.rules import sampled

_MOST_READINGS = 256
MOST_KINDS = 12
_DEEPEST = 12
FEWEST_TASKS = 3
"""What fewer tasks share is taken to be theirs, and not the domain's vocabulary."""
_LIKE_AN_ID = re.compile(r"@|\d{3}|^(?=.*[a-z]).*\d", re.IGNORECASE)
_LIKE_A_LABEL = re.compile(r"[a-z_ -]{1,40}|[A-Z_]{1,40}")

_AMOUNT = object()
"""Stands for every number of a field."""

_Path = tuple[str, ...]


def rare_answers(answers: Iterable[tuple[str, str]]) -> set[str]:
    """Of the answers, by task, those that are not common labels."""
    tasks_with = Counter(text for _, text in set(answers))
    return {text for text, tasks in tasks_with.items() if tasks < FEWEST_TASKS and len(text) <= 200}


def identifiers(episode: Episode) -> set[str]:
    """Ids and personal values, wherever they stand."""
    words = [word.strip(".,") for word in re.findall(r"[\w@.-]{4,64}", episode.input)]
    found = {episode.task_id, *(word for word in words if _LIKE_AN_ID.search(word) and not word.isdigit())}
    for part in (episode.given, *(each for step in episode.steps for each in (step.arguments, step.facts))):
        found.update(str(value) for path, value in _leaves(part) if _identifies(path, value))
    return found


def _identifies(path: _Path, value: Any) -> bool:
    if type(value) is str:
        return len(value) <= 80 and bool(how_personal(path) or _LIKE_AN_ID.search(value))
    return type(value) is int and bool(how_personal(path))


def is_label(name: str, value: Any, hidden: set[str]) -> bool:
    """Whether an argument's value looks like one of a tool's options, and not like a name, an id or a sentence."""
    if isinstance(value, bool | None):
        return True
    if _identifies((name,), value) or str(value) in hidden:
        return False
    return abs(value) <= 100 if isinstance(value, int) else bool(_LIKE_A_LABEL.fullmatch(value))


class Vocabulary:
    """The amounts, flags and kinds that several tasks have."""

    def __init__(self, episodes: Sequence[Episode], hidden: set[str]) -> None:
        self.hidden = hidden
        tasks: defaultdict[FactReading, set[str]] = defaultdict(set)
        values: defaultdict[FactReading, defaultdict[Any, set[str]]] = defaultdict(lambda: defaultdict(set))
        for episode in sampled(episodes):
            for facts in (episode.given, *(step.facts | {"arguments": step.arguments} for step in episode.steps)):
                for reading, value in readings(facts).items():
                    tasks[reading].add(episode.task_id)
                    for each in value if isinstance(value, frozenset) else [value]:
                        values[reading][_AMOUNT if is_number(each) else each].add(episode.task_id)
        by_use = sorted(tasks, key=lambda reading: -len(tasks[reading]))
        named = [each for each in by_use if len(tasks[each]) >= FEWEST_TASKS and self._can_be_named(each.path)]
        plain = [each for each in named if self._is_plain(each.path, values[each])][:_MOST_READINGS]
        self._named = set(named)
        self._shared = {each: {v for v, seen in values[each].items() if len(seen) >= FEWEST_TASKS} for each in plain}
        self.read = Reader(self._plain)
        """Gives only what a rule may test."""
        self.read_names = Reader(lambda found: {each: found[each] for each in found if each in self._named})
        """Gives what an argument may be taken from, with values that must not be written."""

    def _can_be_named(self, path: _Path) -> bool:
        if how_personal((*filter(None, path[:-1]), "field")):
            return False  # within a name or an address, the keys may be the private part
        return not any(part in self.hidden or _LIKE_AN_ID.search(part) or "." in part for part in path)

    def _is_plain(self, path: _Path, values: Collection[Any]) -> bool:
        if all(isinstance(value, bool | tuple | None) for value in values):
            return True
        if how_personal(tuple(filter(None, path))):
            return False
        if _AMOUNT in values:
            return len(values) == 1  # among other values, a number would be tested for equality and so be copied
        texts = [value for value in values if isinstance(value, str)]
        # A list's item and an argument have no field whose name would mark them as personal.
        if (path[-1] == ITEM or path[0] == "arguments") and not all(map(_LIKE_A_LABEL.fullmatch, texts)):
            return False
        return len(values) <= MOST_KINDS and self.hidden.isdisjoint(texts)

    def _plain(self, found: Readings) -> Readings:
        plain: Readings = {}
        for reading, value in found.items():
            if (shared := self._shared.get(reading)) is None:
                continue
            if isinstance(value, frozenset):
                plain[reading] = value & shared
            elif is_number(value):
                plain[reading] = value if _AMOUNT in shared else RARE
            else:
                plain[reading] = RARE if isinstance(value, str) and value not in shared else value
        return plain


def _leaves(value: Any, path: _Path = (), depth: int = 0) -> Iterator[tuple[_Path, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
    elif depth < _DEEPEST and isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key), depth + 1)
    elif depth < _DEEPEST:
        for item in value:
            yield from _leaves(item, path, depth + 1)
