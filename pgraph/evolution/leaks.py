"""Finding what a graph has copied from training tasks, as against what it knows of their domain."""

import ast
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.language import language
from pgraph.core.privacy import Personal
from pgraph.core.task import Task
from pgraph.core.tools.summary import describe_tools
from pgraph.core.tools.tool import ToolSpec
from pgraph.evolution.details import CODE, details_in
from pgraph.graph import places
from pgraph.graph.expressions import syntax
from pgraph.graph.schema import Graph
from pgraph.secrecy import hide

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which spaces do not set words apart, so that each letter counts as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.?!]\s|[\n\u3002\uff1f\uff01]")
_PLAIN_WORDS = re.compile(r"[a-z]+([ _-][a-z]+){0,3}|[A-Z]+(_[A-Z]+)*|[-+]?[\d,]{1,7}(\.\d+)?")
"""A common word, a label or an amount. It says nothing of a task, even where it is that task's answer."""
_COMMON_ANSWERS = "true false none null unknown"

_SHORTEST_DISTINCTIVE = 4
_SHORTEST_QUESTION = 4
_SHORTEST_SENTENCE = 7
_MANY_TASKS = 3
_SMALLEST_TABLE = 8
_LONG_NUMBER = 7
_MOST_TEXT = 20_000


class LeakDetector:
    """Finds a secret, a person's details, or a task's id, question or answer in a graph.

    A person's details are a leak however many tasks have them. Anything else that many tasks share is the domain's.
    """

    def __init__(
        self, distinctive: Callable[[Task], Iterable[str]], public_text: str, train: Sequence[Task] = ()
    ) -> None:
        """`train` shows whether answers are class labels."""
        self._distinctive = distinctive
        self._public = _words(f"{public_text} {_COMMON_ANSWERS}")
        self._labels = _labels(train)
        self._personal: dict[str, str] = {}
        self._codes: set[str] = set()
        """One customer may have several tasks, so these are the domain's only if most tasks have them."""
        self._particular: dict[str, str] = {}
        self._tasks_with: defaultdict[str, set[str]] = defaultdict(set)
        """Those are by the words of a text, and the next three by task."""
        self._answers: dict[str, set[str]] = {}
        self._questions: dict[str, str] = {}
        self._observed: dict[str, str] = {}

    def learn(self, tasks: Sequence[Task], episodes: Sequence[Episode]) -> None:
        for task, episode in zip(tasks, episodes, strict=True):
            self._answers[task.id] = _answers(task)
            self._questions[task.id] = _words(" ".join([episode.input, *_scalars(episode.given)]))
            observed = " ".join(dict.fromkeys(step.observation for step in episode.steps))[:_MOST_TEXT]
            self._observed[task.id] = max(_words(observed), self._observed.get(task.id, ""), key=len)
            details = details_in(episode)
            self._codes.update(_words(text) for text in details[Personal.PERHAPS] if CODE.search(text))
            self._personal |= {_words(text): text for text in details[Personal.SURELY]}
            for text in (*self._distinctive(task), *_quotable(episode.input), *details[Personal.PERHAPS]):
                if not _PLAIN_WORDS.fullmatch(text):
                    self._particular[words := _words(text)] = text
                    self._tasks_with[words].add(task.id)

    def find(self, candidate: Graph, parent: Graph) -> list[str]:
        """What the candidate holds of particular tasks, and its parent does not."""
        old = dict.fromkeys(_texts(parent))
        new = [text for text in _texts(candidate) if text not in old]
        known, written = self._public + "|".join(map(_words, old)), "|".join(map(_words, new))
        unspaced, prose = written.replace(" ", ""), {text for text, _ in places.texts(candidate)}

        def is_copied(words: str, text: str) -> bool:
            is_long_number = sum(map(str.isdigit, words)) >= _LONG_NUMBER  # which is grouped in many ways
            is_there = words in written or (is_long_number and words.replace(" ", "") in unspaced)
            return is_there and words not in known and _is_distinctive(words) and not _is_a_word(text, new, prose)

        found = [hide(text) for text in new if hide(text) != text]
        found += [text for words, text in self._personal.items() if is_copied(words, text)]
        general: set[str] = set()
        for table in (*(table for text in new for table in _tables(text)), *_new_parameters(candidate, parent)):
            by_task = [f"{key}: {value}" for key, value in table if self._is_answer_to(key, value)]
            if len(by_task) >= _MANY_TASKS and len(by_task) > len(table) / 2:
                found.append(", ".join(by_task[:_MANY_TASKS]))
            elif len(table) >= _SMALLEST_TABLE:
                general.update(_words(cell) for row in table for cell in row)
        excused = self._labels | (general & set().union(*self._answers.values()))
        for words, text in self._particular.items():
            if words not in excused and is_copied(words, text) and not self._is_shared(words):
                found.append(text)
        return list(dict.fromkeys(found))

    def _is_shared(self, words: str) -> bool:
        having = (
            task
            for task, text in self._questions.items()
            if task in self._tasks_with[words] or words in text or words in self._observed[task]
        )
        many = max(_MANY_TASKS, len(self._questions) // 2 + 1) if words in self._codes else _MANY_TASKS
        return len(list(islice(having, many))) == many

    def _is_answer_to(self, key: str, value: str) -> bool:
        """Whether the key picks out one task, and the value is its answer."""
        words = _words(key)
        tasks = list(islice((task for task, text in self._questions.items() if words in text), 2))
        return len(tasks) == 1 and _words(value) in self._answers[tasks[0]]


def public_text(description: str, tools: Iterable[ToolSpec]) -> str:
    """What a refiner is told whatever the tasks, and so cannot have copied from one."""
    return "\n".join([description, *describe_tools(tools), language()])


def _words(text: str) -> str:
    """Padded with spaces, so that `in` matches whole words."""
    return " " + " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold())) + " "


def _is_distinctive(words: str) -> bool:
    return len(words.strip()) >= _SHORTEST_DISTINCTIVE or len(re.findall(f"[{_UNSPACED}]", words)) > 1


def _answers(task: Task) -> set[str]:
    answers = task.answer if isinstance(task.answer, list) else [task.answer]
    return {_words(str(answer)) for answer in answers if answer is not None}


def _labels(tasks: Sequence[Task]) -> set[str]:
    """Where most tasks share their answer with another, answers are class labels, and the rare ones are too."""
    answers = {task.id: _answers(task) for task in tasks}.values()
    counts = Counter(answer for each in answers for answer in each)
    is_rare = [any(counts[answer] == 1 for answer in each) for each in answers if each]
    return set(counts) if sum(is_rare) <= len(is_rare) / 2 else set()


def _quotable(question: str) -> Iterator[str]:
    """The question, its longer sentences, and its codes."""
    if len(_words(question).split()) >= _SHORTEST_QUESTION:
        yield question
    yield from (each for each in _SENTENCE_END.split(question) if len(_words(each).split()) >= _SHORTEST_SENTENCE)
    yield from CODE.findall(question[:_MOST_TEXT])


def _is_a_word(name: str, texts: Sequence[str], prose: Collection[str]) -> bool:
    """Whether a name such as Bill stands only in sentences, and only as the common word."""
    if not (name.isalpha() and name.istitle()):
        return False
    uses = [(use, text) for text in texts for use in _WORD.findall(text) if use.casefold() == name.casefold()]
    return bool(uses) and all(use.islower() and text in prose for use, text in uses)


def _texts(graph: Graph) -> Iterator[str]:
    """Every key and value of its file, so that no new field can be missed."""
    return _scalars(graph.model_dump(mode="json", exclude_defaults=True), with_keys=True)


def _new_parameters(candidate: Graph, parent: Graph) -> Iterator[list[tuple[str, str]]]:
    for name, parameter in candidate.parameters.items():
        if parameter != parent.parameters.get(name):
            yield from _tables(repr(parameter.value))


def _tables(text: str) -> Iterator[list[tuple[str, str]]]:
    """The entries of each dict that an expression spells out."""
    with suppress(ValueError):  # prose
        for node in ast.walk(syntax(text)) if "{" in text else ():
            if isinstance(node, ast.Dict):
                yield [(ast.unparse(k), ast.unparse(v)) for k, v in zip(node.keys, node.values, strict=True) if k]


def _scalars(value: Any, with_keys: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value.items()] if with_keys else [*value.values()]
    if isinstance(value, list | tuple):
        for item in value:
            yield from _scalars(item, with_keys)
    else:
        yield str(value)
