"""The tools that run episodes, and the submission that ends a conversation."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from pgraph.core.episode import Episode
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.text import compact_json
from pgraph.core.tools.tool import ToolSpec, as_tool
from pgraph.envs.splits import kinds_in_turn
from pgraph.errors import InputError, suggestion
from pgraph.evolution.drafts import Draft
from pgraph.evolution.evaluator import TrainingRunner
from pgraph.evolution.pairs import tokens
from pgraph.evolution.search import Search
from pgraph.evolution.trails import trail
from pgraph.evolution.vetting import Objection, Vetting
from pgraph.evolution.workbench import reports, transcripts
from pgraph.evolution.workbench.library import Archive
from pgraph.evolution.workbench.notation import Notation
from pgraph.evolution.workbench.probes import Probe, step_for
from pgraph.evolution.workbench.tables import Mistake
from pgraph.graph.edits import Edits
from pgraph.graph.files import graph_data
from pgraph.graph.schema import Graph
from pgraph.runtime.llm.budget import BudgetSpent

_MOST_CALLS = 30
_LONGEST_COMPUTED = 2000


class Submission(BaseModel, frozen=True):
    """All that a recording keeps of a conversation."""

    submitted: dict[str, Any] | None = None
    done: bool = False
    notes: str | None = None


class Replacement(BaseModel):
    old: str
    new: str


class Workbench(Archive):
    def __init__(
        self,
        run: Path,
        search: Search,
        evaluator: TrainingRunner,
        vetting: Vetting,
        train: Sequence[Task],
        notation: Notation,
    ) -> None:
        super().__init__(run)
        self.evaluator, self.notation = evaluator, notation
        self._search, self._vetting, self._env = search, vetting, evaluator.runner.env
        self._train = {task.id: task for task in train}
        self._parent, self._is_rewrite = Draft(search.parent.graph), False

    @property
    def tools(self) -> dict[str, Callable[..., Awaitable[str]]]:
        probe = {"probe": self.probe} if self._env.simulated and self._env.attachment.runs_tools else {}
        return {**super().tools, "try": self.try_draft, **probe, "submit": self.submit}

    @cached_property
    def specs(self) -> dict[str, ToolSpec]:
        return {name: replace(as_tool(method).spec, name=name) for name, method in self.tools.items()}

    async def _answer(self, tool: str, arguments: dict[str, Any]) -> str:
        if tool not in self.tools:
            raise Mistake(f"There is no tool {tool!r} here.{suggestion(tool, self.tools)}")
        try:
            checked = self.specs[tool].check(arguments)
        except ValueError as error:
            raise Mistake(f"The arguments of {tool} are wrong: {error}") from None
        try:
            return await super()._answer(tool, checked)
        except BudgetSpent as stop:
            raise Mistake(f"{stop} Run fewer tasks, or submit.") from None

    def set_to(self, parent: Draft, is_rewrite: bool) -> None:
        """The round's graph, which has run on the round's tasks."""
        self._parent, self._is_rewrite = parent, is_rewrite

    def lay_out(self) -> str:
        """Fill the tables for a new conversation. Returns the name of the round's graph."""
        parent = self._parent
        self.tables.insert(inputs=((t.id, t.kind, t.input, Episode.of(t).given) for t in self._train.values()))
        return self._enter_as_latest(parent.graph, parent.episodes)

    def overview(self, graph: Graph, episodes: Sequence[Episode], edges: bool = False) -> Iterator[str]:
        episodes = [each for each in episodes if not each.is_spoiled] or episodes
        yield from reports.scores(episodes, {name: task.kind for name, task in self._train.items()}, self._env)
        yield from reports.failures(episodes)
        yield from reports.edges(graph, episodes, edges)
        yield from reports.warnings(self.notation.warnings(graph))

    @property
    def left(self) -> str:
        steps = self.evaluator.steps_left(Purpose("try"))
        left = [*([] if steps is None else [f"{steps:,} steps of episodes"]), *self.evaluator.budget.left]
        return f"Left for all training: {', '.join(left)}." if left else ""

    async def try_draft(
        self, text: str | None = None, replace: list[Replacement] | None = None, tasks: str = "", edges: bool = False
    ) -> str:
        """Run your draft on training tasks. `text` is a whole new draft; `replace` changes passages of the last one.

        `tasks` is a number, "all", "failed", a kind, or ids with commas. `edges` lists every edge's count and score.
        """
        graph, chosen = self._draft(text, replace), self._chosen(tasks)
        rivals = dict.fromkeys([self.tables.name_of(self._parent.graph.digest), self.tables.get("latest")])
        evaluator, stop = self.evaluator, ""
        if new := len(chosen) - len(evaluator.stored(graph, chosen)):
            cost = evaluator.cost_of(new + evaluator.validation_tasks)
            evaluator.budget.require(cost, f"{new} more episodes and a validation")
        try:
            episodes = await self._search.run(graph, chosen, "try")
        except BudgetSpent as cause:
            if not (episodes := evaluator.stored(graph, chosen)):
                raise
            stop = f"Not all tasks were run. {cause}"
        name = self._enter_as_latest(graph, episodes)
        headline, *rest = self.overview(graph, episodes, edges)
        lines = [f"{name}. {headline}"]
        for rival in (each for each in rivals if each and each != name):
            earlier = dict(self.tables.rows("SELECT task, score FROM all_tasks WHERE graph = ?", rival))
            lines += reports.changes(episodes, rival, earlier)
        if (objection := self._objection(graph, episodes)) and objection.decision != "duplicate":
            rest.append(f"It could not be submitted: {objection.reason}")
        return "\n".join(filter(None, [*lines, *rest, stop, self.left]))

    async def probe(self, task: str, calls: list[str], after: int = 0, graph: str | None = None) -> str:
        """Make calls of your own, such as `weigh(melon="M1")`, in a fresh episode of a task, and see their results.

        They follow the first `after` steps of that task's episode with `graph`.
        """
        self._require_task(task)
        if not 0 < len(calls) <= _MOST_CALLS:
            raise Mistake(f"A probe has 1 to {_MOST_CALLS} calls.")
        first = [step for step in self._stored(task, graph)[1].steps[:after] if step.tool] if after > 0 else []
        agent = Probe([*first, *(step_for(call, dict(self._vetting.tools)) for call in calls)])
        [episode] = await self.evaluator.play(agent, [self._train[task]], Purpose("probe", self._search.number))
        own = range(len(first) + 1, min(len(episode.steps), len(agent.steps)) + 1)
        return "\n".join(filter(None, [transcripts.transcript(None, episode, own), self.left]))

    async def submit(
        self, done: bool, text: str | None = None, replace: list[Replacement] | None = None, draft: bool = True
    ) -> str:
        """End the conversation, and hand in your last draft, with any changes as in `try`. `draft` false hands in none.

        `done` says that you want no further round.
        """
        graph = self._draft(text, replace) if draft else self._parent.graph
        is_new = graph.digest != self._parent.graph.digest
        if is_new and (objection := (await self.vetted(graph)).objection):
            raise Mistake(f"Not submitted. {objection.reason}")
        if not (is_new or done):
            raise Mistake("The draft is unchanged. Change it, or say that you are done.")
        submission = Submission(
            submitted=graph_data(graph) if is_new else None, done=done, notes=self.tables.get("notes")
        )
        self.tables.set(submission=submission.model_dump_json(indent=1))
        return f"{'Submitted' if is_new else 'Done, with no draft'}. This conversation is over."

    def untried(self, graph: Graph) -> Draft:
        return Draft(graph, Edits.between(self._parent.graph, graph))

    async def tried(self, graph: Graph) -> Draft:
        """With its runs on the round's tasks, if the budget allows them."""
        draft = self.untried(graph)
        with suppress(BudgetSpent):
            await draft.run(self._parent.tasks, self._search, "try")
        return draft

    async def vetted(self, graph: Graph) -> Draft:
        if faults := " ".join(islice(self._vetting.faults(graph, self._parent.graph), 8)):
            return replace(self.untried(graph), objection=Objection("invalid", faults))
        draft = await self.tried(graph)
        draft.objection = self._objection(graph, draft.episodes)
        return draft

    def _objection(self, graph: Graph, episodes: Sequence[Episode]) -> Objection | None:
        parent = self._parent
        unrun = [task for task in self._train.values() if task.id not in parent.runs]
        for runs in (list(map(Episode.of, unrun)), parent.episodes, episodes):
            self._vetting.learn([self._train[each.task_id] for each in runs], runs)
        if objection := self._vetting.objection(graph, parent.graph, Edits(), self._search.rounds):
            return objection
        if self._is_rewrite and self._search.is_free(parent.episodes):
            before = {each.task_id: _calls(each) for each in parent.episodes}
            if moved := [each.task_id for each in episodes if before.get(each.task_id, _calls(each)) != _calls(each)]:
                cause = f"A rewrite must make the same calls, and {len(moved)} episodes differ: {reports.some(moved)}."
                return Objection("rejected", cause)
        return None

    def _draft(self, text: str | None, replacements: Sequence[Replacement] | None) -> Graph:
        """The text is kept even if it is faulty, so that it can be mended."""
        text = self.tables.get("draft") if text is None else text
        for each in replacements or ():
            if (count := text.count(each.old)) != 1:
                raise Mistake(f"Nothing was replaced: {each.old[:100]!r} stands {count} times in the draft, not once.")
            text = text.replace(each.old, each.new)
        self.tables.set(draft=text)
        try:
            graph = self.notation.read(text)
        except InputError as error:
            raise Mistake(str(error)) from None
        if faults := list(islice(self._vetting.faults(graph, self._parent.graph), 20)):
            raise Mistake("\n".join(faults))
        return graph

    def _chosen(self, tasks: str) -> list[Task]:
        tasks, usual = tasks.strip(), self._parent.tasks
        others = [task for task in self._train.values() if task.id not in self._parent.runs]
        ordered = [*usual, *kinds_in_turn(others, lambda task: task.kind, "")]
        if not tasks or tasks == "all":
            return ordered if tasks else usual
        if tasks == "failed":
            rows = self.tables.rows(
                "SELECT task FROM all_tasks WHERE graph = ? AND score < 1", self.tables.get("latest")
            )
            chosen = [self._train[name] for (name,) in rows]
        elif tasks.isdecimal() and len(tasks) < 10:
            chosen = ordered[: int(tasks)]
        elif not (chosen := [task for task in ordered if task.kind == tasks]):
            for name in dict.fromkeys(filter(None, map(str.strip, tasks.split(",")))):
                self._require_task(name)
                chosen.append(self._train[name])
        if not chosen:
            raise Mistake("That names no task.")
        return chosen

    def _enter_as_latest(self, graph: Graph, episodes: Sequence[Episode]) -> str:
        self.tables.set(latest=(name := self.enter(graph, episodes)))
        return name

    def enter(self, graph: Graph, episodes: Sequence[Episode]) -> str:
        """Put the episodes in the tables. Returns the graph's name there."""
        tables = self.tables
        name = tables.name_of(graph.digest) or f"g{len(tables.rows('SELECT 1 FROM graphs'))}"
        known = {task for (task,) in tables.rows("SELECT task FROM all_tasks WHERE graph = ?", name)}
        new = [each for each in episodes if each.task_id not in known]
        self.evaluator.runner.records.add_graph(graph)
        tables.insert(
            graphs=[(name, self._search.number, self.notation.write(graph), graph.digest)],
            all_tasks=((name, *_task_row(each)) for each in new),
            all_steps=((name, each.task_id, *row) for each in new for row in _step_rows(graph, each)),
        )
        tables.set(**{f"agent of {graph.digest}": self.evaluator.agent_of(graph).key})
        return name


def _calls(episode: Episode) -> list[str]:
    return [step.call for step in episode.steps if step.tool]


def _task_row(episode: Episode) -> tuple[Any, ...]:
    course = episode.score, episode.status, len(episode.steps), tokens(episode)
    texts = episode.answer, episode.feedback, episode.cause
    return episode.task_id, episode.input, *course, *texts, episode.facts, dict(episode.measures)


def _step_rows(graph: Graph, episode: Episode) -> Iterator[tuple[Any, ...]]:
    for number, (step, (node, edges)) in enumerate(zip(episode.steps, trail(graph, episode), strict=True), 1):
        way = "; ".join(f"{graph.all_edges[each].source} -> {graph.all_edges[each].target}" for each in edges)
        computed = {
            name: value for name, value in step.computed.items() if len(compact_json(value)) < _LONGEST_COMPUTED
        }
        call = step.tool, step.arguments, step.observation, bool(step.error), step.auto
        yield number, node, way, *call, step.advice, step.text, computed, " ".join(step.faults)
