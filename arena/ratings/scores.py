"""What each bot would score in a full round robin of its group, and the doubt about that.

There are two doubts. One is the luck of the deals. The other arises when some tables were not
played: a bot's score is then corrected for the strength of its company, and what strength does
not explain at the tables played is the measure of what the others might have held.
"""

from math import comb
from typing import Final

import numpy as np

from arena.ratings.ranges import bounds
from arena.ratings.sums import Floats, Sums

ASSUMED_SURPRISE: Final = 0.1
"""Standard deviation, in fair shares, of a table's true score about what strengths predict. Used
only where the tables are too few to measure it, as in a gauntlet of two seats."""
_LEAST_FREEDOM: Final = 3
_BORROWED_FREEDOM: Final = 8  # the weight of the whole group in each bot's measure of surprise


class Scores:
    """`observed` is the mean over the tables played; `expected`, over all that could be."""

    def __init__(self, sums: Sums) -> None:
        bots, players = sums.bots, sums.players
        tables = sums.by_bot(1.0)
        self.observed = sums.by_bot(sums.scores) / tables
        self.complete = len(sums.deals) >= comb(bots, players)
        self.deals_per_table = float(1 / np.mean(1 / sums.deals))
        self.deals_per_bot = self.deals_per_table * float(tables.mean())

        # Least squares for: score at a table = fair share + own strength - the table's mean.
        centre = np.eye(players) - 1 / players
        inverse = np.linalg.inv(sums.by_pair(centre) + 1 / bots) - 1 / bots
        strength = inverse @ sums.by_bot(sums.scores - 1 / players)
        luck = inverse @ sums.by_pair(sums.covariances) @ inverse
        scale = (1 - 1 / players) / (1 - 1 / bots)  # from strength to round robin score
        self._luck = scale**2 * luck
        self._reach = scale * inverse  # the effect of one table's score on the estimates
        self._step = sums.by_bot(sums.deals[:, None] ** -2) / sums.by_bot(1 / sums.deals[:, None])

        self.expected = self.observed
        self._unplayed = np.zeros((bots, bots))
        self._surprise, self._freedom = np.zeros(bots), np.full(bots, np.inf)
        if not self.complete:
            self.expected = (1 / players + scale * strength).clip(0, 1)
            all_played = (np.eye(bots) - 1 / bots) / float(comb(bots - 1, players - 1))
            self._unplayed = scale * (self._reach - all_played) / (1 - 1 / players)
            self._surprise, self._freedom = _surprise(sums, strength, inverse, luck)

    def ranges(self, z: float) -> list[tuple[float, float]]:
        """Each bot's range for its full round robin score, stretched to hold `observed`."""
        variances = np.diag(self._luck + self._schedule(z))
        steps = np.diag(self._reach) * self._step / (1 - 1 / len(self._step))
        columns = (column.tolist() for column in (self.expected, variances, steps))
        ranges = (bounds(*bot, z) for bot in zip(*columns, strict=True))  # type: ignore[call-arg]
        return [
            (min(low, score), max(high, score))
            for (low, high), score in zip(ranges, self.observed.tolist(), strict=True)
        ]

    def doubts(self, z: float) -> Floats:
        """[part][i][j]: squares that add up to the squared half-width for a difference in score.

        The parts are the luck of the deals, deals of a kind not seen yet (as in `bounds`), and the
        tables not played. With x times the deals they shrink by x, by x squared, and not at all.
        """
        step = _of_differences(self._reach) * np.maximum.outer(self._step, self._step) / 2
        luck, schedule = _of_differences(self._luck), _of_differences(self._schedule(z))
        return np.array([z**2 * luck, (z**2 * step) ** 2, z**2 * schedule])

    def _schedule(self, z: float) -> Floats:
        spread = self._surprise * _student(z, self._freedom) / z
        return np.multiply(np.outer(spread, spread), self._unplayed, dtype=np.float64)


def _of_differences(covariance: Floats) -> Floats:
    own = np.diag(covariance)
    return np.maximum(own[:, None] + own - 2 * covariance, 0, dtype=np.float64)


def _surprise(sums: Sums, strength: Floats, inverse: Floats, luck: Floats) -> tuple[Floats, Floats]:
    """How far each bot's tables stray from the fit, beyond luck, and its degrees of freedom."""
    players = sums.players
    centre = np.eye(players) - 1 / players
    misfit = sums.scores - 1 / players - strength[sums.seated] @ centre
    leverage = centre @ sums.at_tables(inverse) @ centre
    by_luck = sums.covariances - 2 * leverage @ sums.covariances
    by_luck += centre @ sums.at_tables(luck) @ centre
    excess = sums.by_bot(misfit**2 - np.einsum("tii->ti", by_luck))
    freedom = sums.by_bot(1 - np.einsum("tii->ti", leverage) / (1 - 1 / players))

    all_freedom = len(sums.deals) * (players - 1) - (sums.bots - 1)
    pooled = excess.sum() / freedom.sum() if all_freedom else 0.0
    if all_freedom < _LEAST_FREEDOM:
        assumed = max(pooled, (ASSUMED_SURPRISE / players) ** 2) ** 0.5
        return np.full(sums.bots, assumed), np.full(sums.bots, np.inf)
    borrowed = (all_freedom - freedom).clip(0, _BORROWED_FREEDOM)
    variance = (excess + borrowed * pooled) / (freedom + borrowed)
    return np.sqrt(variance.clip(0)), freedom + borrowed


def _student(z: float, freedom: Floats) -> Floats:
    """Student's t for the same tail as `z`; within 3% at 95%, from three degrees of freedom."""
    freedom = np.minimum(freedom, 1e6)
    exponent = np.minimum(z**2 * (freedom - 1.5) / (freedom - 1) ** 2, 50)
    return np.sqrt(freedom * np.expm1(exponent), dtype=np.float64)
