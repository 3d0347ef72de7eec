"""Finding a better trajectory on a training task: repeat its useful start, suggest another step, keep gains."""

import random
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from typing import Any, Protocol

from pgraph.agents.detour import Detour
from pgraph.core.episode import Episode, Step
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.evolution.parts import Evidence
from pgraph.evolution.refiners.mining.arguments import call_text, declared_values
from pgraph.evolution.refiners.mining.privacy import MOST_KINDS, is_label
from pgraph.evolution.refiners.mining.readings import can_be_written, literal
from pgraph.evolution.transitions import transitions
from pgraph.graph.schema import Graph
from pgraph.runtime.concurrency import map_concurrently

_Try = Callable[[Detour], Awaitable[Episode]]


class Attempt(Protocol):
    """Runs and scores one detour."""

    async def __call__(self, graph: Graph, task: Task, detour: Detour, purpose: Purpose) -> Episode: ...


@dataclass
class Explorer:
    attempt: Attempt
    tools: Sequence[str]
    detours: int
    """The most for one task in one round."""
    seed: int
    concurrency: int
    progress: Progress
    _paid: Counter[tuple[str | None, str]] = field(default_factory=Counter)
    """How often each move was part of a full score. Such moves are tried first."""
    _choices: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    """For each tool, the parameters that take one of a few values, with those."""

    async def explore(self, evidence: Evidence) -> list[Episode]:
        """The best episode found for each task that fell short, or that was solved without advice."""
        purpose = Purpose("explore", evidence.number)
        for tool in evidence.tools:
            _add_choices(self._choices.setdefault(tool.name, {}), tool, evidence.episodes)
        pairs = zip(evidence.tasks, evidence.episodes, strict=True)
        waiting = [(task, run) for task, run in pairs if run.score < 1 or not _was_guided(run)]
        waiting.sort(key=lambda pair: -pair[1].score)
        if waiting:
            self.progress.stage(purpose.label, len(waiting))

        async def improve(pair: tuple[Task, Episode]) -> Episode:
            attempt = partial(self.attempt, evidence.graph, pair[0], purpose=purpose)
            best = await self._skip_needless_steps(attempt, await self._climb(attempt, *pair))
            self.progress.advance()
            return best

        # Waves that double let later tasks learn from earlier ones, the same way at any concurrency.
        found: list[Episode] = []
        while wave := waiting[len(found) : 2 * len(found) + 1]:
            found += await map_concurrently(improve, wave, self.concurrency)
            self._learn(found[-len(wave) :])
        return found

    def _learn(self, episodes: Sequence[Episode]) -> None:
        for episode in episodes:
            if episode.score == 1:
                for move in transitions(episode):
                    actions = {move.target, self._action(move.target, move.arguments)}
                    self._paid.update((move.source, action) for action in actions)

    def _action(self, tool: str, arguments: dict[str, Any]) -> str:
        """A call as it is suggested: with the arguments that are choices, and no others."""
        chosen = {name: literal(arguments[name]) for name in self._choices.get(tool, ()) if name in arguments}
        return call_text(tool, chosen)

    def _actions(self, tool: str) -> list[str]:
        """The tool, with its arguments left to the solver, and then with each choice of them."""
        choices = self._choices.get(tool, {})
        picks = islice(product(*choices.values()), MOST_KINDS if choices else 0)
        return [tool, *(self._action(tool, dict(zip(choices, pick, strict=True))) for pick in picks)]

    async def _climb(self, attempt: _Try, task: Task, best: Episode) -> Episode:
        options = self._options(task, best, shorten=True)
        tried: set[tuple[str, ...]] = set()
        while best.score < 1 and len(tried) < self.detours and (detour := next(options, None)):
            calls = (*(step.call for step in detour.kept), *detour.tools)
            if calls in tried:
                continue
            tried.add(calls)
            trial = await attempt(detour)
            if trial.score and _rank(trial) > _rank(best):
                best, options = trial, self._options(task, trial, shorten=FINISH not in detour.tools)
        return best

    async def _skip_needless_steps(self, attempt: _Try, best: Episode) -> Episode:
        """A step that happened to do no harm would otherwise be learned as part of the procedure."""
        for index in reversed(range(len(best.steps) - 2)[: self.detours] if best.score == 1 else ()):
            steps = best.steps
            if index + 2 < len(steps) and not self._is_unquestioned(
                steps[index - 1].tool if index else None, steps[index]
            ):
                rest = tuple(
                    self._action(step.tool or FINISH, step.arguments) for step in steps[index + 1 :] if not step.error
                )
                best = max(best, await attempt(Detour(tuple(steps[:index]), rest)), key=_rank)
        return best

    def _is_unquestioned(self, source: str | None, step: Step) -> bool:
        """Whether every full score so far made this same move from there."""
        return {action.partition("(")[0] for origin, action in self._paid if origin == source} == {step.tool}

    def _options(self, task: Task, best: Episode, shorten: bool) -> Iterator[Detour]:
        steps = tuple(best.steps[:-1] if best.status == "done" else best.steps)
        if best.score and shorten:
            # First find the start that earned the score.
            yield from (Detour(steps[:length], (FINISH,)) for length in range(1, len(steps) + (best.status != "done")))
        tools = random.Random(f"{self.seed}:{task.id}").sample(self.tools, len(self.tools))
        actions = [action for tool in tools for action in self._actions(tool)]
        taken = [{step.tool, self._action(step.tool or FINISH, step.arguments)} for step in steps]
        changes = [(steps[:length], action) for length in range(len(steps) + 1) for action in actions]
        changes.sort(key=lambda change: self._promise(*change), reverse=True)
        if best.score:
            # Build on what earned it. Stopping right after the new step shows that step's worth, and is cheap.
            changes.sort(key=lambda change: -len(change[0]))
        for ending in [(FINISH,), ()] if best.score else [(), (FINISH,)]:
            for kept, action in changes:
                if ending or len(kept) == len(steps) or action not in taken[len(kept)]:
                    yield Detour(kept, (action, *ending))

    def _promise(self, kept: tuple[Step, ...], action: str) -> tuple[int, bool, bool]:
        called, tool = [step.tool for step in kept if not step.error], action.partition("(")[0]
        return self._paid[called[-1] if called else None, action], tool not in called, action == tool


def _add_choices(choices: dict[str, list[Any]], tool: ToolSpec, episodes: Sequence[Episode]) -> None:
    """The values that a required parameter declares, or else the labels that the solver gave it in several tasks."""
    for name in filter(can_be_written, tool.parameters.get("required", ())):
        tasks_with = defaultdict(set)
        for episode in episodes:
            for step in episode.actions:
                if step.tool == tool.name and isinstance(value := step.arguments.get(name), str):
                    tasks_with[value].add(episode.task_id)
        seen = [value for value, tasks in tasks_with.items() if len(tasks) > 1 and is_label(name, value, set())]
        if values := declared_values(tool, name) or list(dict.fromkeys([*choices.get(name, ()), *seen])):
            choices[name] = values


def _was_guided(episode: Episode) -> bool:
    return all(step.advice or step.auto for step in episode.steps)


def _rank(episode: Episode) -> tuple[float, bool, int]:
    return episode.score, episode.status == "done", -len(episode.steps)
