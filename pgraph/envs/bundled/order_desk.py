"""A seeded support desk. Its policy is in this module only: the solver has to be taught it."""

import random
from collections.abc import Callable
from typing import Any

from pgraph.core.environment import Environment
from pgraph.core.episode import Episode
from pgraph.core.task import Score, Task
from pgraph.envs.loader import Wanted

DESCRIPTION = "You work at a shop's support desk. Handle the customer's ticket with the tools, then finish."
WRITTEN_POLICY = """\
The desk's policy:
1. Always call look_up_order first.
2. If total is over 200, call escalate.
3. Otherwise, if status is late, call send_coupon. If status is lost, call reship.
4. Otherwise, if status is damaged, call check_customer. If tier is gold, call refund. If not, call reship.
5. After escalate, send_coupon, reship or refund, call finish."""

_SPLIT = (48, 16, 24)
_READS = ("look_up_order", "check_customer")
_ITEMS = ("kettle", "lamp", "backpack", "monitor", "jacket", "blender", "chair", "camera", "tent", "watch")
_COMPLAINTS = (
    "There is a problem with my {} order.",
    "I need help with the {} that I bought.",
    "I am not happy about my {} order.",
    "Please sort out my {} order.",
)


def required_calls(ticket: dict[str, Any]) -> list[str]:
    if ticket["total"] > 200:
        return ["look_up_order", "escalate"]
    if ticket["status"] == "damaged":
        return ["look_up_order", "check_customer", "refund" if ticket["tier"] == "gold" else "reship"]
    return ["look_up_order", "send_coupon" if ticket["status"] == "late" else "reship"]


class Desk:
    def __init__(self, ticket: dict[str, Any]) -> None:
        self._ticket = ticket

    def look_up_order(self) -> dict[str, Any]:
        """Get the order's details."""
        return {name: self._ticket[name] for name in ("carrier", "status", "items", "total")}

    def check_customer(self) -> dict[str, Any]:
        """Get the customer's details."""
        return {name: self._ticket[name] for name in ("region", "tier")}

    def refund(self) -> None:
        """Pay the money back."""

    def reship(self) -> None:
        """Send the order again."""

    def send_coupon(self) -> None:
        """Send a discount coupon."""

    def escalate(self) -> None:
        """Pass the ticket to a manager."""

    def finish(self) -> None:
        """Close the ticket."""


def tools(task: Task) -> list[Callable[..., Any]]:
    desk = Desk(task.data)
    return [
        desk.look_up_order,
        desk.check_customer,
        desk.refund,
        desk.reship,
        desk.send_coupon,
        desk.escalate,
        desk.finish,
    ]


def score(task: Task, episode: Episode) -> Score:
    """0.1 for each required look-up, 0.6 once the right remedy follows, 1 for then stopping. More reads are free."""
    required = required_calls(task.data)
    expected = f"The policy calls for: {', '.join(required)}."
    done = 0
    for tool in episode.tools:
        if done == len(required):
            return Score(0.6, "The ticket was settled, but the agent went on acting.")
        if tool == required[done]:
            done += 1
        elif tool not in _READS:
            return Score(done / 10, f"Calling {tool} at that point is against the desk's policy. {expected}")
    if done < len(required):
        return Score(done / 10, f"The ticket was not settled. {expected}")
    return Score(1.0) if episode.status == "done" else Score(0.6, "The ticket was left open.")


def tickets(count: int, seed: int) -> list[Task]:
    """No two share their facts, so no split can repeat another's case."""
    draw = random.Random(f"order-desk:{seed}")
    cases: dict[tuple[Any, ...], Task] = {}
    while len(cases) < count:
        data = {
            "status": draw.choice(("late", "lost", "damaged", "damaged")),
            "total": draw.randint(10, 280),
            "tier": draw.choice(("gold", "basic")),
            "carrier": draw.choice(("post", "courier", "freight")),
            "items": draw.randint(1, 6),
            "region": draw.choice(("north", "south", "east", "west")),
        }
        number = len(cases) + 101
        text = f"Ticket {number}: {draw.choice(_COMPLAINTS).format(draw.choice(_ITEMS))}"
        cases.setdefault(tuple(data.values()), Task(id=f"ticket-{number}", input=text, data=data))
    return list(cases.values())


def environment(wanted: Wanted) -> Environment:
    split = wanted.generated("order-desk", _SPLIT, most=100_000)
    return Environment(
        name="order-desk",
        description=DESCRIPTION,
        tasks=tickets(sum(split), wanted.seed),
        tools=tools,
        score=score,
        simulated=True,
        max_steps=6,
        split=split,
        batch=12,
        rounds=4,
    )
