"""The stand-in for a model that nobody named and nothing should need."""

from pgraph.core.model import Model, Price, Refused, Reply, Request

NONE = "none"
"""As a model's name."""


class NoModel(Model):
    """Holds a role for which pgraph calls nothing."""

    price = Price(0, 0)

    def __init__(self, name: str = NONE) -> None:
        self.name = name

    async def complete(self, request: Request) -> Reply:
        raise Refused("pgraph has no model for this. Name one with --model.")
