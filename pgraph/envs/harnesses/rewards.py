"""A harness's reward as a score."""

from dataclasses import dataclass

from pgraph.errors import InputError

_ROUNDING = 1e-6
"""Rewards are often added up in single precision."""


@dataclass(frozen=True)
class Rewards:
    least: float = 0.0
    most: float = 1.0

    def __post_init__(self) -> None:
        if not self.least < self.most:
            raise InputError(f"`rewards` are the least and then the most, not {self.least} and {self.most}.")

    def score(self, reward: float) -> float:
        """One out of range is never clipped, since episodes that differ would then tie."""
        share = (float(reward) - self.least) / (self.most - self.least)
        if not -_ROUNDING <= share <= 1 + _ROUNDING:
            raise InputError(
                f"An episode earned {reward:g}, which is not from {self.least:g} to {self.most:g}. State the range "
                "in a file of your own: env = pgraph.environment_of(SOURCE, rewards=(LEAST, MOST))"
            )
        return min(max(share, 0.0), 1.0)
