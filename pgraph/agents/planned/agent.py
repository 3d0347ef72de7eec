"""Router, planner, executor, validator. The planner runs nothing, and the executor asks no model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pgraph.agents import PROMPTS
from pgraph.agents.advice import Advice, Adviser, advice_from
from pgraph.agents.chooser import CONFIDENCE, NoChoice, label
from pgraph.agents.detour import Detour
from pgraph.agents.planned.executor import Executor
from pgraph.agents.planned.plans import plan_option, returned_facts
from pgraph.agents.planned.roles import Staff
from pgraph.agents.review import Reviewed
from pgraph.agents.tracker import PRECONDITION, Tracker
from pgraph.core.episode import Agent, Situation, Step, Upcoming
from pgraph.core.stages import enter, leave
from pgraph.core.text import digest
from pgraph.core.tools.tool import FINISH, ToolSpec
from pgraph.core.workflow import HAND_OVER, Workflow
from pgraph.graph.schema import Graph

MAX_PLANS = 2


def planned(
    adviser: "WholeGraphAdviser",
    staff: Staff,
    workflows: Sequence[Workflow] = (),
    cached: Mapping[str, Any] | None = None,
) -> Agent:
    """With no workflows there is no router, and a plan may use every tool."""
    return Reviewed(_Planned(adviser, staff, workflows, cached), staff, MAX_PLANS)


@dataclass(frozen=True)
class WholeGraphAdviser(Adviser):
    """The whole graph at once, since a planner decides every step before the first."""

    graph: Graph
    detour: Detour | None = None

    @property
    def key(self) -> str:
        return f"outline:{self.graph.digest}:{digest(self._suggestion)}"

    @property
    def briefing(self) -> str:
        return "" if self.graph.parts == Graph.smallest().parts else PROMPTS.render("outline", graph=self.graph)

    async def advise(self, situation: Situation) -> Advice:
        return Advice(self._suggestion)

    def vet(self, situation: Situation, step: Step) -> None:
        Tracker.of(self.graph, situation).vet(situation, step)

    @property
    def _suggestion(self) -> str:
        if not self.detour:
            return ""
        calls = [*(step.call for step in self.detour.kept if step.tool and not step.error), *self.detour.tools]
        return PROMPTS.render("plan_detour", calls=[each for each in calls if each != FINISH], ends=FINISH in calls)


@dataclass(frozen=True)
class _Planned:
    adviser: WholeGraphAdviser
    staff: Staff
    workflows: Sequence[Workflow]
    cached: Mapping[str, Any] | None
    """An earlier plan for this request: its `workflow`, its `steps`, and a digest of what was `known`."""

    @property
    def key(self) -> str:
        workflows = [(each.name, each.description, each.tool_names) for each in self.workflows]
        return f"planned:{self.adviser.key}:{digest([workflows, self.cached])}"

    async def decide(self, situation: Situation) -> Step:
        steps = situation.episode.steps
        begun = max((index for index, step in enumerate(steps) if step.plan), default=0)
        if steps and steps[-1].tool:
            return await self._execute(steps[begun].plan, steps[begun:], situation)
        if not steps and (plan := self._still_good(situation)):
            return replace(await self._execute(plan, [], situation), plan=plan)
        workflow = steps[begun].plan["workflow"] if steps else await self._route(situation)
        plan, advice = await self._plan(workflow, situation)
        return replace(await self._execute(plan, [], situation), plan=plan, advice=advice)

    def _still_good(self, situation: Situation) -> dict[str, Any] | None:
        """The cached plan, if observers found the same and it passes the checks that a new one must."""
        cached, episode = self.cached, situation.episode
        workflows: list[str | None] = [each.name for each in self.workflows] or [None]
        if not cached or cached["known"] != digest(episode.given) or cached["workflow"] not in workflows:
            return None
        option = plan_option(self._tools(cached["workflow"], situation), episode.facts, conditional=True)
        try:
            option.check({"steps": cached["steps"], "confidence": 1})
        except ValueError:
            return None
        return {"workflow": cached["workflow"], "steps": cached["steps"]}

    async def _route(self, situation: Situation) -> str | None:
        if not self.workflows:
            return None
        options = [label(each.name, each.description, confidence=CONFIDENCE) for each in self.workflows]
        options.append(label(HAND_OVER, "None of these fits. A person takes the request.", confidence=CONFIDENCE))
        question = "Pick the one workflow that fits the request. Give your confidence, from 0 to 1."
        choice = await self.staff.choose(situation, "router", question, options)
        if choice.tool == HAND_OVER:
            raise NoChoice("No workflow fits the request.")
        self.staff.confirm(situation, "router", choice, {"workflow": choice.tool})
        return choice.tool

    async def _plan(self, workflow: str | None, situation: Situation) -> tuple[dict[str, Any], str]:
        episode, tools = situation.episode, self._tools(workflow, situation)
        leave("a plan is needed")
        enter("plan", "the planner")
        conditional = self.staff.chooser_for("planner").profile.writes_code
        opening = await advice_from(self.adviser, replace(situation, episode=replace(episode, steps=[])))
        advice = "\n".join(filter(None, [self.adviser.briefing, opening.text]))
        question = PROMPTS.render(
            "planner",
            tools=[(tool, returned_facts(tool)) for tool in tools.values()],
            advice=advice,
            complaint=episode.steps[-1].observation if episode.steps else "",
            conditional=conditional,
        )
        option = plan_option(tools, episode.facts, conditional=conditional)
        choice = await self.staff.choose(situation, "planner", question, [option])
        self.staff.confirm(situation, "planner", choice, {"steps": choice.arguments["steps"]})
        leave("checked")
        return {"workflow": workflow, "steps": choice.arguments["steps"]}, advice

    async def _execute(self, plan: dict[str, Any], done: list[Step], situation: Situation) -> Step:
        executor = Executor(plan["steps"], done, replace(situation, tools=self._tools(plan["workflow"], situation)))
        step = await executor.next_step()
        if done and done[-1].failure.get("kind") == PRECONDITION:
            step.ends = "failed"  # the planner hears the reason, and may plan another way
        step.edges, step.auto = [], False  # the edges are the plan's, and a model chose them
        self.adviser.vet(situation, step)
        if step.error and not step.tool:  # a precondition of `finish`: the plan fell short, like any that fails
            step.ends, step.text = "failed", step.failure["message"]
        if step.tool and not step.error:
            step.upcoming = await self._upcoming(executor, step, situation)
        return step

    async def _upcoming(self, executor: Executor, step: Step, situation: Situation) -> list[Upcoming]:
        """As far as the steps reach. A call that has a precondition is judged only in its turn."""
        room = situation.max_steps and situation.max_steps - len(situation.episode.steps) - 1
        ruled = {rule.tool for rule in self.adviser.graph.preconditions}
        calls = (await executor.upcoming(step))[:room]
        return [Upcoming(each.tool, None) if each.tool in ruled else each for each in calls]

    def _tools(self, workflow: str | None, situation: Situation) -> dict[str, ToolSpec]:
        names = next((each.tool_names for each in self.workflows if each.name == workflow), situation.tools)
        return {name: situation.tools[name] for name in names if name != FINISH and name in situation.tools}
