"""The desk as an Inspect task. Nothing in it knows of pgraph."""

import desk
from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.tool import ToolDef


def as_tool(function):
    async def execute(order: str) -> str:
        return str(function(order))

    return ToolDef(execute, function.__name__, function.__doc__.splitlines()[0], {"order": "The order's number."})


@scorer(metrics=[mean()])
def remedy():
    async def score(state, target):
        called = [each.function for each in state.messages if each.role == "tool" and each.function != "submit"]
        return Score(value=desk.grade(called, target.text))

    return score


@task
def tickets():
    return Task(
        dataset=[Sample(ticket["input"], target=ticket["answer"]) for ticket in desk.TICKETS],
        solver=react(tools=[as_tool(each) for each in desk.tools([])]),
        scorer=remedy(),
        message_limit=20,
    )
