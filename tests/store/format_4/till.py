"""The tools of the stored run `doubt`."""

from decimal import Decimal
from pathlib import Path

import pgraph


def _note(line):
    with Path("till.txt").open("a") as till:
        print(line, file=till)


@pgraph.tool(undo=lambda result: _note(f"release {result['held']!r}"))
def hold(order: str) -> dict:
    _note(f"hold {order}")
    return {"held": Decimal("12.50")}


def pay(held: float) -> dict:
    _note(f"pay {held}")
    raise ConnectionError("the bank is down")


@pgraph.tool(risk="high")
def close(order: str) -> None:
    _note(f"close {order}")
