"""Intervals and tests, on scipy."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


def mean_interval(scores: Sequence[float], weights: Sequence[float] | None = None) -> tuple[float, float]:
    """A 95% interval for the mean of one score from 0 to 1 for each task. Average a task's repeats first.

    For scores that are all 0 or 1 this is Wilson's. Graded scores vary less, so they count as the number of
    0-or-1 tasks that would be as precise. The interval always allows for a 0 or a 1 that the sample has missed.
    Tasks of unequal weight count as fewer, by Kish's effective sample size.
    """
    weights = weights or [1] * len(scores)
    mean, count = fmean(scores, weights), sum(weights) ** 2 / sum(each**2 for each in weights)
    variance = fmean([(score - mean) ** 2 for score in scores], weights)
    widest = mean * (1 - mean)
    pull = _Z**2 / count * (variance / widest if widest else 1)
    centre, margin = (mean + pull / 2) / (1 + pull), math.sqrt(pull * widest + pull**2 / 4) / (1 + pull)
    unseen = _Z**2 / (count + _Z**2)
    low, high = min(centre - margin, mean * (1 - unseen)), max(centre + margin, mean + (1 - mean) * unseen)
    return max(0.0, low), min(1.0, high)


def percentiles(values: Sequence[float], wanted: Sequence[int]) -> list[float]:
    import numpy as np

    return [float(each) for each in np.percentile(values, wanted)]


def sign_test(wins: int, losses: int) -> float:
    """One-sided p: the chance of at least this many wins, if wins and losses were equally likely."""
    from scipy.special import bdtr

    return float(bdtr(losses, wins + losses, 0.5)) if wins else 1.0


def fisher_test(successes: int, count: int, other_successes: int, other_count: int) -> float:
    """Two-sided p for two shares, without pairing."""
    import numpy as np
    from scipy.stats import fisher_exact

    counts = np.array([[successes, count - successes], [other_successes, other_count - other_successes]])
    return float(fisher_exact(counts).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p, raised so that the chance of any false finding among them all stays at the stated level."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted


def pass_hat(trials: Sequence[Sequence[float]], k: int) -> float:
    """pass^k: the chance that k repeats of a task all earn the full score. `trials` has each task's scores."""
    return fmean(math.comb(list(scores).count(1), k) / math.comb(len(scores), k) for scores in trials)
