"""Finding what a graph has copied from training tasks, as against what it knows of their domain."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.language import language
from pgraph.core.task import Task
from pgraph.core.tools.summary import describe_tool
from pgraph.core.tools.tool import ToolSpec
from pgraph.graph.expressions import syntax
from pgraph.graph.schema import Graph

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which spaces do not set words apart, so that each letter counts as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.?!]\s|[\n\u3002\uff1f\uff01]")
_DETAIL = re.compile(
    r"[\w.+-]{1,64}@[\w-]+\.[\w.-]+|\b\d{3}[ -]?\d{3,4}[ -]?\d{4,}\b|\b(?=\w{5,64}\b)(?=\w*[a-z]\w*\d\d)\w+",
    re.I | re.A,
)
"""An email address, a telephone or card number, or a code such as QX1171."""
_PERSONAL_FIELD = re.compile(
    r"(first|last|full|sur|user|customer)_?name$|(user|customer)_?id$|e?mail$|phone|address\d?$|street$|dob$|birth|ssn$",
    re.IGNORECASE,
)
_COMMON_ANSWERS = "true false none null unknown"

_SHORTEST_DISTINCTIVE = 4
_SHORTEST_QUESTION = 4
_SHORTEST_SENTENCE = 7
_MANY_TASKS = 3
_SMALLEST_TABLE = 8
_MOST_TEXT = 20_000


class LeakDetector:
    """Finds a task's id, question or answer in a graph, or a person's details. What many tasks share is no leak."""

    def __init__(
        self,
        distinctive: Callable[[Task], Iterable[str]],
        public_text: str,
        train: Sequence[Task] = (),
        private: Iterable[str] = (),
    ) -> None:
        """`train` shows whether answers are class labels. `private` strings are leaks however many tasks have them."""
        self._distinctive = distinctive
        self._public = _words(f"{public_text} {_COMMON_ANSWERS}") + "".join(_labels(train))
        self._private = {_words(text): text for text in sorted(private)}
        self._particular: dict[str, str] = {}
        self._personal: dict[str, str] = {}
        self._tasks_with: Counter[str] = Counter()
        self._answers: dict[str, set[str]] = {}
        self._questions: dict[str, str] = {}
        self._observed: dict[str, str] = {}
        """Like the two above, by task."""

    def learn(self, tasks: Sequence[Task], episodes: Sequence[Episode]) -> None:
        for task, episode in zip(tasks, episodes, strict=True):
            if task.id not in self._questions:
                self._questions[task.id] = _words(" ".join([episode.input, *_scalars(episode.given)]))
                self._answers[task.id] = _answers(task)
                own = {_words(text): text for text in (*self._distinctive(task), *_quotable(episode.input))}
                self._particular |= own
                self._tasks_with.update(own.keys())
            observed = " ".join(dict.fromkeys(step.observation for step in episode.steps))[:_MOST_TEXT]
            self._observed[task.id] = max(_words(observed), self._observed.get(task.id, ""), key=len)
            self._personal |= {_words(text): text for text in _personal_values([episode.given, episode.facts])}

    def find(self, candidate: Graph, parent: Graph) -> list[str]:
        """What the candidate holds of particular tasks, and its parent does not."""
        old = dict.fromkeys(_texts(parent))
        texts = [text for text in _texts(candidate) if text not in old]
        known, written = self._public + "|".join(map(_words, old)), "|".join(map(_words, texts))

        def copied(secrets: dict[str, str]) -> Iterator[tuple[str, str]]:
            return ((w, text) for w, text in secrets.items() if w in written and w not in known and _is_distinctive(w))

        found = [text for _, text in copied(self._private)]
        most = max(_MANY_TASKS, len(self._questions) // 2)  # one customer may have several tasks
        found += [text for words, text in copied(self._personal) if not self._stands_in(words, most)]
        general: set[str] = set()
        for table in (table for text in texts for table in _tables(text)):
            by_task = [f"{key}: {value}" for key, value in table if self._is_answer_to(key, value)]
            if len(by_task) >= _MANY_TASKS and len(by_task) > len(table) / 2:
                found.append(", ".join(by_task[:_MANY_TASKS]))
            elif len(table) >= _SMALLEST_TABLE:
                general.update(_words(cell) for row in table for cell in row)
        excused = general & set().union(*self._answers.values())
        for words, text in copied(self._particular):
            if self._tasks_with[words] == 1 and words not in excused and not self._stands_in(words, _MANY_TASKS):
                found.append(text)
        return list(dict.fromkeys(found))

    def _stands_in(self, words: str, count: int) -> bool:
        """Whether at least that many tasks have the words in their input or observations."""
        having = (task for task, text in self._questions.items() if words in text or words in self._observed[task])
        return len(list(islice(having, count))) == count

    def _is_answer_to(self, key: str, value: str) -> bool:
        """Whether the key picks out one task, and the value is its answer."""
        words = _words(key)
        tasks = list(islice((task for task, text in self._questions.items() if words in text), 2))
        return len(tasks) == 1 and _words(value) in self._answers[tasks[0]]


def public_text(description: str, tools: Iterable[ToolSpec]) -> str:
    """What a refiner is told whatever the tasks, and so cannot have copied from one."""
    return "\n".join([description, *map(describe_tool, tools), language()])


def _words(text: str) -> str:
    """Padded with spaces, so that `in` matches whole words."""
    return " " + " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold())) + " "


def _is_distinctive(words: str) -> bool:
    return len(words.strip()) >= _SHORTEST_DISTINCTIVE or len(re.findall(f"[{_UNSPACED}]", words)) > 1


def _answers(task: Task) -> set[str]:
    answers = task.answer if isinstance(task.answer, list) else [task.answer]
    return {_words(str(answer)) for answer in answers if answer is not None}


def _labels(tasks: Sequence[Task]) -> list[str]:
    """Where most tasks share their answer with another, answers are class labels, and the rare ones are too."""
    counts = Counter(answer for task in tasks for answer in sorted(_answers(task)))
    rare = sum(count == 1 for count in counts.values())
    return list(counts) if rare <= counts.total() / 4 else []


def _quotable(question: str) -> Iterator[str]:
    """The question, its longer sentences, and its codes and addresses."""
    if len(_words(question).split()) >= _SHORTEST_QUESTION:
        yield question
    yield from (each for each in _SENTENCE_END.split(question) if len(_words(each).split()) >= _SHORTEST_SENTENCE)
    yield from _DETAIL.findall(question[:_MOST_TEXT])


def _personal_values(value: Any, field: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _personal_values(item, str(name))
    elif isinstance(value, list):
        for item in value:
            yield from _personal_values(item, field)
    elif type(value) in (str, int) and _PERSONAL_FIELD.search(field):
        yield str(value)


def _texts(graph: Graph) -> Iterator[str]:
    return _scalars(graph.model_dump(include={"nodes", "edges", "preconditions"}, exclude_defaults=True))


def _tables(text: str) -> Iterator[list[tuple[str, str]]]:
    """The entries of each dict that an expression spells out."""
    with suppress(ValueError):  # prose
        for node in ast.walk(syntax(text)) if "{" in text else ():
            if isinstance(node, ast.Dict):
                yield [(ast.unparse(k), ast.unparse(v)) for k, v in zip(node.keys, node.values, strict=True) if k]


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    else:
        yield str(value)
