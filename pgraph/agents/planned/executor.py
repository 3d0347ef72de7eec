"""The executor: it walks a plan's steps strictly, and asks no model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pgraph.agents.planned.order import Plan, in_order
from pgraph.agents.planned.plans import step_graph
from pgraph.agents.strict import Walk
from pgraph.core.episode import Situation, Step, Upcoming
from pgraph.graph.ledger import FactLedger
from pgraph.graph.walker import Position


@dataclass
class Executor:
    """Works out what follows the steps of the plan that are `done`. The situation has only the workflow's tools."""

    plan: Plan
    done: list[Step]
    situation: Situation

    async def next_step(self) -> Step:
        if self.done and (ending := await self._after(self.done[-1])).ends != "done":
            return ending
        for number in self._remaining:
            if (step := await self._begin(number)).ends != "done":  # which it is if the step is skipped
                return step
        return Step(text=str(self.situation.episode.facts.get("answer", "")), ends="done")

    async def upcoming(self, step: Step) -> list[Upcoming]:
        """The calls that follow this one, with the arguments of those that wait for nothing more."""
        pending = self._remaining[self._remaining.index(self._numbers[str(step.node)]) :]
        found = []
        for number in pending[1:]:
            if not set(self._order[number]).isdisjoint(pending):
                found.append(Upcoming(self.plan[number - 1]["tool"], None))
            elif (later := await self._begin(number)).tool:
                found.append(Upcoming(later.tool, later.arguments, later.node))
        return found

    async def _begin(self, number: int) -> Step:
        graph, values = step_graph(number, self.plan[number - 1])
        position = Position.on(graph, graph.by_id[graph.start], self._facts(self._order[number]) | values)
        return await Walk(self.situation, position, None).next_step()

    async def _after(self, last: Step) -> Step:
        """An ending that is `done` unless the call failed, or its result is not as expected."""
        number = self._numbers[str(last.node)]
        graph, _ = step_graph(number, self.plan[number - 1])
        position = Position.on(graph, graph.by_id[str(last.node)], self._facts([*self._order[number], number]))
        return await Walk(self.situation, position, last).next_step()

    def _facts(self, numbers: list[int]) -> dict[str, Any]:
        """Those from before the plan, and of these steps. What an unrelated step returned must not stand in."""
        episode, made = self.situation.episode, {self._numbers[str(step.node)]: step for step in self.done}
        own = {number: made[number] for number in numbers if number in made}
        ledger = FactLedger.of(episode.given, episode.observed)
        for step in (*episode.steps[: len(episode.steps) - len(self.done)], *own.values()):
            step.record_in(ledger)
        return ledger.facts | {f"step{number}": step.facts for number, step in own.items()}

    @cached_property
    def _order(self) -> dict[int, list[int]]:
        return in_order(self.plan)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {f"step{number}": number for number in self._order}

    @cached_property
    def _remaining(self) -> list[int]:
        order = list(self._order)
        return order[order.index(self._numbers[str(self.done[-1].node)]) + 1 :] if self.done else order
