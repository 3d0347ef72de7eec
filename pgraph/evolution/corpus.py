"""The runs of a set of logs, and what in them is private."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pgraph.core.episode import Episode
from pgraph.core.task import Task
from pgraph.core.tools.foreign import declared_spec
from pgraph.core.tools.tool import ToolSpec
from pgraph.documents.parser import collector_paused
from pgraph.errors import InputError
from pgraph.evolution.refiners.mining.from_logs import essentials, mine_logs
from pgraph.evolution.refiners.mining.privacy import identifiers, rare_answers
from pgraph.formats.logs import Log, ScoreFile, read_logs
from pgraph.graph.schema import Graph


@dataclass
class Corpus:
    episodes: list[Episode] = field(default_factory=list)
    answers: set[tuple[str, str]] = field(default_factory=set)
    identifiers: dict[str, set[str]] = field(default_factory=dict)
    """By task, as are the answers."""
    tools: dict[str, ToolSpec] = field(default_factory=dict)
    description: str = ""
    """The system prompt, if all runs have the same."""
    skipped: int = 0
    _inferred: dict[str, dict[str, None]] = field(default_factory=dict)

    @classmethod
    @collector_paused()
    def read(cls, files: Iterable[Path], score: str | ScoreFile | None = None, whole: bool = False) -> "Corpus":
        """Unless `whole`, runs keep only what mining needs."""
        corpus = cls()
        for path in files:
            for log in read_logs(path, score, for_a_model=whole):
                corpus._add(log, whole)
        return corpus

    def _add(self, log: Log | None, whole: bool) -> None:
        if log is None:
            self.skipped += 1
            return
        self.description = log.system if not self.episodes or log.system == self.description else ""
        episode = log.episode
        self.episodes.append(episode if whole else essentials(episode))
        self.answers.update((episode.task_id, answer) for answer in (*log.answers, episode.answer))
        self.identifiers.setdefault(episode.task_id, set()).update(identifiers(episode))
        for declaration in log.tools:
            with suppress(InputError):  # such as a provider's own search tool, which has no name
                self.declare(declaration)
        for step in episode.actions:
            self._infer(step.tool or "", step.arguments)

    def _infer(self, name: str, arguments: dict[str, Any]) -> None:
        """A tool that is not declared has the parameters that any of its calls gave."""
        if name not in self.tools or (name in self._inferred and not arguments.keys() <= self._inferred[name].keys()):
            parameters = self._inferred.get(name, {}) | dict.fromkeys(arguments)
            self.declare({"name": name, "parameters": {"properties": parameters}})
            self._inferred[name] = parameters

    def declare(self, declaration: Any) -> None:
        spec = declared_spec(declaration)
        self.tools[spec.name] = spec
        self._inferred.pop(spec.name, None)

    def tasks(self) -> list[Task]:
        """One for each episode, with every answer that was given or expected for it."""
        answers: defaultdict[str, list[str]] = defaultdict(list)
        for task, answer in sorted(self.answers):
            answers[task] += [answer] if answer else []
        return [
            Task(id=each.task_id or "?", input=each.input or "?", answer=answers[each.task_id])
            for each in self.episodes
        ]

    @collector_paused()
    def mined(self, advice_only: bool = False) -> Graph:
        unspoken = rare_answers(self.answers).union(*self.identifiers.values())
        return mine_logs(self.episodes, self.tools, unspoken, advice_only)

    def without(self, tasks: Collection[str]) -> "Corpus":
        """As if those tasks had never been logged."""
        return replace(
            self,
            episodes=[episode for episode in self.episodes if episode.task_id not in tasks],
            answers={pair for pair in self.answers if pair[0] not in tasks},
            identifiers={task: found for task, found in self.identifiers.items() if task not in tasks},
        )
