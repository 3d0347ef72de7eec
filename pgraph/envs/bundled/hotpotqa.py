"""HotpotQA in the distractor setting: search a question's ten paragraphs and answer."""

import re
import string
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.task import Score, Task
from pgraph.envs.loader import Wanted
from pgraph.envs.sources import Source, files_in, not_downloaded, rows

_HUB = "https://huggingface.co/datasets/hotpotqa/hotpot_qa/resolve/1908d6afbbead072334abe2965f91bd2709910ab/distractor"
TRAIN = Source(
    f"{_HUB}/train-00000-of-00002.parquet",
    "hotpotqa/train-00000-of-00002.parquet",
    "76d3bb3048a7cc73c1958107c0c5872a00d7e7d00c105b81e92f6769e7822e68",
)
DEV = Source(
    f"{_HUB}/validation-00000-of-00001.parquet",
    "hotpotqa/validation-00000-of-00001.parquet",
    "c20b638ca82b21d04fe12e14ff417ad05153d4d215a65de54497fca4e972f7c6",
)
_POOL = 10_000
"""Training and validation tasks are drawn from this many records. All 90,000 would take a gigabyte."""
DESCRIPTION = (
    "Answer the question from a small set of encyclopedia paragraphs, which you can search. "
    "The answer is a few words from them, or yes or no."
)
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def answer_words(text: str) -> list[str]:
    """The benchmark's normalization: lower case, with no punctuation and no articles."""
    return re.sub(r"\b(?:an?|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()


def f1(answer: str, expected: str) -> float:
    given, wanted = answer_words(answer), answer_words(expected)
    if given != wanted and any(words in (["yes"], ["no"], ["noanswer"]) for words in (given, wanted)):
        return 0.0
    shared = (Counter(given) & Counter(wanted)).total()
    return 2 * shared / (len(given) + len(wanted)) if shared else 0.0


def score(task: Task, episode: Episode) -> Score:
    exact = answer_words(episode.answer) == answer_words(task.answer)
    feedback = "Exact match." if exact else f"The expected answer is {task.answer!r}."
    return Score(f1(episode.answer, task.answer), feedback, {"exact_match": exact})


class Library:
    def __init__(self, paragraphs: dict[str, list[str]]) -> None:
        self._paragraphs = paragraphs

    def search(self, query: str) -> str:
        """Get the paragraph whose title or text best matches the query."""
        words = set(answer_words(query))

        def fit(title: str) -> tuple[bool, float]:
            in_title = set(answer_words(title))
            in_text = set(answer_words(" ".join(self._paragraphs[title])))
            return in_title == words, len(words & in_text) + 2 * len(words & in_title) ** 2 / max(1, len(in_title))

        ranked = [title for title in sorted(self._paragraphs, key=fit, reverse=True) if fit(title)[1]]
        if not ranked:
            return f"Nothing matches. The titles are: {'; '.join(self._paragraphs)}."
        others = f"\nOther matches: {'; '.join(ranked[1:4])}." if ranked[1:] else ""
        return f"{ranked[0]}: {''.join(self._paragraphs[ranked[0]])}{others}"

    def lookup(self, keyword: str) -> str:
        """Get up to five sentences, from any paragraph, that hold the keyword."""
        found = [
            f"{title}: {sentence.strip()}"
            for title, sentences in self._paragraphs.items()
            for sentence in sentences
            if keyword.casefold() in sentence.casefold()
        ]
        return "\n".join(found[:5]) or "No sentence holds that keyword."


def tools(task: Task) -> list[Callable[..., Any]]:
    library = Library(task.data["paragraphs"])
    return [library.search, library.lookup]


class HotpotQA(BaseModel):
    """The official files have `_id` and pairs; the hub's form has `id` and parallel lists."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = Field(min_length=1, validation_alias=AliasChoices("_id", "id"))
    question: str = Field(min_length=1)
    answer: str
    context: list[tuple[str, list[str]]]

    @field_validator("context", mode="before")
    @classmethod
    def _from_parallel_lists(cls, context: Any) -> Any:
        if isinstance(context, dict) and all(isinstance(context.get(key), list) for key in ("title", "sentences")):
            return list(zip(context["title"], context["sentences"], strict=True))
        return context

    def task(self) -> Task:
        return Task(id=self.id, input=self.question, answer=self.answer, data={"paragraphs": dict(self.context)})


def _read(paths: list[Path], most: int | None = None) -> list[Task]:
    return list(islice((row.task() for path in paths for row in rows(path, HotpotQA)), most))


def missing() -> str | None:
    return not_downloaded("hotpotqa", TRAIN, DEV)


def set_up() -> None:
    TRAIN.fetch()
    DEV.fetch()


def environment(wanted: Wanted) -> Environment:
    data, split = wanted.data, None
    tasks: list[Task] | dict[str, list[Task]]
    if data and not data.is_dir():
        tasks = _read([data])
    else:
        pool = max(_POOL, sum(wanted.split[:2]) if wanted.split else 0)
        train = _read(files_in(data, "train") if data else [TRAIN.fetch()], pool)
        # The official test answers are not public, so the dev set is the test split.
        test = _read(files_in(data, "dev_distractor", "validation", "dev.") if data else [DEV.fetch()])
        half = min(1000, len(train) // 2)
        tasks, split = {"train": train, "test": test}, (half, half, min(1000, len(test)))
    return Environment(
        name="hotpotqa",
        description=DESCRIPTION,
        tasks=tasks,
        tools=tools,
        score=score,
        simulated=True,
        max_steps=8,
        split=split,
        batch=100,
    )
