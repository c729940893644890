"""How many standard errors a range needs: for one look or many, and one claim or many."""

import math
from collections.abc import Iterator
from functools import cache
from statistics import NormalDist
from typing import Final

import numpy as np

ERROR_RATE: Final = 0.05
DEFAULT_MARGIN: Final = 0.01

_MIXTURE_DEALS: Final = 100  # sequential ranges are tightest at about eight times this many deals
_NORMAL: Final = NormalDist()


def z_fixed(claims: int = 1) -> float:
    """For `claims` ranges that must all hold, at a number of deals chosen beforehand."""
    return -_NORMAL.inv_cdf(ERROR_RATE / 2 / max(claims, 1))


def z_opposite(z: float) -> float:
    """For one side of a range whose other side reaches out `z`, which is past `z_fixed()`."""
    return -_NORMAL.inv_cdf(ERROR_RATE - _NORMAL.cdf(-z))


def z_sequential(deals: float, claims: int = 1) -> float:
    """The same for ranges that hold at every look at once: Robbins's normal mixture bound."""
    growth = math.log1p(deals / _MIXTURE_DEALS)
    return math.sqrt((1 + _MIXTURE_DEALS / deals) * (growth + 2 * math.log(claims / ERROR_RATE)))


@cache
def z_all_pairs(bots: int) -> float:
    """For the differences between all pairs of `bots` scores: Tukey's studentized range."""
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
    """The range of a score between 0 and 1, of which one deal is the fraction `step`.

    A variance says nothing of outcomes that have not happened yet. So each side also allows for
    z squared unseen deals at its extreme, which is what Wilson's interval gives a count of zero.
    """
    seen, unseen = z * math.sqrt(max(variance, 0.0)), z * z * step
    return (
        max(0.0, score - math.hypot(seen, unseen * score)),
        min(1.0, score + math.hypot(seen, unseen * (1 - score))),
    )


def looks(first: int = 120) -> Iterator[int]:
    """Deals per table at which to look, without end: each about a quarter more than the last.

    Sequential ranges hold at any other count too. These keep down both the work of looking and
    the games played past a verdict; multiples of 120 use every order of the table equally often.
    """
    deals = first
    while True:
        yield deals
        deals += max(first, deals // 4 // first * first)
