"""The `gepa` package's search, with its episodes and reflections made by a run's own runner."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pgraph.agents.advice import Adviser
from pgraph.commands.bench.baselines.gepa.blocking import Wait, run_with_jobs
from pgraph.commands.bench.baselines.gepa.evidence import setting, trajectories
from pgraph.core.episode import Agent, Episode
from pgraph.core.model import Request, Usage
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.text import digest
from pgraph.errors import InputError
from pgraph.runtime.runner import Runner
from pgraph.store.journal import CallPosition
from pgraph.training.modes import Agents
from pgraph.training.prepare import Experiment

GEPA = "gepa"
MINIBATCH = 3
"""The package's default."""
_COMPONENT = "instructions"


@dataclass(frozen=True)
class Instructed(Adviser):
    text: str

    @property
    def key(self) -> str:
        return f"{GEPA}:{digest(self.text)}"

    @property
    def briefing(self) -> str:
        return self.text


@dataclass(frozen=True)
class Best:
    """A candidate that was the best on validation when it was found."""

    iteration: int
    tokens: int
    """All that the search had spent by then."""
    validation_score: float
    instructions: str


class GepaSearch:
    """It keeps no state on disk. Its draws are seeded, so a resumed run goes the same way through stored replies."""

    def __init__(self, experiment: Experiment, runner: Runner, minibatch: int | None = None) -> None:
        self._experiment, self._runner, self._minibatch = experiment, runner, minibatch
        self._agents = Agents.of_run(experiment, runner)
        self._validation = {task.id for task in experiment.splits.validation}
        self._ledger = runner.journal.ledger
        self.best: list[Best] = []
        """Oldest first. The first has no instructions."""
        self.usage = Usage()
        """By the end of the latest iteration. As for the graph, a request that is made again is replayed, and free."""
        self.iterations = self.episodes = self.reflections = self.faulty_reflections = 0

    @property
    def agent(self) -> Agent:
        """The solver with the best instructions so far."""
        return self._agents.solver(Instructed(self.best[-1].instructions))

    async def run(self, enough: Callable[[], bool]) -> None:
        """`enough` is asked after the first validation, and after each iteration."""
        with self._ledger.account(GEPA):
            await run_with_jobs(partial(self._optimize, enough))

    def _optimize(self, enough: Callable[[], bool], wait: Wait) -> None:
        from gepa.api import optimize

        adapter: Any = _Adapter(self, wait)
        optimize(
            {_COMPONENT: ""},
            list(self._experiment.splits.train),
            list(self._experiment.splits.validation),
            adapter,
            reflection_lm=lambda prompt: wait(partial(self._reflect, prompt)),
            reflection_minibatch_size=self._minibatch,
            stop_callbacks=lambda gepa_state: wait(partial(self._take_stock, gepa_state, enough)),
            logger=_Silent(),
            seed=self._experiment.settings.seed,
        )

    async def play(self, instructions: str, tasks: Sequence[Task]) -> list[Episode]:
        distinct = list({task.id: task for task in tasks}.values())  # the package fills a minibatch up with repeats
        purpose = Purpose("validate" if tasks[0].id in self._validation else "train", method=GEPA)
        agent = self._agents.solver(Instructed(instructions))
        episodes = await self._runner.batch(agent, distinct, purpose)
        self.episodes += len(episodes)
        by_task = {episode.task_id: episode for episode in episodes}
        return [by_task[task.id] for task in tasks]

    async def examples(self, episodes: Sequence[Episode]) -> list[dict[str, str]]:
        """All that the graph's refiner could look up about them: the task, the tools and the trajectories."""
        experiment = self._experiment
        room = experiment.settings.refiner_room(self._runner.models.models["refiner"])
        told = setting(experiment.env.description, experiment.tools.values())
        first, *others = [{"Trajectory and feedback": text} for text in trajectories(episodes, room)]
        return [{"What the assistant is always told beside the instructions": told, **first}, *others]

    async def _reflect(self, prompt: Any) -> str:
        self._runner.progress.stage(f"{GEPA} reflects")
        request = Request([{"role": "user", "content": prompt}])
        reply = await self._runner.models.ask("refiner", request, CallPosition(f"{GEPA} learns", 0, self.reflections))
        if reply.ending == "overflow":
            raise InputError(f"A prompt of {GEPA} does not fit the refiner model's window. Lower refiner_tokens.")
        self.reflections += 1
        if reply.fault or not reply.text.strip():
            self.faulty_reflections += 1
        return reply.text

    async def _take_stock(self, state: Any, enough: Callable[[], bool]) -> bool:
        """An iteration adds one candidate at most. Of equals, the package too keeps the earliest."""
        self.iterations, self.usage = state.i + 1, self._ledger.end_round()
        score, candidate = state.program_full_scores_val_set[-1], state.program_candidates[-1]
        if not self.best or score > self.best[-1].validation_score:
            self.best.append(Best(self.iterations, self.usage.tokens, score, candidate[_COMPONENT]))
            self._runner.progress.note(f"{GEPA}: {score:.2f} on validation after {self.usage.tokens:,} tokens")
        return enough()


@dataclass(frozen=True)
class _Adapter:
    """The package's `GEPAAdapter`. It is called in the package's thread."""

    search: GepaSearch
    wait: Wait
    propose_new_texts = None

    def evaluate(self, batch: list[Task], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        from gepa.core.adapter import EvaluationBatch

        episodes = self.wait(partial(self.search.play, candidate[_COMPONENT], batch))
        scores = [episode.score for episode in episodes]
        return EvaluationBatch(outputs=scores, scores=scores, trajectories=episodes if capture_traces else None)

    def make_reflective_dataset(self, candidate: Any, eval_batch: Any, components_to_update: Any) -> dict[str, Any]:
        return {_COMPONENT: self.wait(partial(self.search.examples, eval_batch.trajectories))}


class _Silent:
    """The package's own logger prints, which would spoil `--json`."""

    def log(self, message: str) -> None:
        pass
