"""Compares two bots that played the same opponents on the same deals, one deal at a time."""

import numpy as np
from numpy.typing import NDArray

from arena.results.ratings.duel import Comparison, verdict_of
from arena.results.ratings.ranges import bounds, z_sequential

Scores = NDArray[np.float64]
"""A bot's average points per game in each deal."""


def mean_range(differences: Scores, z: float) -> tuple[float, float, float]:
    """Return the mean of per-deal score differences, and both ends of its confidence interval.

    The interval reaches about `z` standard errors to each side.
    """
    deals = len(differences)
    if not deals:
        return 0.0, -1.0, 1.0
    mean = float(differences.mean())
    variance = float(differences.var()) / max(deals - 1, 1)
    low, high = bounds((1 + mean) / 2, variance / 4, 1 / deals, z)
    return mean, 2 * low - 1, 2 * high - 1


def score_range(scores: Scores) -> tuple[float, float, float]:
    """Return the mean of a bot's per-deal `scores`, and the ends of its 95% confidence interval.

    The interval stays valid however often it is checked during a run.
    """
    deals, mean = len(scores), float(scores.mean())
    variance = float(scores.var()) / max(deals - 1, 1)
    return mean, *bounds(mean, variance, 1 / deals, z_sequential(deals))


def paired_comparison(new: Scores, old: Scores, *, games: int, margin: float) -> Comparison:
    """Decide from their per-deal scores whether the new bot is better than the old bot.

    The verdict stays valid however often it is checked during a run. The bots are equal if neither
    is clearly better and their difference is certainly within `margin`. `games`, the number of
    games behind the scores, is only copied into the result.
    """
    difference, low, high = mean_range(new - old, z_sequential(max(len(new), 1)))
    return Comparison(verdict_of(low, high, margin), difference, low, high, games)
