"""Computes TrueSkill ratings from counts of wins and draws, so the order of games has no effect.

The method is expectation propagation with one message for each distinct result, weighted by its
count. In the solution, removing any one game from two bots' ratings and rating it again with
`trueskill.rate_1vs1` gives the same ratings. Passing messages one by one would converge very
slowly, so each sweep solves for all the means at once, using Newton's method.
"""

import math
import warnings
from statistics import NormalDist
from typing import Final

import numpy as np

from arena.results.ratings.sums import Floats

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # Python 3.12 and later warn of a backslash in its docstrings
    import trueskill

_SWEEPS: Final = 200
_UNDAMPED_SWEEPS: Final = (
    30  # a fit that needs more sweeps is oscillating, so later sweeps are damped
)
_TOLERANCE: Final = 1e-7
_FARTHEST: Final = 25.0  # standard deviations; the package's functions fail a little beyond


def environment(wins: float, draws: float) -> trueskill.TrueSkill:
    """Return TrueSkill settings in which a bot's skill does not change over time.

    The probability of a draw is estimated from `wins` and `draws`, the counts of each result.
    """
    return trueskill.TrueSkill(
        tau=0,
        draw_probability=(draws + 1) / (wins + draws + 10),
        # The package's default functions are slower, and too imprecise when draws are rare.
        backend=(_cdf, _pdf, NormalDist().inv_cdf),
    )


def fit(beat: Floats, drew: Floats) -> tuple[Floats, Floats]:
    """Return each bot's TrueSkill mean (mu) and uncertainty (sigma).

    `beat[i][j]` counts the wins of bot i over bot j, and `drew[i][j]` counts their draws.
    """
    bots = len(beat)
    won, level = np.nonzero(beat), np.nonzero(np.triu(drew, 1))
    pair = np.concatenate([won, level], axis=1)  # [winner or loser][result]
    wins = len(won[0])
    counts = np.concatenate([beat[won], drew[level]])
    env = environment(float(beat[won].sum()), float(drew[level].sum()))
    draw_margin = trueskill.calc_draw_margin(env.draw_probability, 2, env)
    prior = env.sigma**-2

    def total(values: Floats) -> Floats:
        return np.bincount(pair.ravel(), (values * counts).ravel(), bots).astype(np.float64)

    skill = np.zeros(bots)  # mu minus the prior mean
    pull = np.zeros(len(counts))  # one game's force on its winner's mean, and against its loser's
    told = np.full(pair.shape, 0.25 * env.beta**-2)  # the precision that one game adds
    precision = prior + total(told)
    for sweep in range(_SWEEPS):
        # The two ratings without this game.
        variances = 1 / (precision[pair] - told)
        variance = variances.sum(axis=0)
        lead = skill[pair[0]] - skill[pair[1]] - variance * pull

        scale = np.sqrt(variance + 2 * env.beta**2)
        v, w = _corrections(env, lead / scale, draw_margin / scale, wins)
        curvature = w / scale**2

        # As a straight line in the two means, pull = rest - stiffness * their difference.
        stiffness = curvature / (1 - curvature * variance)
        rest = (v / scale + curvature * lead) / (1 - curvature * variance)
        springs = np.zeros((bots, bots))
        np.add.at(springs, (pair[0], pair[1]), counts * stiffness)
        springs += springs.T
        system = np.diag(prior + springs.sum(axis=1)) - springs
        before = np.concatenate([skill, precision**-0.5])
        skill = np.linalg.solve(system, total(np.array([rest, -rest]))).astype(np.float64)
        skill -= skill.mean()  # the exact mean is 0, but rounding errors add up over many games
        pull = rest - stiffness * (skill[pair[0]] - skill[pair[1]])

        # For a very uneven pair, w changes with v by orders of magnitude. Using w from before the
        # means moved would make the sigma of a bot that always loses oscillate for ever.
        moved = (pull * scale)[:wins] / v[:wins]
        curvature[:wins] = np.minimum(w[:wins] * moved.clip(0.25, 4), 1) / scale[:wins] ** 2
        damping = 1.0 if sweep < _UNDAMPED_SWEEPS else 0.3
        told += damping * (curvature / (1 - curvature * variances) - told)
        precision = prior + total(told)
        if np.abs(np.concatenate([skill, precision**-0.5]) - before).max() < _TOLERANCE:
            break
    return env.mu + skill, precision**-0.5


def _corrections(
    env: trueskill.TrueSkill, leads: Floats, margins: Floats, wins: int
) -> tuple[Floats, Floats]:
    """Return TrueSkill's corrections to the mean (v) and the variance (w) for each result.

    `leads` holds each result's difference in skill, and `margins` its draw margin, both divided by
    the standard deviation of the difference in performance. The first `wins` results are wins, and
    the rest are draws.
    """
    lead, margin = leads.clip(-_FARTHEST, _FARTHEST).tolist(), margins.tolist()
    won, level = (lead[:wins], margin[:wins]), (lead[wins:], margin[wins:])
    v = np.array([*map(env.v_win, *won), *map(env.v_draw, *level)])
    w = np.array([*map(env.w_win, *won), *map(env.w_draw, *level)])
    return v, w.clip(0, 1)


def _cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * 0.7071067811865476)


def _pdf(x: float) -> float:
    return 0.3989422804014327 * math.exp(-0.5 * x * x)
