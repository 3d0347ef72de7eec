"""A refund desk with real effects: a SQLite ledger, receipts and an outbox, all in ./desk.

`python desk.py` opens a new desk with a few orders. docs/strict.md walks through it.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel

import pgraph

DESK = Path("desk")
ORDERS = [
    ("A1", 40, "damaged", "ana@example.com"),
    ("A2", 250, "lost", "ben@example.com"),
    ("A3", 180, "damaged", None),
    ("A4", 60, "delivered", "dee@example.com"),
]


def sql(statement, *values):
    with closing(sqlite3.connect(DESK / "ledger.db")) as db, db:
        return db.execute(statement, values).fetchall()


def open_desk():
    (DESK / "receipts").mkdir(parents=True)
    (DESK / "outbox.txt").touch()
    sql("CREATE TABLE orders (id TEXT PRIMARY KEY, total REAL, state TEXT, email TEXT)")
    # The ledger only grows. An undo is an entry of its own.
    sql("CREATE TABLE ledger (ticket TEXT, order_id TEXT, kind TEXT, amount REAL)")
    for order in ORDERS:
        sql("INSERT INTO orders VALUES (?,?,?,?)", *order)


def book(ticket, order_id, kind, amount=0):
    sql("INSERT INTO ledger VALUES (?,?,?,?)", ticket, order_id, kind, amount)


def stands(ticket, kind, undone_by, amount=0):
    """Another refund on the same ticket must not pass for this one, so the amount counts too."""
    query = "SELECT total(kind = ?) > total(kind = ?) FROM ledger WHERE ticket = ? AND abs(amount) = ?"
    return sql(query, kind, undone_by, ticket, amount)[0][0]


class Order(BaseModel):
    state: str
    refundable: float
    receipt: str


@pgraph.tool(effect="read", observer=True)
def cash_in_till() -> float:
    """What the desk can still pay out."""
    return 1000 - sql("SELECT total(amount) FROM ledger")[0][0]


@pgraph.tool(effect="read")
def look_up_order(order_id: str) -> Order:
    """Get an order's state, the amount that can be refunded, and its receipt's path."""
    for total, state in sql("SELECT total, state FROM orders WHERE id = ?", order_id):
        paid_back = sql("SELECT total(amount) FROM ledger WHERE order_id = ?", order_id)[0][0]
        return Order(state=state, refundable=total - paid_back, receipt=f"{order_id}.txt")
    raise LookupError(f"there is no order {order_id}")


@pgraph.tool(
    verify=lambda ticket: stands(ticket, "hold", "release"),
    undo=lambda ticket, order_id: book(ticket, order_id, "release"),
)
def hold_order(ticket: str, order_id: str) -> None:
    """Stop the order from being sent again."""
    book(ticket, order_id, "hold")


@pgraph.tool(
    risk=lambda amount: "high" if amount > 100 else "low",
    verify=lambda ticket, amount: stands(ticket, "refund", "reversal", amount),
    undo=lambda ticket, order_id, amount: book(ticket, order_id, "reversal", -amount),
    timeout=10,
)
def refund(ticket: str, order_id: str, amount: float) -> None:
    """Pay money back."""
    if not 0 < amount <= look_up_order(order_id).refundable:
        raise pgraph.ToolError(f"{amount:g} cannot be refunded on {order_id}")
    book(ticket, order_id, "refund", amount)


@pgraph.tool(effect="idempotent", verify=lambda path: path.is_file(), undo=lambda path: path.unlink(missing_ok=True))
def write_receipt(path: Path, order_id: str, amount: float) -> None:
    """Write the refund's receipt."""
    path.write_text(f"Order {order_id}: {amount:.2f} refunded.\n")


def notify_customer(order_id: str) -> None:
    """Tell the customer of the refund. It cannot be taken back, so do it last."""
    [(email,)] = sql("SELECT email FROM orders WHERE id = ?", order_id)
    if not email:
        raise pgraph.ToolError(f"{order_id} has no email address")
    with (DESK / "outbox.txt").open("a") as outbox:
        outbox.write(f"{email}: order {order_id} was refunded.\n")


TOOLS = [cash_in_till, look_up_order, hold_order, refund, write_receipt, notify_customer]
WORKFLOWS = [
    pgraph.Workflow("refund", "The customer wants money back for an order.", TOOLS[1:]),
    pgraph.Workflow("order_status", "The customer asks about the state of an order.", [look_up_order]),
]

if __name__ == "__main__":
    open_desk()
