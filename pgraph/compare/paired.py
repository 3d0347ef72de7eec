"""The mean of task-by-task differences, each from -1 to 1: its interval and its p, by Gaffke's (2005) bound.

One more task with the worst possible difference is added, and the tasks are given uniformly random weights. The
quantiles of that weighted mean bound the true mean, whatever the distribution, so a rare large loss that the sample
has missed is allowed for. For 0-or-1 scores, p is that of McNemar's exact test.
"""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, computed_field

from pgraph.compare.statistics import sign_test

LEVEL = 0.05
_MOST_EXACT = 2000
"""The exact distribution takes time with the square of the number of tasks."""


class Tally(BaseModel, frozen=True):
    """How many tasks went which way. Many small wins show here, where the mean's interval allows for one large loss."""

    wins: int
    ties: int
    losses: int
    sign_p: float
    """One-sided."""

    @classmethod
    def of(cls, differences: Sequence[float]) -> "Tally":
        rounded = [round(each, 12) for each in differences]  # the order of a sum must not turn a tie into a win
        wins, losses = sum(each > 0 for each in rounded), sum(each < 0 for each in rounded)
        return cls(wins=wins, ties=len(rounded) - wins - losses, losses=losses, sign_p=sign_test(wins, losses))

    @computed_field  # type: ignore[prop-decorator]
    @property
    def exact_p(self) -> float:
        """Of the two-sided sign test."""
        return min(1.0, 2 * sign_test(max(self.wins, self.losses), min(self.wins, self.losses)))

    @property
    def in_words(self) -> str:
        return f"It won {self.wins}, tied {self.ties} and lost {self.losses} (exact sign test, p = {self.exact_p:.2g})."

    def __str__(self) -> str:
        return f"{self.wins}/{self.ties}/{self.losses}"


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """95%. It leaves out 0 exactly when `paired_p` is below `LEVEL`."""
    return _lower_bound(differences), -_lower_bound([-each for each in differences])


def paired_p(differences: Sequence[float]) -> float:
    """Two-sided."""
    return min(1.0, 2 * p_at_most(differences)(0), 2 * p_at_most([-each for each in differences])(0))


def p_at_most(differences: Sequence[float]) -> Callable[[float], float]:
    """For any value, the one-sided p against a true mean of at most that value."""
    from scipy.interpolate import BSpline

    knots = sorted([-1.0, *differences])
    if knots[-1] == -1:
        return lambda mean: 1.0
    if len(differences) > _MOST_EXACT:
        return _by_three_moments(knots)
    # The density of a uniformly weighted mean is the B-spline on its values (Curry and Schoenberg, 1966).
    area = BSpline.basis_element(knots).antiderivative()
    whole = (knots[-1] + 1) / len(differences)
    return lambda mean: float(area(mean)) / whole if mean < knots[-1] else 1.0


def _by_three_moments(values: Sequence[float]) -> Callable[[float], float]:
    import numpy as np
    from scipy.stats import pearson3, skew

    count = len(values)
    shape = 2 * skew(values) * np.sqrt(count + 1) / (count + 2)
    spread = np.std(values) / np.sqrt(count + 1)
    fitted = pearson3(shape, np.mean(values), spread)
    return lambda mean: float(fitted.cdf(mean))


def _lower_bound(differences: Sequence[float]) -> float:
    from scipy.optimize import brentq

    p = p_at_most(differences)
    if p(-1) >= LEVEL / 2:
        return -1.0
    return float(brentq(lambda mean: p(mean) - LEVEL / 2, -1, 1))
