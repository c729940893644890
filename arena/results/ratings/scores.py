"""Estimates each bot's score in a full round robin, and the uncertainty of that estimate.

The uncertainty has two sources. The first is the luck of the deals. The second exists only when
some tables were not played. A bot's score is then corrected for the strength of its opponents. The
part of the played tables' results that strength does not explain is called the "surprise", and it
is used to estimate how different the unplayed tables could be.
"""

from math import comb, sqrt
from typing import Final

import numpy as np

from arena.results.ratings.ranges import bounds, z_fixed, z_opposite
from arena.results.ratings.sums import Floats, Sums

ASSUMED_SURPRISE: Final = 0.1
"""The assumed standard deviation of a table's true score from the score that strengths predict.

The unit is an average score (1 / players). The value is used only when there are too few tables to
measure it, as in a two-player gauntlet.
"""
# More deals help little once luck's variance is below this share of the schedule's.
_NEGLIGIBLE_LUCK: Final = 0.05
_LEAST_FREEDOM: Final = 3
_BORROWED_FREEDOM: Final = 8  # the weight of the whole group in each bot's measure of surprise


class Scores:
    """The score of each bot in a group of bots that are connected by games, with its uncertainty.

    `observed` is the mean over the tables that were played. `expected` is the estimated mean over
    all possible tables.
    """

    def __init__(self, sums: Sums) -> None:
        bots, players = sums.bots, sums.players
        tables = sums.by_bot(1.0)
        self.observed = sums.by_bot(sums.scores) / tables
        self.deals_per_table = float(1 / np.mean(1 / sums.deals))
        self.deals_per_bot = self.deals_per_table * float(tables.mean())
        own_deals = tables**2 / sums.by_bot(1 / sums.deals[:, None])
        self.deals_range = [float(own_deals.min()), float(own_deals.max())]  # of any one bot

        fit = _Fit(sums)
        self._luck = fit.scale**2 * fit.luck
        self._reach = fit.scale * fit.inverse  # the effect of one table's score on the estimates
        self._step = sums.by_bot(sums.deals[:, None] ** -2) / sums.by_bot(1 / sums.deals[:, None])

        self.expected = self.observed
        self._unplayed = np.zeros((bots, bots))  # the covariance that a surprise of 1 would cause
        self._surprise, self._freedom, self._bias = (
            np.zeros(bots),
            np.full(bots, 1e6),
            np.zeros(bots),
        )
        if len(sums.deals) < comb(bots, players):
            self.expected = (1 / players + fit.scale * fit.strength).clip(0, 1)
            all_played = (np.eye(bots) - 1 / bots) / float(comb(bots - 1, players - 1))
            self._unplayed = fit.scale * (self._reach - all_played) / (1 - 1 / players)
            self._surprise, self._freedom, self._bias = fit.surprise()

    def ranges(self, z: float) -> list[tuple[float, float]]:
        """Return (low, high) for each bot's estimated mean score over all possible opponents.

        This confidence interval reaches about `z` standard errors each way. It is widened to
        include the score that the bot actually got.
        """
        variances = np.diag(self._luck + self._schedule(z))
        steps = np.diag(self._reach) * self._step / (1 - 1 / len(self._step))
        ranges = []
        columns = np.array([self.observed, self.expected, variances, steps])
        for observed, expected, variance, step in columns.T.tolist():
            low, high = bounds(expected, variance, step, z)
            if z == z_fixed() and variance > 0 and not low <= observed <= high:
                # The widened side is wrong less often than allowed, so the other side can be
                # narrower.
                closer = z_opposite(abs(observed - expected) / sqrt(variance))
                low, high = bounds(expected, variance, step, closer)
            ranges.append((min(low, observed), max(high, observed)))
        return ranges

    def doubts(self, z: float) -> Floats:
        """Return the uncertainty of the difference between each two bots' scores, in three parts.

        The array is indexed [part][i][j], and the parts add up to the squared half-width of a
        confidence interval of `z` standard errors. They come from the luck of the deals, from
        outcomes not seen yet (as in `bounds`), and from unplayed tables. With x times as many
        deals, the first part is divided by x and the second by x squared, and the third stays the
        same.
        """
        step = _of_differences(self._reach) * np.maximum.outer(self._step, self._step) / 2
        luck, schedule = _of_differences(self._luck), _of_differences(self._schedule(z))
        return np.array([z**2 * luck, (z**2 * step) ** 2, z**2 * schedule])

    def luck_matters(self, i: int, j: int) -> bool:
        """Return whether more deals would make the score gap of bots `i` and `j` more certain."""
        weights = np.zeros(len(self.observed))
        weights[[i, j]] = 1, -1
        scaled = weights * self._surprise
        schedule = scaled @ self._unplayed @ scaled + (weights @ self._bias) ** 2
        unseen = (z_fixed() * (weights @ self._reach @ weights) * self._step[[i, j]].max()) ** 2
        return bool(weights @ self._luck @ weights + unseen > _NEGLIGIBLE_LUCK * schedule)

    def _schedule(self, z: float) -> Floats:
        """Return the covariance in bots' scores that is due to combinations of bots never played.

        `z` is the z value of the confidence interval for which the covariance will be used.
        """
        spread = self._surprise * _student(z, self._freedom) / z
        covariance = np.outer(spread, spread) * self._unplayed + np.outer(self._bias, self._bias)
        return covariance.astype(np.float64)


