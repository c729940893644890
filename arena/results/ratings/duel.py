"""Computes one bot's score at one table, and the verdict of `arena compare`."""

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
"""Enough deals for a verdict at the default margin, even if swapping seats removes no luck."""


class Comparison(Struct, frozen=True):
    """The verdict on whether a new bot is better than an old bot.

    `difference` is the new bot's score minus the score of an equally strong bot (1 / players).
    `low` and `high` are the ends of its 95% confidence interval.
    """

    verdict: Verdict
    difference: float
    low: float
    high: float
    games: int


def score_range(tally: Tally, place: int) -> tuple[float, float, float]:
    """Return one bot's score, and the two ends of its 95% confidence interval.

    `tally` holds one table's results, and `place` is the bot's index in that table's lineup. The
    interval is valid only if the number of deals was chosen before playing.
    """
    return _score_with_interval(tally, place, z_fixed())


def comparison(tally: Tally, place: int, *, margin: float = DEFAULT_MARGIN) -> Comparison:
    """Decide whether one bot is better than the bot whose copies fill the table's other seats.

    `tally` holds the table's results, and `place` is the first bot's index in the lineup. The bots
    are equal if neither is clearly better and their difference is certainly within `margin`. The
    confidence interval stays valid however often it is checked during a run, so the run may stop at
    the first clear verdict.
    """
    ranged = _score_with_interval(tally, place, z_sequential(max(tally.deals, 1)))
    difference, low, high = (score - 1 / tally.players for score in ranged)
    return Comparison(verdict_of(low, high, margin), difference, low, high, tally.games)


def verdict_of(low: float, high: float, margin: float) -> Verdict:
    """Return the verdict for a difference in score whose confidence interval is `low` to `high`.

    The verdict is "better" or "worse" if the interval excludes zero. Otherwise it is "equal" if the
    interval lies within `margin` of zero, and "undecided" if not.
    """
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    return "equal" if -margin <= low and high <= margin else "undecided"


def comparison_looks(max_deals: int = DEFAULT_MAX_DEALS) -> Iterator[int]:
    """Yield the deal counts at which to check which of two bots is better, up to `max_deals`."""
    yield from takewhile(max_deals.__gt__, looks(first=60))
    yield max_deals


def _score_with_interval(tally: Tally, place: int, z: float) -> tuple[float, float, float]:
    """Return one bot's score, and the ends of an interval of `z` standard errors each way.

    `tally` holds one table's results, and `place` is the bot's index among that table's bots.
    """
    deals, points, whole = tally.deals, tally.points[place], POINT * tally.players
    if not deals:
        return 1 / tally.players, 0.0, 1.0
    score = points / (deals * whole)
    scatter = deals * tally.products[place][place] - points**2
    variance = scatter / (deals**2 * max(deals - 1, 1) * whole**2)
    return score, *bounds(score, variance, 1 / deals, z)
