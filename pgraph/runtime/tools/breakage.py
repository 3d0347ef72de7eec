"""Telling a tool that is broken from an agent that uses it badly. Only the second may become a score."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode, Step
from pgraph.core.purpose import Purpose
from pgraph.envs import bundled
from pgraph.errors import Stopped
from pgraph.store.journal import Journal
from pgraph.store.records import Records

_ENOUGH_TASKS, _ENOUGH_AT_THE_END = 20, 2
_RAISED = re.compile(r"(?!ToolError:)\w+: ")
_WRONG_THREAD = re.compile(
    r"in that same thread|only works in main thread|no current event loop in thread|switch to a different thread"
)


class BrokenTool(Stopped):
    pass


@dataclass
class Breakage:
    """Of one run. A tool is broken if it has never worked, and raises one and the same exception on several tasks."""

    is_watching: bool = False
    _spoiled: set[tuple[str, str]] = field(default_factory=set)
    """The phases and agents of the episodes in which a tool that never worked has failed."""
    _sound: set[str] = field(default_factory=set)
    _failures: dict[str, tuple[str, set[str]]] = field(default_factory=dict)
    """By tool: its one exception, and the tasks."""

    @classmethod
    def of(cls, env: Environment) -> "Breakage":
        """What a bundled benchmark's tools raise is part of that benchmark."""
        made_by = env.world or env.score or env.agent
        module = getattr(made_by, "func", made_by).__module__
        return cls(not module.startswith(f"{bundled.__name__}."))

    @contextmanager
    def checked(self, records: Records, journal: Journal) -> Iterator[None]:
        """Around a batch. What a broken tool has spoiled is forgotten, so that a resumed run calls it again."""
        try:
            yield
            self._require_working(_ENOUGH_AT_THE_END)
        except BrokenTool:
            for phase, agent in self._spoiled:
                records.forget_phase(phase, agent)
            journal.forget_reads(only_failed=False)
            raise

    def see(self, episode: Episode, purpose: Purpose, agent: str) -> None:
        """Raises BrokenTool. The cases of `pgraph test` may be meant to fail."""
        if not self.is_watching or purpose.phase == "cases":
            return
        for step in episode.steps:
            if not step.tool or step.error == "reply":
                continue
            raised = _exception(step)
            if _WRONG_THREAD.search(raised):
                self._spoiled.add((purpose.phase, agent))
                raise BrokenTool(
                    f"{step.tool} cannot be called from another thread, which is not scored: {raised}\n"
                    "Give thread_safe=False in Environment(...), and resume with --out and the run's folder."
                )
            first, tasks = self._failures.get(step.tool, (raised, set()))
            if not raised or raised != first:
                self._sound.add(step.tool)
            elif step.tool not in self._sound and not _is_experiment(step, purpose):
                self._failures[step.tool] = first, tasks | {episode.task_id}
                self._spoiled.add((purpose.phase, agent))
        self._require_working(_ENOUGH_TASKS)

    def _require_working(self, most_tasks: int) -> None:
        for tool, (raised, tasks) in self._failures.items():
            if tool not in self._sound and len(tasks) >= most_tasks:
                raise BrokenTool(
                    f"Every call of {tool}, on {len(tasks)} tasks, failed in one way, which is not scored: {raised}\n"
                    "Mend it, and resume with --out and the run's folder. "
                    "If the agent is at fault, let the tool raise pgraph.ToolError."
                )


def _exception(step: Step) -> str:
    """A failure that the tool did not mean."""
    message = step.failure.get("message", "")
    is_raised = step.failure.get("kind") in ("rejected", "exception") and step.observation == f"Error: {message}"
    return message if is_raised and _RAISED.match(message) else ""


def _is_experiment(step: Step, purpose: Purpose) -> bool:
    """What a refiner tries out may well be wrong every time, and is the refiner's to mend."""
    return purpose.phase == "explore" or (step.auto and purpose.phase != "test")
