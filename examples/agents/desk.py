"""What the example agents work on: a support desk's tickets, its tools and a check of the outcome."""

MODEL = "gpt-6.1-terra"
STATUSES = ("late", "lost", "damaged")
ORDERS = {f"A{100 + number}": STATUSES[number % 3] for number in range(30)}
REMEDIES = {"late": "send_coupon", "lost": "reship", "damaged": "refund"}
"""The desk's policy, which no agent is told."""
TICKETS = [{"input": f"Please sort out order {order}.", "answer": REMEDIES[ORDERS[order]]} for order in ORDERS]


def tools(called: list[str]) -> list:
    """Each notes in `called` that it was called."""

    def look_up_order(order: str) -> dict:
        """Get the order's status.

        Args:
            order: The order's number.
        """
        called.append("look_up_order")
        return {"order": order, "status": ORDERS.get(order, "unknown")}

    def send_coupon(order: str) -> str:
        """Send a discount coupon.

        Args:
            order: The order's number.
        """
        called.append("send_coupon")
        return "Sent."

    def reship(order: str) -> str:
        """Send the order again.

        Args:
            order: The order's number.
        """
        called.append("reship")
        return "Sent."

    def refund(order: str) -> str:
        """Pay the money back.

        Args:
            order: The order's number.
        """
        called.append("refund")
        return "Paid."

    return [look_up_order, send_coupon, reship, refund]


def grade(called: list[str], remedy: str) -> float:
    """Half for looking the order up first, and the rest for the right remedy and no other."""
    if called[:1] != ["look_up_order"]:
        return 0.0
    return 1.0 if called[1:] == [remedy] else 0.5
