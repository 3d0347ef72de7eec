"""One run folder's work: train, let every method learn, and only then look at the test split."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from pgraph.agents.advice import Adviser
from pgraph.commands.bench.baselines.gepa.training import Allowance, GepaTraining
from pgraph.commands.bench.baselines.method import Experience, Method
from pgraph.commands.bench.methods import BenchMethod, Trained
from pgraph.commands.bench.plan import RunPlan
from pgraph.commands.bench.sheets import Sheet
from pgraph.commands.bench.test_split import Scoring
from pgraph.compare.comparison import spoiled_tasks, without
from pgraph.compare.outcomes import Outcomes
from pgraph.compare.standings import REACT
from pgraph.core.episode import Agent, Episode, Situation, Step
from pgraph.core.model import Reply, Request, Usage
from pgraph.core.purpose import Purpose
from pgraph.core.text import digest
from pgraph.errors import InputError
from pgraph.evolution.refiners.llm.fitting import CHARACTERS_PER_TOKEN, fit_trajectories
from pgraph.runtime.llm.budget import BudgetSpent
from pgraph.runtime.resume.folder import OpenRun
from pgraph.runtime.runner import Runner
from pgraph.store.journal import CallPosition
from pgraph.training.listener import Listener
from pgraph.training.train import Training


class DoNothing:
    key = "do nothing"

    async def decide(self, situation: Situation) -> Step:
        return Step(ends="done")


class BenchRun:
    """Fills in its seed's page of the sheet as it goes, so that a run that stops still shows what it finished."""

    def __init__(self, plan: RunPlan, run: OpenRun, runner: Runner, sheet: Sheet, listener: Listener | None) -> None:
        self._plan, self._run, self._runner, self._sheet = plan, run, runner, sheet
        self._table, self._outcomes = sheet.pages[plan.seed].table, sheet.pages[plan.seed].outcomes
        self._experiment = plan.experiment
        self._training = Training(plan.experiment, run, runner, listener)
        self._notes: dict[str, list[str]] = {each.name: [] for each in plan.methods}
        self._unbriefed: set[str] = set()
        self._costs = {each.name: Usage() for each in plan.methods}
        """What each method's training would cost if it ran alone."""
        if plan.evolves:
            self._training.require_unedited_graph()

    async def finish(self) -> BudgetSpent | None:
        """Returns what cut the rounds short, if the budget did."""
        plan = self._plan
        if not self._run.budget.spent:
            self._run.budget.require(Usage(calls=len(plan.tasks) * plan.settings.repeats), "the test of one method")
        stop = await self._evolve() if plan.evolves else None
        episodes = await self._trajectories() if plan.learners else []
        agents = {each.name: await self._agent(each, episodes) for each in plan.methods}
        self._look([agent.key for agent in agents.values()])
        if self._table.floor is None and self._runner.attachment.runs_tools:  # or only the agent can give a score
            self._table.floor = await self._floor()
        for method in plan.methods:
            self._outcomes[method.name] = outcomes = await self._test(method, agents[method.name])
            self._runner.progress.note(f"{method.name}: {fmean(each.score for each in outcomes.episodes):.2f}")
        return stop

    async def _evolve(self) -> BudgetSpent | None:
        training = self._training
        if self._runner.attachment.asks_model:  # or its calls could not be replayed
            # What an earlier --no-test start scored is replayed call by call, so that the ledger sees it.
            self._run.records.forget_phase("validation", training.agents.of(training.graph).key)
        stop = await training.run(after_round=training.save_graph)
        training.save_graph()
        if training.evolution.ending:
            self._runner.progress.note(training.evolution.ending)
        name = self._plan.variant or "pgraph"
        self._table.graphs[name], self._table.rounds[name] = training.graph_file, training.rounds
        if training.served and name in self._notes:
            self._notes[name].append(f"its refiner was served {training.served:,} bytes under seed {self._plan.seed}")
        return stop

    def _graph_cost(self) -> Usage:
        return self._training.cost if self._plan.evolves else Usage()

    async def _trajectories(self) -> list[Episode]:
        """ReAct's own, so that a baseline neither gains from the graph's training nor pays for it."""
        tasks = self._experiment.splits.train[: self._plan.training_tasks]
        self._table.learned_from = f"{len(tasks)} trajectories of ReAct"
        agent = self._training.agents.solver(Adviser())
        return await self._runner.batch(agent, tasks, Purpose("train", method="ReAct"))

    async def _agent(self, method: BenchMethod, episodes: Sequence[Episode]) -> Agent:
        agents = self._training.agents
        if method.use_graph:
            self._costs[method.name] = self._graph_cost()
            return method.use_graph(agents, self._training.graph, self._runner.models.models["solver"])
        if method.name == REACT:
            return agents.solver(Adviser())
        if method.searches:
            return await self._search(method.name)
        experience = self._experience(method.name, episodes if method.learns else [])
        trained = await Trained.of(method.name, method.method or Method(), experience)
        if experience.unreadable:
            self._notes[method.name].append(f"unreadable replies while learning: {experience.unreadable}")
        if not trained.briefing:
            self._unbriefed.add(method.name)
        return agents.solver(trained)

    async def _search(self, name: str) -> Agent:
        settings = self._plan.settings
        allowance = Allowance.of(self._experiment, settings.training_tokens, self._graph_cost().tokens)
        training = GepaTraining(self._experiment, self._runner, allowance, settings.learning_calls)
        agent, self._costs[name], self._notes[name] = await training.run()
        return agent

    def _experience(self, name: str, episodes: Sequence[Episode]) -> Experience:
        gateway, progress, settings = self._runner.models, self._runner.progress, self._plan.settings
        refiner = gateway.models.get("refiner", gateway.models["solver"])

        async def ask(request: Request) -> Reply:
            reply = await gateway.ask("refiner", request, CallPosition(_learning(name), 0, 0))
            if reply.ending == "overflow":
                raise InputError(f"A prompt of {name} does not fit the refiner model's window. Lower refiner_tokens.")
            self._costs[name] += Usage.of(reply)
            progress.advance()
            return reply

        self._costs[name] += sum((used for episode in episodes for used in episode.usage.values()), Usage())
        if episodes:
            progress.stage(_learning(name))
        return Experience(
            description=self._experiment.env.description,
            tools=list(self._experiment.tools.values()),
            episodes=episodes,
            room=settings.advice_tokens * CHARACTERS_PER_TOKEN,
            most_calls=settings.learning_calls,
            traces=partial(fit_trajectories, characters=settings.refiner_room(refiner) * CHARACTERS_PER_TOKEN),
            model=ask,
            constrained=refiner.tool_format == "json",
            constrained_guide=gateway.models["guide"].tool_format == "json",
        )

    def _look(self, agents: list[str]) -> None:
        """One look covers all the methods that are new to the test split."""
        records = self._run.records
        tested = records.get("tested") or []
        if self._plan.settings.test and (new := [key for key in agents if key not in tested]):
            records.look_at_test(digest(new))
            records.set("tested", tested + new)
        self._table.test_looks = max(self._table.test_looks, records.test_looks)

    async def _floor(self) -> float:
        for page in self._sheet.on_same_tasks(self._plan.seed).values():
            if page.table.floor is not None:
                return page.table.floor
        purpose = Purpose(self._plan.split, method="doing nothing")
        idle = await self._runner.batch(DoNothing(), self._plan.tasks, purpose, outlined=True)
        return fmean(episode.score for episode in without(spoiled_tasks(idle), idle))

    async def _test(self, method: BenchMethod, agent: Agent) -> Outcomes:
        plan, name = self._plan, method.name
        purpose = Purpose(plan.split, method=name)
        if method.use_graph:
            purpose = self._training.agents.using(self._training.graph, purpose, method.mode)
        scoring = Scoring(self._runner, plan.tasks, plan.settings.repeats, plan.is_one_of_seeds)
        pages = self._sheet.on_same_tasks(plan.seed)
        earlier = {seed: page.outcomes[name] for seed, page in pages.items() if name in page.outcomes}
        if earlier and not plan.trains(method) and (copied := await scoring.copy(agent, purpose, earlier)):
            return copied
        outcomes, notes = await scoring.run(method.kind, agent, purpose), self._notes[name]
        if name in self._unbriefed and not any(step.advice for each in outcomes.episodes for step in each.steps):
            notes.append("it gave no advice, so this is ReAct")
        return replace(outcomes, training=self._costs[name], notes=notes)


def _learning(name: str) -> str:
    """Stands for the task in the journal."""
    return f"{name} learns"
