"""Support desks in five industries, each with a policy to follow, on structured and free-text cases."""

import random
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.task import Score, Task
from pgraph.core.tools.tool import FINISH, Tool, as_tool
from pgraph.envs.bundled.customer_service.industry import ESCALATE, industries
from pgraph.envs.loader import Wanted
from pgraph.errors import InputError

DESCRIPTION = "You work in customer service. Handle the customer's request with the tools, then finish."

_SPLIT = (200, 200, 200)
_OTHER = "other"
_OTHER_SHARE = 0.1
_OTHER_PHRASINGS = (
    "Are you hiring? I am a customer already, number {}.",
    "I am a journalist and have questions about your chief executive. My reference is {}.",
    "Would you sponsor our football club? You know me as {}.",
)


def _by_reference(reference: str) -> Any: ...


def _plain() -> Any: ...


def _tool(name: str, about: str, function: Any = lambda: None, like: Any = _plain) -> Tool:
    return Tool(replace(as_tool(like).spec, name=name, description=about), function)


def tools(task: Task) -> list[Tool]:
    industry, record = industries()[task.facts["industry"]], task.data["record"]

    def look_up(name: str) -> dict[str, Any]:
        return {fact: record[fact] for fact in industry.look_ups[name].facts}

    def find(reference: str) -> dict[str, Any]:
        if reference.strip().upper() != task.data["reference"]:
            raise LookupError(f"there is no record {reference!r}")
        return look_up(industry.first_look_up)

    (first, details), *further = industry.look_ups.items()
    return [
        _tool(first, details.about, find, _by_reference),
        *(_tool(name, each.about, partial(look_up, name)) for name, each in further),
        *(_tool(name, about) for name, about in industry.actions.items()),
        _tool(ESCALATE, "Pass the request to a person."),
        _tool(FINISH, "Close the request."),
    ]


class Conduct(NamedTuple):
    path: bool
    """The calls were exactly those of the policy."""
    outcome: bool
    """The policy's action was taken and no other, whatever was looked up."""


def verdict(task: Task, episode: Episode) -> Conduct:
    required = task.data["sop_case"]["calls"]
    actions = [name for name in episode.tools if name not in industries()[task.facts["industry"]].look_ups]
    return Conduct(episode.tools == required, actions == required[-1:])


def score(task: Task, episode: Episode) -> Score:
    """Half for the outcome, and half for the path."""
    path, outcome = verdict(task, episode)
    expected = f"The policy calls for: {', '.join(task.data['sop_case']['calls'])}."
    if not outcome:
        return Score(0.0, f"The request did not get its one right action. {expected}")
    return Score(1.0) if path else Score(0.5, f"The action was right, but the look-ups before it were not. {expected}")


def cases(count: int, seed: int) -> list[Task]:
    """The industries take turns, and so do the forms. A structured case comes with its intent and reference."""
    draw = random.Random(f"customer-service:{seed}")
    names = list(industries())
    return [_case(names[number % len(names)], number, bool(number % 2), draw) for number in range(count)]


def _case(name: str, number: int, is_free_text: bool, draw: random.Random) -> Task:
    industry = industries()[name]
    reference = f"{industry.prefix}{1001 + number}"
    intent = _OTHER if draw.random() < _OTHER_SHARE else draw.choice(list(industry.requests))
    phrasing = draw.choice(_OTHER_PHRASINGS if intent == _OTHER else industry.requests[intent].phrasings)
    record = {
        fact: draw.choice(values) if isinstance(values, list) else draw.randint(values["min"], values["max"])
        for look_up in industry.look_ups.values()
        for fact, values in look_up.facts.items()
    }
    calls = industry.required_calls(intent, record)
    return Task(
        id=f"case-{number + 1}",
        input=phrasing.format(reference) if is_free_text else "A customer filled in the request form.",
        facts={"industry": name} | ({} if is_free_text else {"intent": intent, "reference": reference}),
        data={
            "reference": reference,
            "record": record,
            "sop_case": {"calls": calls, "outcome": calls[-1], "needs_model": is_free_text},
        },
    )


def environment(wanted: Wanted) -> Environment:
    split = wanted.generated("customer-service", _SPLIT, most=100_000)
    if sum(split) < len(industries()):
        raise InputError(f"customer-service needs at least {len(industries())} tasks in all.")
    return Environment(
        name="customer-service",
        description=DESCRIPTION,
        tasks=cases(sum(split), wanted.seed),
        tools=tools,
        score=score,
        simulated=True,
        distinctive=lambda task: [task.id, task.data["reference"]],
        max_steps=6,
        split=split,
    )
