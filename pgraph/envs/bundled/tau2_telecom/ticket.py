"""One ticket: its calls, and the official verdict on them."""

from functools import partial
from pathlib import Path
from typing import Any

from pgraph.core.episode import Episode, Step
from pgraph.core.model import Ask
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import FINISH, Functions, Tool, tool
from pgraph.core.world import World
from pgraph.envs.bundled.tau2_telecom.checkout import package
from pgraph.envs.bundled.tau2_telecom.simulator import declared_tools, simulator

_TOO_MANY_ERRORS = 10
"""The official runner stops there, and gives 0."""


@tool(effect="read")
def finish() -> None:
    """Call this function when you are done with the task."""


class Ticket(World):
    def __init__(self, checkout: Path, task: Task, ask: Ask) -> None:
        super().__init__(task, ask)
        self._checkout = checkout
        self._exchanges: list[tuple[Any, Any]] = []
        """Each call and its result, in the benchmark's own types."""

    def tools(self) -> Functions:
        tools = declared_tools(self._checkout)
        return [*(Tool(spec, partial(self._act, spec.name), declared) for spec, declared in tools), finish]

    async def start(self) -> str:
        self._tau2 = package(self._checkout)
        self._official = self._tau2.data_model.tasks.Task(
            id=self.task.id,
            user_scenario={"instructions": ""},
            initial_state=self.task.data,
            evaluation_criteria=self.task.answer,
        )
        initial = self._official.initial_state
        self._simulator = simulator(self._checkout, solo_mode=True)
        self._simulator.set_state(initial.initialization_data, initial.initialization_actions, [])
        return self.task.input

    def _act(self, name: str, /, **arguments: Any) -> str:
        call = self._tau2.data_model.message.ToolCall(id=str(len(self._exchanges)), name=name, arguments=arguments)
        result = self._simulator.get_response(call)
        self._exchanges.append((call, result))
        return str(result.content)

    def score(self, episode: Episode) -> Score:
        calls = sum(step.tool not in (None, FINISH) for step in episode.steps)
        needless = self._needless_writes()
        faults = [*self._early_end(episode), *self._unmet_checks()]
        counts = f"Tool calls: {calls}. Needless writes: {needless}."
        return Score(float(not faults), " ".join([*faults, counts]), {"tool_calls": calls, "needless_writes": needless})

    def _early_end(self, episode: Episode) -> list[str]:
        """The official score is then 0, whatever state the phone is in."""
        refused = sum(bool(step.error) for step in episode.steps)
        if refused + sum(result.error for _, result in self._exchanges) >= _TOO_MANY_ERRORS:
            return [f"{_TOO_MANY_ERRORS} or more calls failed."]
        return [] if episode.status == "done" else ["The episode did not reach its end."]

    def _unmet_checks(self) -> list[str]:
        """Telecom's tasks are judged by assertions on the final state, and some by a required call too."""
        evaluator, messages = self._tau2.evaluator, []
        for call, result in self._exchanges:
            messages += [self._tau2.data_model.message.AssistantMessage(role="assistant", tool_calls=[call]), result]
        state = evaluator.evaluator_env.EnvironmentEvaluator.calculate_reward(
            partial(simulator, self._checkout), self._official, messages, solo_mode=True
        )
        unmet = [check.env_assertion for check in state.env_assertions if not check.met]
        faults = [f"Unmet: {Step(each.func_name, each.arguments).call}." for each in unmet]
        if "ACTION" in self._official.evaluation_criteria.reward_basis:
            actions = evaluator.evaluator_action.ActionEvaluator.calculate_reward(self._official, messages)
            faults += [f"Not called: {each.action.name}." for each in actions.action_checks if not each.action_match]
        return faults

    def _needless_writes(self) -> int:
        """The calls of write tools that are left once each of the task's reference actions has excused one."""
        writes = {spec.name for spec, declared in declared_tools(self._checkout) if declared.effect == "write"}
        left = [call for call, _ in self._exchanges if call.name in writes]
        for action in self._official.evaluation_criteria.actions:
            if match := next(filter(action.compare_with_tool_call, left), None):
                left.remove(match)
        return len(left)
