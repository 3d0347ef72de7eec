"""Simulated environments: an obvious routine, and house rules that the solver has to be taught."""

import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from pgraph import Environment, Episode, Score, Task
from pgraph.core.tools.tool import FINISH, Tool, ToolSpec
from pgraph.graph.schema import START

FIELDS = ("kind", "origin", "state")
VALUES = ("amber", "blue", "green", "grey", "red", "white")
_NOTE = "The record was last brought up to date by the night shift, and nothing else of note is on file. "


class Rule(NamedTuple):
    """After a tool, call another: always, or if a fact has a value."""

    after: str
    tool: str
    fact: str = ""
    value: str = ""


def applying(rules: Iterable[Rule], after: str, facts: Mapping[str, str]) -> Rule | None:
    """The first rule whose condition holds, or else the first that has none."""
    holding = [rule for rule in rules if rule.after == after and (not rule.fact or facts.get(rule.fact) == rule.value)]
    return min(holding, key=lambda rule: not rule.fact, default=None)


@dataclass(frozen=True)
class Procedure:
    name: str
    routine: tuple[str, ...]
    """Look-ups, in the order that any solver would make them. Each returns three facts."""
    rules: tuple[Rule, ...]
    """Each puts one more call into the routine, for the tasks that have its value. A tool has one place."""
    values: tuple[str, ...] = VALUES
    """Of every fact, all equally likely."""
    graded: bool = False
    """The score is the share of steps before the first mistake. Otherwise it is 0 or 1."""
    explains: bool = False
    """Feedback always names the step that was due. This adds the fact that decided it."""
    notes: int = 1
    """Sentences of no use in each observation."""
    slip: float = 0.03
    """How often a solver with no advice calls a tool at random."""
    rewords_start: bool = False
    """Every proposal also rewords the first step, so that nothing can be replayed."""

    @cached_property
    def tools(self) -> tuple[str, ...]:
        return (*self.routine, *dict.fromkeys(rule.tool for rule in self.rules), FINISH)

    def usual_steps(self, rules: Iterable[Rule]) -> list[Rule]:
        """The routine, and the way back into it from each further tool that the rules name. Anyone could tell these."""
        following = dict(pairwise((START, *self.routine, FINISH)))
        place = {rule.tool: rule.after for rule in self.rules}
        ways_back = {rule.tool: following[place[rule.tool]] for rule in rules if rule.tool in place}
        return [Rule(after, tool) for after, tool in (following | ways_back).items()]

    def due(self, task: Task) -> list[Rule]:
        """The right calls, each with its reason."""
        path: list[Rule] = []
        for tool in (*self.routine, FINISH):
            path.append(Rule(path[-1].tool if path else START, tool))
            path += filter(None, [applying(self.rules, tool, task.data.get(tool, {}))])
        return path

    def score(self, task: Task, episode: Episode) -> Score:
        due = self.due(task)
        for index, (rule, step) in enumerate(zip(due, episode.steps, strict=False)):
            if step.tool != rule.tool:
                reason = f", because {rule.fact} is {rule.value}" if self.explains and rule.fact else ""
                feedback = f"Step {index + 1} was wrong: the policy calls {rule.tool} there{reason}."
                return Score(index / len(due) * self.graded, feedback)
        return Score(1.0)

    def output(self, task: Task, tool: str) -> dict[str, str] | None:
        return {**task.data[tool], "notes": _NOTE * self.notes} if tool in task.data else None

    @cached_property
    def specs(self) -> dict[str, ToolSpec]:
        text = "Carry out the step '{}' for the case at hand, and return what the system has on record about it."
        return {name: ToolSpec(name, text.format(name), {"type": "object"}, dict) for name in self.tools}

    def environment(self, split: tuple[int, int, int], seed: int) -> Environment:
        draw = random.Random(f"{self.name}:{seed}")
        tasks = [
            Task(
                id=f"case-{number}",
                input=f"Case {number} has come in. Please see it through, in line with our policy.",
                data={tool: {fact: draw.choice(self.values) for fact in _facts(tool)} for tool in self.routine},
            )
            for number in range(1000, 1000 + sum(split))
        ]
        return Environment(
            name=self.name,
            description=f"You handle {self.name} for a company. Work through each case with the tools, then finish.",
            tasks=tasks,
            tools=lambda task: [Tool(spec, lambda n=name: self.output(task, n)) for name, spec in self.specs.items()],
            score=self.score,
            simulated=True,
            max_steps=2 * len(self.routine) + 2,
            split=split,
        )


def _facts(tool: str) -> list[str]:
    return [f"{tool.split('_')[1]}_{field}" for field in FIELDS]


RETURNS = Procedure(
    "returns",
    ("get_order", "get_item", "get_payment"),
    (
        Rule("get_order", "call_carrier", "order_state", "red"),
        Rule("get_item", "ask_photo", "item_kind", "blue"),
        Rule("get_item", "warn_supplier", "item_kind", "grey"),
        Rule("get_payment", "give_credit", "payment_origin", "green"),
        Rule("get_payment", "flag_fraud", "payment_origin", "amber"),
    ),
    explains=True,
)
INCIDENTS = Procedure(
    "incidents",
    ("get_alert", "get_service", "get_logs", "get_release", "get_owner"),
    (
        Rule("get_alert", "mute_alert", "alert_kind", "white"),
        Rule("get_service", "drain_traffic", "service_state", "red"),
        Rule("get_service", "add_replicas", "service_state", "amber"),
        Rule("get_logs", "save_dump", "logs_origin", "blue"),
        Rule("get_release", "roll_back", "release_state", "grey"),
        Rule("get_release", "freeze_deploys", "release_state", "green"),
        Rule("get_owner", "page_manager", "owner_kind", "red"),
    ),
    graded=True,
    notes=2,
)
CLAIMS = Procedure(
    "claims",
    ("get_policy", "get_damage", "get_history", "get_account"),
    (
        Rule("get_policy", "check_cover", "policy_kind", "green"),
        Rule("get_policy", "ask_broker", "policy_kind", "white"),
        Rule("get_damage", "send_assessor", "damage_origin", "amber"),
        Rule("get_history", "open_inquiry", "history_state", "red"),
        Rule("get_account", "verify_bank", "account_origin", "grey"),
        Rule("get_account", "hold_payment", "account_origin", "blue"),
    ),
    notes=5,
    slip=0.06,
)
"""Kept out of tuning."""
_OFFICES = ("get_form", "get_site", "get_plan", "get_fee")
_CODES = tuple(f"code{number}" for number in range(20))
PERMITS = Procedure(
    "permits",
    _OFFICES,
    tuple(
        Rule(_OFFICES[n % 4], f"refer_desk{n % 8}", _facts(_OFFICES[n % 4])[n % 4 % 3], _CODES[n]) for n in range(20)
    ),
    _CODES,
    explains=True,
)
"""A long tail of rare rules, which takes many proposals. Kept out of tuning too."""
FIRST_STEP = replace(RETURNS, name="first-step", rewords_start=True)

PROCEDURES = {each.name: each for each in (RETURNS, INCIDENTS, CLAIMS, PERMITS, FIRST_STEP)}
