"""Computes how wide a confidence interval must be, in standard errors (the z value).

An interval must be wider if it is checked many times during a run, or if many intervals must all be
right together.
"""

import math
from collections.abc import Iterator
from functools import cache
from statistics import NormalDist
from typing import Final

import numpy as np

ERROR_RATE: Final = 0.05
DEFAULT_MARGIN: Final = 0.01

_MIXTURE_DEALS: Final = 100  # `z_sequential` is smallest at about eight times this many deals
_NORMAL: Final = NormalDist()


def z_fixed(claims: int = 1) -> float:
    """Return the z value (half-width in standard errors) for 95% confidence intervals.

    `claims` is the number of intervals that must all contain their true values. The number of deals
    must be chosen before playing.
    """
    return -_NORMAL.inv_cdf(ERROR_RATE / 2 / max(claims, 1))


def z_opposite(z: float) -> float:
    """Return how many standard errors one side of a lopsided 95% confidence interval needs.

    The other side is `z` standard errors wide. `z` must be larger than `z_fixed()`.
    """
    return -_NORMAL.inv_cdf(ERROR_RATE - _NORMAL.cdf(-z))


def z_sequential(deals: float, claims: int = 1) -> float:
    """Return the z value for 95% intervals that stay valid however often they are checked.

    `deals` is the number of deals played so far. `claims` is the number of intervals that must all
    contain their true values. The formula is Robbins's normal mixture bound.
    """
    growth = math.log1p(deals / _MIXTURE_DEALS)
    return math.sqrt((1 + _MIXTURE_DEALS / deals) * (growth + 2 * math.log(claims / ERROR_RATE)))


@cache
def z_all_pairs(bots: int) -> float:
    """Return the z value for comparing all pairs among `bots` scores with 95% confidence.

    This is based on Tukey's studentized range.
    """
    grid, step = np.linspace(-9, 9, 1801, retstep=True)
    density = np.exp(-(grid**2) / 2) / math.sqrt(2 * math.pi)
    below = np.array([*map(_NORMAL.cdf, grid.tolist())])
    low, high = 0.0, 12.0
    for _ in range(30):
        spread = (low + high) / 2
        inside = np.interp(grid + spread, grid, below) - below
        if bots * step * (density * inside ** (bots - 1)).sum() < 1 - ERROR_RATE:
            low = spread
        else:
            high = spread
    return high / math.sqrt(2)


def bounds(score: float, variance: float, step: float, z: float) -> tuple[float, float]:
    """Return the low and high ends of the confidence interval for a score between 0 and 1.

    `step` is the weight of one deal in the score. The measured variance says nothing about outcomes
    that have not happened yet. So each side also allows for z squared unseen deals with the most
    extreme result, as Wilson's interval does for a count of zero.
    """
    seen, unseen = z * math.sqrt(max(variance, 0.0)), z * z * step
    return (
        max(0.0, score - math.hypot(seen, unseen * score)),
        min(1.0, score + math.hypot(seen, unseen * (1 - score))),
    )


def looks(first: int = 120) -> Iterator[int]:
    """Yield, without end, the numbers of deals per table after which to check the results.

    The numbers are multiples of `first`. They start at `first` and grow in steps of `first`, and
    later by about a quarter each time. The intervals are valid at any other number too, but these
    keep both the checks and the games played after a verdict few. Multiples of 120 use every
    seating order equally often.
    """
    deals = first
    while True:
        yield deals
        deals += max(first, deals // 4 // first * first)