class _Fit:
    """Estimates each bot's strength by least squares.

    The model is: score at a table = 1 / players + own strength - mean strength at that table.
    """

    def __init__(self, sums: Sums) -> None:
        self.sums = sums
        self.centre = np.eye(sums.players) - 1 / sums.players
        self.inverse = np.linalg.inv(sums.by_pair(self.centre) + 1 / sums.bots) - 1 / sums.bots
        self.strength, self.misfit = self._explain(sums.scores - 1 / sums.players)
        self.luck = self.inverse @ sums.by_pair(sums.covariances) @ self.inverse  # of `strength`
        self.scale = (1 - 1 / sums.players) / (1 - 1 / sums.bots)  # from strength to score

    def _explain(self, values: Floats) -> tuple[Floats, Floats]:
        """Fit a strength for each bot to the scores in `values`. Return strengths and residuals.

        `values` is indexed by table, then by a bot's index among that table's bots.
        """
        strength = self.inverse @ self.sums.by_bot(values)
        return strength, values - strength[self.sums.seated] @ self.centre

    def surprise(self) -> tuple[Floats, Floats, Floats]:
        """Measure how far each bot's scores differ from what strengths predict, beyond luck.

        Return three arrays, indexed by bot: the standard deviation of that extra difference, its
        degrees of freedom, and the bias in the bot's score from assuming that score is linear in
        strength.
        """
        sums, centre = self.sums, self.centre
        leverage = centre @ sums.at_tables(self.inverse) @ centre
        by_luck = sums.covariances - 2 * leverage @ sums.covariances
        by_luck = np.einsum("tii->ti", by_luck + centre @ sums.at_tables(self.luck) @ centre)
        freedom = sums.by_bot(1 - np.einsum("tii->ti", leverage) / (1 - 1 / sums.players))
        all_freedom = len(sums.deals) * (sums.players - 1) - (sums.bots - 1)

        misfit, bias = self.misfit, np.zeros(sums.bots)
        if all_freedom > _LEAST_FREEDOM and (found := self._curve()):
            curve, bias = found
            left = 1 - 1 / all_freedom
            misfit, by_luck, freedom = misfit - curve, by_luck * left, freedom * left
            all_freedom -= 1
        excess = sums.by_bot(misfit**2 - by_luck)
        pooled = excess.sum() / freedom.sum() if all_freedom else 0.0
        if all_freedom < _LEAST_FREEDOM:
            assumed = sqrt(max(pooled, (ASSUMED_SURPRISE / sums.players) ** 2))
            return np.full(sums.bots, assumed), np.full(sums.bots, 1e6), bias
        borrowed = (all_freedom - freedom).clip(0, _BORROWED_FREEDOM)
        variance = (excess + borrowed * pooled) / (freedom + borrowed)
        return np.sqrt(variance.clip(0)), freedom + borrowed, bias

    def _curve(self) -> tuple[Floats, Floats] | None:
        """Estimate the error that comes from assuming that score is linear in strength.

        Return that part of the residuals and the bias that it causes in each score, or None if luck
        could explain it. This error is large but not random: it cancels out when bots meet evenly,
        and adds up when strong bots met only strong bots.
        """
        bots, players = self.sums.bots, self.sums.players
        own = self.strength[self.sums.seated]
        if players == 2:
            # A wide gap flattens out, since no score passes 0 or 1.
            bend = (own - own[:, ::-1]) ** 3
            over_all = ((self.strength[:, None] - self.strength) ** 3).sum(axis=1) / (bots - 1)
        else:
            # Strong bots have the most to lose in strong company.
            bend = (own * (own.sum(axis=1, keepdims=True) - own)) @ self.centre
            squares = self.strength**2
            over_all = (squares.sum() - bots * squares) / ((bots - 1) * (bots - 2))
            over_all *= (players - 1) * (players - 2) / players
        # `over_all` is each bot's mean of `bend` over all the tables that it could sit at.
        effect, shape = self._explain(bend)
        size, overlap = float((shape**2).sum()), float((shape * self.misfit).sum())
        by_luck = np.einsum("ti,tij,tj", shape, self.sums.covariances, shape)
        if size < 1e-24 or overlap**2 <= z_fixed() ** 2 * by_luck:
            return None
        slope = overlap / size
        return slope * shape, slope * (self.scale * effect - over_all)


def _of_differences(covariance: Floats) -> Floats:
    """Return the variance of the difference between each two values, given their covariance."""
    own = np.diag(covariance)
    variances: Floats = (own[:, None] + own - 2 * covariance).clip(0)
    return variances


def _student(z: float, freedom: Floats) -> Floats:
    """Approximate the value of Student's t that has the same tail probability as the normal `z`.

    At 95% confidence, the error is below 3% for three or more degrees of freedom.
    """
    exponent = z**2 * (freedom - 1.5) / (freedom - 1) ** 2
    t: Floats = np.sqrt(freedom * np.expm1(exponent))
    return t
