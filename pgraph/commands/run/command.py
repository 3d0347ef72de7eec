"""`run`: one request, carried out on real tools."""

import asyncio
import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from pgraph.agents import PROMPTS
from pgraph.agents.solver import unmade_calls
from pgraph.agents.strict import Judge, StrictPolicy, trace
from pgraph.commands.run.settings import RunSettings, RunSetup
from pgraph.core.environment import Environment
from pgraph.core.episode import Agent, Episode, Step
from pgraph.core.progress import Progress
from pgraph.core.purpose import Purpose
from pgraph.core.task import Task
from pgraph.core.text import digest
from pgraph.core.values import as_data
from pgraph.core.world import BareWorld
from pgraph.display.progress import watching
from pgraph.documents.files import write_text
from pgraph.envs.tool_files import ToolSource
from pgraph.errors import InputError, Stopped
from pgraph.graph.schema import Edge, Node
from pgraph.results.run import RunResult, audit_log
from pgraph.runtime.bare_episode import NO_REQUEST
from pgraph.runtime.llm.budget import BudgetSpent
from pgraph.runtime.llm.no_model import NoModel
from pgraph.runtime.llm.roles import build_models
from pgraph.runtime.outages import blamed
from pgraph.runtime.resume.folder import new_folder, open_run, open_runner
from pgraph.runtime.resume.identity import (
    FREE_GUARDS,
    TOOLS,
    TOOLS_IN_FORMAT_1,
    code_identity,
    format_1_digest,
    model_identity,
    tool_code,
)
from pgraph.runtime.runner import Runner
from pgraph.runtime.tools.doubts import Waiting
from pgraph.store.breaker import Breaker
from pgraph.store.plan_cache import CachedPlan, PlanCache
from pgraph.store.records import Records
from pgraph.training.modes import Agents

AUDIT_LOG = "audit.jsonl"


async def carry_out(
    settings: RunSettings,
    tools: ToolSource,
    input: Mapping[str, Any] | None,
    request: str,
    progress: bool | Progress,
    judge: Judge | None = None,
) -> RunResult:
    graph = settings.graph
    if graph is None and settings.strict:
        raise InputError("A strict run needs a graph. Give one, or another --mode.")
    if not isinstance(input := {} if input is None else input, Mapping):
        raise InputError("""The input is a JSON object of facts, such as '{"order_id": "A1"}'.""")
    task = Task(id="run", input=request or NO_REQUEST, facts=as_data(dict(input)))
    setup = RunSetup.of(settings, tools)
    setup.require_known_facts(task.facts)
    out = settings.out or new_folder(setup.graph.name or "run")
    # No tool may rewrite its own approvals, code or procedure.
    guards = settings.guards.protecting(tools, graph, settings.fallback, settings.breaker, settings.plan_cache)
    settings = settings.model_copy(update={"out": out, "guards": guards})
    world = partial(BareWorld, tools=list(setup.tools.values()))
    env = Environment(tasks=[task], world=world, description=setup.graph.description)
    with watching(progress) as watcher:
        models = build_models(settings, settings.roles, watcher)
        identity = _identity(setup, task) | {TOOLS_IN_FORMAT_1: format_1_digest(setup.tools.values())}
        with (
            open_run(settings, identity, models, watcher) as opened,
            open_runner(opened, env, settings, watcher) as runner,
        ):
            return await _Run(setup, task, replace(runner, is_scored=False), out, judge).finish()


def _identity(setup: RunSetup, task: Task) -> dict[str, Any]:
    """Limits are part of it: with wider ones, a run that was half rolled back would go forward again."""
    settings, tools = setup.settings, setup.tools.values()
    code = code_identity({TOOLS: tool_code(tools)}, settings)
    return {
        **code,
        "command": "run",
        "graph": setup.graph.digest,
        "fallback": setup.fallback and setup.fallback.digest,
        "input": digest(task.model_dump()),
        TOOLS: digest([tool.spec.declaration for tool in tools]),
        "workflows": digest([(each.name, each.description, each.tool_names) for each in setup.workflows]),
        "workspace": any(tool.takes_paths for tool in tools) and str(settings.guards.workspace.resolve()),
        "use of a model": bool(settings.roles),
        "prompts": bool(settings.roles) and PROMPTS.digest(),
        **model_identity(settings),
        **settings.model_dump(mode="json", include={"mode", "review", "confidence", "max_steps"}),
        **settings.guards_in_force.model_dump(mode="json", exclude={"workspace", "protected", *FREE_GUARDS}),
    }


class _Verdicts:
    """A judge whose verdicts are stored, so that a resumed run goes the same way."""

    def __init__(self, judge: Judge, records: Records) -> None:
        self._judge, self._records, self._numbers = judge, records, count()

    def __call__(self, node: Node, edge: Edge, facts: Mapping[str, Any]) -> bool:
        key = f"verdict {next(self._numbers)} {digest(str(edge))}"
        if (verdict := self._records.get(key)) is None:
            with blamed(f"The judge failed on the edge {edge}"):
                self._records.set(key, verdict := bool(self._judge(node, edge, facts)))
        return bool(verdict)


