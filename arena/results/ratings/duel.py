"""One bot's score at one table, and the sequential test of `arena compare`."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Final, Literal

from msgspec import Struct

from arena.records.tally import POINT, Tally
from arena.results.ratings.ranges import (
    DEFAULT_MARGIN,
    bounds,
    looks,
    z_fixed,
    z_sequential,
)

Verdict = Literal["better", "worse", "equal", "undecided"]

DEFAULT_MAX_DEALS: Final = 100_000
"""Enough for a verdict at the default margin, even if replaying a deal cancels no luck."""


class Comparison(Struct, frozen=True):
    """`difference` is the new bot's score less its fair share, between `low` and `high`."""

    verdict: Verdict
    difference: float
    low: float
    high: float
    games: int


def score_range(tally: Tally, place: int) -> tuple[float, float, float]:
    """The score at `place` and its 95% range, for a number of deals chosen beforehand."""
    return _ranged(tally, place, z_fixed())


def comparison(tally: Tally, place: int, *, margin: float = DEFAULT_MARGIN) -> Comparison:
    """Judge the bot at `place` against the copies of another that fill the table.

    The range holds however often it is looked at, so play may stop at the first verdict.
    """
    ranged = _ranged(tally, place, z_sequential(max(tally.deals, 1)))
    difference, low, high = (score - 1 / tally.players for score in ranged)
    return Comparison(verdict_of(low, high, margin), difference, low, high, tally.games)


def verdict_of(low: float, high: float, margin: float) -> Verdict:
    """Of the range of a difference in score."""
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "equal" if -margin <= low and high <= margin else "undecided"


def comparison_looks(max_deals: int = DEFAULT_MAX_DEALS) -> Iterator[int]:
    """Deal counts at which to call `comparison`, the last being `max_deals`."""
    yield from takewhile(max_deals.__gt__, looks(first=60))
    yield max_deals


def _ranged(tally: Tally, place: int, z: float) -> tuple[float, float, float]:
    deals, points, whole = tally.deals, tally.points[place], POINT * tally.players
    if not deals:
        return 1 / tally.players, 0.0, 1.0
    score = points / (deals * whole)
    scatter = deals * tally.products[place][place] - points**2
    variance = scatter / (deals**2 * max(deals - 1, 1) * whole**2)
    return score, *bounds(score, variance, 1 / deals, z)
