"""The rounds of a run: stored as they are decided, and ended in time to leave a budget for the test."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pgraph.compare.comparison import Comparison
from pgraph.core.episode import Episode
from pgraph.core.model import Usage
from pgraph.core.plugins import call_part
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.envs.parts import load_part
from pgraph.errors import InputError, PgraphError
from pgraph.evolution.diagnosis import diagnose
from pgraph.evolution.history import Round
from pgraph.formats.written.provenance import IMPORTED
from pgraph.graph.files import RETAINED_GRAPH
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.budget import BudgetSpent
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.resume.folder import OpenRun
from pgraph.runtime.runner import Runner
from pgraph.training.assembly import Assembly
from pgraph.training.graph_file import require_unedited, write_graph
from pgraph.training.held_out import SEEN, seen_by, task_fingerprint
from pgraph.training.listener import Listener
from pgraph.training.prepare import Experiment
from pgraph.training.reserve import Reserve

_WHAT_WAS_DECIDED = ("decision", "parent", "candidate")


class Training:
    def __init__(self, experiment: Experiment, run: OpenRun, runner: Runner, listener: Listener | None = None) -> None:
        self._experiment = experiment
        self._splits, self._settings = experiment.splits, experiment.settings
        self._run, self._runner = run, runner
        self._listener = load_part(listener or Listener(), Listener)
        run.records.on_episode = partial(call_part, self._listener, "on_episode")
        run.records.add_graph(experiment.graph)
        self.graph_file = (experiment.settings.out or Path()) / RETAINED_GRAPH
        self._seen = seen_by([experiment.graph])
        self._used: set[str] = set()
        self.diagnosis: list[str] = []
        """Of the last round's training episodes, explored ones too."""
        self.assembly = Assembly(experiment, runner)
        self.evolution = self.assembly.evolution(self._evaluate)
        self._reserve = Reserve(run.budget, len(self._splits.test) if self._settings.test else 0)
        self._stored = [each for each in run.records.rounds() if each["decision"] != "no_verdict"]
        if len(self._stored) > (self._settings.rounds or 0):
            raise InputError(f"{self._settings.out} has {len(self._stored)} rounds already. Ask for at least as many.")

    @property
    def graph(self) -> Graph:
        """The retained graph."""
        return self.evolution.graph

    @property
    def rounds(self) -> list[Round]:
        return self.evolution.search.rounds

    @property
    def caught_up(self) -> bool:
        """A resumed run first goes through its decided rounds again, at no cost."""
        return len(self.rounds) >= len(self._stored)

    async def run(self, after_round: Callable[[], object] = lambda: None) -> BudgetSpent | None:
        """Returns what stopped the rounds, if the budget did after at least one was decided."""
        evolution, count = self.evolution, self._settings.rounds or 0
        try:
            await self._start(count)
            async for outcome, candidate in evolution.run(count):
                await self._store(outcome, candidate)
                headline = f"Round {outcome.number}: {outcome.decision.replace('_', ' ')}. {outcome.reason}"
                self._runner.progress.note(headline, outcome.edits.lines() if outcome.edits else ())
                batch = [episode for _, episode in evolution.search.batch]
                self.diagnosis = diagnose([*batch, *self.assembly.explored])
                self.assembly.explored.clear()
                after_round()
            if not self.caught_up:
                raise self._differing(len(self.rounds) + 1)
            if not self._reserve.test_tasks:  # the validation score is then all that the run has to show
                await evolution.finish()
        except BudgetSpent as stop:
            if len(self.rounds) <= 1:
                raise
            return stop
        finally:
            self._reserve.release()
        if self.rounds and all(each.edits is None for each in self.rounds):
            raise PgraphError(f"The refiner failed in every round. In the last: {self.rounds[-1].reason}")
        return None

    def require_unedited_graph(self) -> None:
        require_unedited(self.graph_file, self._run.records, self._named_graph)

    @property
    def _named_graph(self) -> Graph:
        env, graph = self._experiment.env, self.graph
        return graph.replace(name=graph.name or env.name, description=graph.description or env.description)

    def save_graph(self, test: Comparison | None = None) -> Graph:
        """Writes the retained graph with its origin, unless the file holds a later one, and returns it."""
        env, settings = self._experiment.env, self._settings
        origin: dict[str, Any] = {
            "environment": env.name,
            "model": self._run.models.models["solver"].name,
            "refiner": settings.refiner_name,
            "seed": settings.seed,
            "rounds": len(self.rounds),
        }
        origin |= {key: value for key, value in self._experiment.graph.origin.items() if key in IMPORTED}
        if settings.split_seed is not None:
            origin["split_seed"] = settings.split_seed
        if self.evolution.proposer.model and (replies := self.evolution.proposer.model.replies):
            origin.update(refiner_model=self._run.models.models["refiner"].name, refiner_replies=replies)
        if test:
            origin["test"] = {**test.model_dump(mode="json", exclude={"arms"}), "digest": self.graph.digest}
        if self._seen:
            origin[SEEN] = " ".join(sorted(self._seen))
        graph = self._named_graph.replace(origin=origin)
        if self.caught_up:
            write_graph(graph, self.graph_file, self._run.records)
            self._run.records.set("retained", {"digest": graph.digest, SEEN: origin.get(SEEN)})
        return graph

    async def _store(self, outcome: Round, candidate: Graph | None) -> None:
        """A round that was decided before is never written again, and must come out as it did then."""
        if outcome.number <= len(self._stored):
            if outcome.decision == "no_verdict":
                self.rounds.pop()
            elif any(getattr(outcome, key) != self._stored[outcome.number - 1][key] for key in _WHAT_WAS_DECIDED):
                self.rounds.pop()
                raise self._differing(outcome.number)
            return
        if candidate:
            self._run.records.add_graph(candidate)
        self._run.records.add_round(outcome.model_dump(mode="json"))
        if outcome.decision != "no_verdict":
            await call_part(self._listener, "on_round", outcome, self.graph)

    def _differing(self, number: int) -> InputError:
        out = self._settings.out
        return InputError(
            f"{out}: round {number} does not come out as it is stored, so the gate or the refiner has changed, or "
            f"draws at random with no seed. The stored rounds are kept. Give a new --out, with --reuse {out}."
        )

    async def _start(self, rounds: int) -> None:
        """Begin to score the starting graph, and say at once if the budget cannot buy a round."""
        budget, test_tasks = self._run.budget, self._reserve.test_tasks
        validation = len(self.evolution.search.validation)
        batch = min(self.evolution.batch, len(self._splits.train))
        is_new = bool(rounds) and not budget.spent
        if is_new and not isinstance(self._run.models.models["solver"], NoModel):
            budget.require(Usage(calls=validation + batch + 2 * test_tasks), "one round and the test")
        if validation and rounds:
            await self.evolution.start()
        if is_new:
            budget.require(self._reserve.cost_of(batch + validation), "one round")

    async def _evaluate(self, graph: Graph, tasks: Sequence[Task], purpose: Purpose, repeat: int) -> list[Episode]:
        if self._settings.rounds:  # without rounds, nothing is chosen by these tasks
            self._seen.update(
                task_fingerprint(task, self._experiment.env) for task in tasks if task.id not in self._used
            )
            self._used.update(task.id for task in tasks)
        episodes = await self._runner.batch(
            self.assembly.guided(graph), tasks, self.assembly.using(graph, purpose), repeat
        )
        self._reserve.observe(episodes)
        if self.caught_up and self._settings.rounds:
            self._run.budget.require(Usage(), "another round")
        return episodes
