"""A plan as a graph of dependencies: which step comes after which."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

Plan = Sequence[dict[str, Any]]
"""Steps of `tool`, `arguments`, and perhaps `after`, `when` and `expect`. An argument is a value, or {"fact": name}."""


def in_order(plan: Plan) -> dict[int, list[int]]:
    """The steps' numbers in the order in which they run, each with all that it rests on. Raises ValueError.

    A step with no `after` comes after all those above it. The plan's own order is kept wherever it may be.
    """
    direct = {number: _after(number, step, len(plan)) for number, step in enumerate(plan, 1)}
    try:
        TopologicalSorter(direct).prepare()
    except CycleError as error:
        raise ValueError(f"the steps wait for each other in a cycle: {' -> '.join(map(str, error.args[1]))}.") from None
    order: dict[int, list[int]] = {}
    while len(order) < len(plan):
        number = next(each for each in direct if each not in order and direct[each] <= order.keys())
        rests_on = direct[number].union(*(order[each] for each in direct[number]))
        order[number] = [each for each in order if each in rests_on]
    return order


def _after(number: int, step: dict[str, Any], count: int) -> set[int]:
    after = set(map(int, step.get("after", range(1, number))))
    if unknown := sorted(each for each in after if not 1 <= each <= count):
        raise ValueError(f"step {number}: it comes after step {unknown[0]}, and the steps are 1 to {count}.")
    return after