class _Run:
    def __init__(self, setup: RunSetup, task: Task, runner: Runner, out: Path, judge: Judge | None) -> None:
        self._judge = judge and _Verdicts(judge, runner.records)
        self._setup, self._task, self._runner, self._out = setup, task, runner, out
        self._records, settings = runner.records, setup.settings
        self._breaker = Breaker(settings.breaker, settings.breaker_rules) if settings.breaker else None
        request = digest(_identity(setup, task)) if settings.plan_cache else ""
        self._cache = PlanCache(settings.plan_cache, request) if settings.plan_cache else None
        self._name = str(out.resolve())
        self._breaker_is_open = self._ask_breaker()
        self._graph = (self._breaker_is_open and setup.fallback) or setup.graph

    async def finish(self) -> RunResult:
        self._records.add_graph(self._graph)
        episode = Episode.of(self._task)
        if self._breaker_is_open and not self._setup.fallback:
            episode.status, episode.cause = "escalated", "The circuit breaker is open, and there is no --fallback."
            return self._save(episode)
        agent = StrictPolicy(self._graph) if self._breaker_is_open else self._agent()
        stored = self._records.episode(self._task.id, 0, agent.key)
        return self._save(stored) if stored else await self._play(agent, episode)

    def _agent(self) -> Agent:
        setup, models = self._setup, self._runner.models.models
        agents = Agents(setup.settings, models.get("solver", NoModel()), setup.workflows, self._cached_plan(), models)
        agent = agents.of(setup.graph if setup.settings.graph else None)
        return replace(agent, judge=self._judge) if isinstance(agent, StrictPolicy) else agent

    def _cached_plan(self) -> dict[str, Any]:
        """As it was when the run began, so that a resumed run goes the same way."""
        if self._records.get("cached_plan") is None:
            found = self._cache and self._cache.get()
            self._records.set("cached_plan", found.model_dump() if found else {})
        return dict(self._records.get("cached_plan"))

    def _cache_plan(self, episode: Episode) -> None:
        if self._cache and (plans := [step.plan for step in episode.steps if step.plan]):
            # A plan that needed a person's word would need it again.
            if episode.status == "done" and len(plans) == 1 and not any(step.asked for step in episode.steps):
                self._cache.keep(CachedPlan(known=digest(episode.given), **plans[0]))
            else:
                self._cache.forget()

    async def _play(self, agent: Agent, episode: Episode) -> RunResult:
        started = time.perf_counter()
        try:
            await self._runner.play(agent, self._task, episode, Purpose("run"))
            await asyncio.sleep(0)  # a Ctrl-C during the last call arrives here
        except (asyncio.CancelledError, KeyboardInterrupt) as interrupt:
            raise interrupt from self._interrupted(episode, started)
        except Waiting as stop:
            if all(step is not stop.step for step in episode.steps):
                episode.steps.append(replace(stop.step, observation="Waiting for a person."))
            if stop.question.outcome.get("failure"):  # the write's backend may be down, whatever a person finds
                self._tell_breaker(failed=True)
            message = stop.question.describe(self._out)
            return self._save(
                episode, started, status="waiting", message=message, question=stop.question, resumable=True
            )
        except Stopped as stop:
            status = "over_budget" if isinstance(stop, BudgetSpent) else "waiting"
            if status == "waiting":
                self._tell_breaker(failed=True)
            stop.result = self._save(episode, started, status=status, message=str(stop), resumable=True)
            raise
        self._tell_breaker(failed=episode.status not in ("done", "denied"))
        self._cache_plan(episode)
        return self._save(episode, started)

    def _interrupted(self, episode: Episode, started: float) -> Stopped:
        for tool, arguments in self._runner.journal.unfinished_writes():
            episode.steps.append(Step(tool, arguments, observation="Interrupted. It may have taken effect."))
        stop = Stopped(f"Interrupted. To resume, run the same command with --out {shlex.quote(str(self._out))}.")
        stop.result = self._save(episode, started, status="waiting", message=str(stop), resumable=True)
        return stop

    def _ask_breaker(self) -> bool:
        """A run that has begun goes on as it began, whatever the breaker does later."""
        diverted = self._records.get("diverted")
        if diverted is None:
            diverted = bool(self._breaker and not self._breaker.admits(self._name))
            if self._setup.fallback or not diverted:
                self._records.set("diverted", diverted)
        return bool(diverted)

    def _tell_breaker(self, failed: bool) -> None:
        if self._breaker and not self._breaker_is_open:
            self._breaker.report(self._name, failed)

    def _notes(self, episode: Episode, is_over: bool) -> Iterator[str]:
        if is_over and (unmade := list(unmade_calls(episode.steps))):
            yield f"The model sent calls in advance that were not made as sent: {', '.join(unmade)}."
        if self._breaker_is_open or not self._setup.settings.has_model:
            if not self._judge and any(edge.condition and not edge.when for edge in self._graph.all_edges):
                yield "With no --model, a person is asked about each condition that is only prose."
            if self._task.input != NO_REQUEST and (self._breaker_is_open or not self._setup.settings.review):
                yield "With no --model, nothing reads --request."

    def _save(self, episode: Episode, started: float | None = None, **stop: Any) -> RunResult:
        settings, graph = self._setup.settings, self._graph
        is_strict = self._breaker_is_open or settings.strict
        found: dict[str, Any] = {
            "status": "over_budget" if episode.status == "step_limit" else episode.status,
            "message": episode.cause.strip(),
            "answer": episode.answer,
            "path": trace(graph, episode).path if is_strict else episode.tools,
            "facts": episode.facts,
            "undone": [step.call for step in reversed(episode.steps) if step.undo == "done"],
            "fallback": self._breaker_is_open,
            "notes": list(self._notes(episode, is_over=not stop)),
        }
        result = RunResult(**found | stop, graph=graph.digest, usage=episode.usage, out=self._out, episode=episode)
        seconds = (self._records.get("seconds") or 0) + (time.perf_counter() - started if started else 0)
        self._records.set("seconds", seconds)
        self._records.set(
            "outcome", result.model_dump(mode="json", include={"status", "fallback"}) | {"steps": len(episode.steps)}
        )
        write_text(self._out / AUDIT_LOG, audit_log(graph, episode.steps))
        return result
