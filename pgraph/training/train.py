"""The rounds of a run: stored as they are decided, and ended in time to leave a budget for the test."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from pgraph.compare.comparison import Comparison
from pgraph.core.episode import Episode
from pgraph.core.model import Usage
from pgraph.core.plugins import call_part
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.documents.files import write_text
from pgraph.envs.parts import load_part
from pgraph.errors import InputError, PgraphError
from pgraph.evolution.diagnosis import diagnose
from pgraph.evolution.evaluator import TrainingRunner
from pgraph.evolution.history import Round
from pgraph.evolution.loop import Evolution
from pgraph.evolution.search import Search
from pgraph.evolution.trails import edge_scores
from pgraph.evolution.workbench.tables import Tables
from pgraph.formats.written.provenance import IMPORTED
from pgraph.graph.files import RETAINED_GRAPH
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.budget import BudgetSpent, TrainingLimit
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.resume.folder import OpenRun
from pgraph.runtime.runner import Runner
from pgraph.training.drafters import Drafters
from pgraph.training.graph_file import require_unedited, write_graph
from pgraph.training.held_out import SEEN, seen_by, task_fingerprint
from pgraph.training.listener import Listener
from pgraph.training.modes import Agents
from pgraph.training.own_agent import YOUR_AGENT
from pgraph.training.prepare import Experiment

_WHAT_WAS_DECIDED = ("decision", "parent", "candidate")
_ACCOUNT = "the graph"
"""In the ledger."""


class Training:
    def __init__(self, experiment: Experiment, run: OpenRun, runner: Runner, listener: Listener | None = None) -> None:
        self._splits = experiment.splits
        self._run, self._runner = run, runner
        self._listener = load_part(listener or Listener(), Listener)
        run.records.on_episode = self._on_episode
        run.records.add_graph(experiment.graph)
        self.graph_file = (experiment.settings.out or Path()) / RETAINED_GRAPH
        self.diagnosis: list[str] = []
        """Of the retained graph's training episodes."""
        self._evidence: dict[str, Any] = {}
        self._fingerprints: dict[str, str] = {}
        self._assemble(experiment)
        self._stored = [each for each in run.records.rounds() if each["decision"] != "no_verdict"]
        if (count := sum(not each.get("rewrite") for each in self._stored)) > (self._settings.rounds or 0):
            raise InputError(f"{self._settings.out} has {count} rounds already. Ask for at least as many.")

    def _assemble(self, experiment: Experiment) -> None:
        run, runner = self._run, self._runner
        self._experiment, self._settings = experiment, experiment.settings
        settings, env, schedule, protocol = self._settings, experiment.env, experiment.schedule, experiment.protocol
        self.agents = Agents.of_run(experiment, runner)
        counts = len(schedule.validation), len(self._splits.test) if settings.test else 0
        self.evaluator = TrainingRunner(
            runner, run.budget, self.agents.of, settings.mode, *counts, settings.training_steps
        )
        # Episodes whose models are asked out of our sight are never free.
        search = Search(
            experiment.graph, schedule.validation, self._evaluate, env.simulated and env.attachment.asks_model
        )
        self._drafters = Drafters(experiment, self.agents, self.evaluator)
        drafter, gate = self._drafters.chosen(search), protocol.gate() if settings.gate is None else settings.gate
        self.evolution = Evolution(
            search, drafter, gate, self._splits.train, schedule.batch, settings.seed, protocol.replays
        )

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

    @property
    def served(self) -> int:
        """The bytes that the workbench has shown."""
        return Tables(self._settings.out or Path()).traffic().served

    @property
    def cost(self) -> Usage:
        """What training would cost by itself, with no reply replayed from elsewhere."""
        return self._run.journal.ledger.usage(_ACCOUNT)

    @contextmanager
    def limits(self) -> Iterator[None]:
        """All that is asked of a model meanwhile counts as training."""
        budget, most = self._run.budget, self._settings.training_tokens
        with self._run.journal.ledger.account(_ACCOUNT), budget.training(most, lambda: self.cost.tokens):
            yield

    async def run(self, after_round: Callable[[], object] = lambda: None) -> BudgetSpent | None:
        """Returns what stopped the rounds, if the budget did after at least one was decided."""
        try:
            with self.limits():
                await self._rounds(after_round)
        except TrainingLimit as limit:
            self.evolution.ending = f"Training ends here. {limit}"
        except BudgetSpent as stop:
            if len(self.rounds) <= 1:
                raise
            return stop
        decided = [each for each in self.rounds if each.decision != "no_verdict"]
        if decided and all(each.edits is None for each in decided):
            raise PgraphError(
                f"The refiner failed in every round. In the last: {decided[-1].reason}\n"
                "Name a stronger model with --refiner-model, or give --refiner mine, which needs none."
            )
        return None

    async def _rounds(self, after_round: Callable[[], object]) -> None:
        await self._start(count := self._settings.rounds or 0)
        evolution = self.evolution
        rewrites = [each["number"] for each in self._stored if each.get("rewrite")]
        async for outcome, candidate in evolution.run(count, rewrites):
            await self._store(outcome, candidate)
            headline = f"Round {outcome.number}: {outcome.decision.replace('_', ' ')}. {outcome.reason}"
            self._runner.progress.note(headline, outcome.edits.lines() if outcome.edits else ())
            self._take_stock()
            after_round()
        if not self.caught_up:
            raise self._differing(len(self.rounds) + 1)
        self._take_stock()
        if not self.evaluator.test_tasks:  # the validation score is then all that the run has to show
            await evolution.search.validate(evolution.search.retained)

    def _take_stock(self) -> None:
        """What the retained graph's own training episodes show."""
        search, explored = self.evolution.search, self._drafters.explored
        if not (self.caught_up and search.batch):
            return
        episodes = self.evaluator.stored(self.graph, self._splits.train)
        if search.parent is not search.retained:
            explored.clear()
        elif not episodes:  # a protocol that draws afresh in each round
            episodes = [episode for _, episode in search.batch]
        episodes = [each for each in episodes if not each.is_spoiled]
        self.diagnosis = diagnose([*episodes, *explored])
        edges = {str(number): list(tally) for number, tally in edge_scores(self.graph, episodes).items()}
        self._evidence = {"digest": self.graph.digest, "episodes": len(episodes), "edges": edges} if edges else {}

    def require_unedited_graph(self) -> None:
        require_unedited(self.graph_file, self._run.records, self._named_graph)

    @property
    def _named_graph(self) -> Graph:
        env, graph = self._experiment.env, self.graph
        return graph.presented(env.name, env.description)

    def save_graph(self, test: Comparison | None = None) -> Graph:
        """Writes the retained graph with its origin, unless the file holds a later one, and returns it."""
        env, settings = self._experiment.env, self._settings
        origin: dict[str, Any] = {
            "environment": env.name,
            "model": self._run.models.models["solver"].name if self._runner.attachment.asks_model else YOUR_AGENT,
            "refiner": settings.refiner_name,
            "seed": settings.seed,
            "rounds": len(self.rounds),
        }
        origin |= {key: value for key, value in self._experiment.graph.origin.items() if key in IMPORTED}
        if settings.split_seed is not None:
            origin["split_seed"] = settings.split_seed
        if replies := self.evolution.drafter.model.replies:
            origin.update(refiner_model=self._run.models.models["refiner"].name, refiner_replies=replies)
        if test:
            origin["test"] = {**test.model_dump(mode="json", exclude={"arms"}), "digest": self.graph.digest}
        if self._evidence.get("digest") == self.graph.digest:
            origin["evidence"] = self._evidence
        if seen := self._seen():
            origin[SEEN] = " ".join(sorted(seen))
        graph = self._named_graph.replace(origin=origin)
        if self.caught_up:
            write_graph(graph, self.graph_file, self._run.records)
            if (notation := self._experiment.notation).file != self.graph_file.name:
                write_text(self.graph_file.with_name(notation.file), notation.write(graph))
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
        budget, test_tasks = self._run.budget, self.evaluator.test_tasks
        validation = len(self.evolution.search.validation)
        batch = min(self.evolution.batch, len(self._splits.train))
        is_new = bool(rounds) and not budget.spent
        if rounds and not self._runner.attachment.runs_tools:
            await self._meet_agent()
        if is_new and self._runner.attachment.asks_model and not isinstance(self._run.models.models["solver"], NoModel):
            budget.require(Usage(calls=validation + batch + 2 * test_tasks), "one round and the test")
        if validation and rounds:
            await self.evolution.start()
        if is_new:
            budget.require(self.evaluator.cost_of(batch + validation), "one round")

    async def _meet_agent(self) -> None:
        """Its first episode shows how the user's agent is attached, and so what the refiner may be taught."""
        experiment, validation = self._experiment, self.evolution.search.validation
        purpose = Purpose("validate", method="start") if validation else Purpose("train", 1)
        await self._evaluate(experiment.graph, (validation or self._splits.train)[:1], purpose, 0)
        attachment = self._runner.attachment
        experiment = replace(experiment, env=replace(experiment.env, attachment=attachment))
        # Preconditions that the graph has are refused by the first episode that passes one by.
        if not (attachment.refuses or experiment.graph.preconditions):
            experiment = replace(experiment, settings=self._settings.model_copy(update={"advice_only": True}))
            experiment = replace(
                experiment, graph=experiment.protocol.use(experiment.env).allowed_part(experiment.graph)
            )
            self._run.records.add_graph(experiment.graph)
        self._assemble(experiment)

    async def _evaluate(self, graph: Graph, tasks: Sequence[Task], purpose: Purpose, repeat: int) -> list[Episode]:
        episodes = await self.evaluator(graph, tasks, purpose, repeat)
        if self.caught_up and self._settings.rounds:
            self._run.budget.require(Usage(), "another round")
        return episodes

    async def _on_episode(self, episode: Episode, purpose: Purpose) -> None:
        if purpose.round is not None or purpose.method == "start":
            self.evaluator.count(episode)
        await call_part(self._listener, "on_episode", episode, purpose)

    def _seen(self) -> set[str]:
        used = self.evaluator.used if self._settings.rounds else {}  # without rounds, nothing is chosen by them
        for name in used.keys() - self._fingerprints.keys():
            self._fingerprints[name] = task_fingerprint(used[name], self._experiment.env)
        return {*seen_by([self._experiment.graph]), *self._fingerprints.values()}
