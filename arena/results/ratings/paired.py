"""Two bots that met the same opponents on the same deals, judged deal by deal."""

import numpy as np
from numpy.typing import NDArray

from arena.results.ratings.duel import Comparison, verdict_of
from arena.results.ratings.ranges import bounds, z_sequential

Scores = NDArray[np.float64]
"""For each deal, a bot's mean points a game."""


def mean_range(differences: Scores, z: float) -> tuple[float, float, float]:
    """The mean of differences between two scores, one for each deal, and its range."""
    deals = len(differences)
    if not deals:
        return 0.0, -1.0, 1.0
    mean = float(differences.mean())
    variance = float(differences.var()) / max(deals - 1, 1)
    low, high = bounds((1 + mean) / 2, variance / 4, 1 / deals, z)
    return mean, 2 * low - 1, 2 * high - 1


def score_range(scores: Scores) -> tuple[float, float, float]:
    """One bot's own score, with a range that holds at every look."""
    deals, mean = len(scores), float(scores.mean())
    variance = float(scores.var()) / max(deals - 1, 1)
    return mean, *bounds(mean, variance, 1 / deals, z_sequential(deals))


def paired_comparison(new: Scores, old: Scores, *, games: int, margin: float) -> Comparison:
    """Like `comparison`, it holds however often it is looked at."""
    difference, low, high = mean_range(new - old, z_sequential(max(len(new), 1)))
    return Comparison(verdict_of(low, high, margin), difference, low, high, games)
