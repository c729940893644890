import math

import numpy as np
import pytest
import trueskill

from arena.results.ratings.skill import environment, fit


def passed_one_by_one(beat, drew):
    """Expectation propagation the slow way: a message for each game, each from `rate_1vs1`."""
    games = [(i, j, False) for (i, j), count in np.ndenumerate(beat) for _ in range(int(count))]
    games += [(i, j, True) for (i, j), n in np.ndenumerate(np.triu(drew)) for _ in range(int(n))]
    draws = sum(drawn for *_, drawn in games)
    env = trueskill.TrueSkill(tau=0, draw_probability=(draws + 1) / (len(games) + 10))
    beliefs = [env.create_rating() for _ in beat]
    messages = [[trueskill.mathematics.Gaussian()] * 2 for _ in games]
    for _ in range(120):
        for (*pair, drawn), sent in zip(games, messages, strict=True):
            without = [beliefs[bot] / message for bot, message in zip(pair, sent, strict=True)]
            ratings = (env.create_rating(belief.mu, belief.sigma) for belief in without)
            for side, rated in enumerate(trueskill.rate_1vs1(*ratings, drawn=drawn, env=env)):
                beliefs[pair[side]], sent[side] = rated, rated / without[side]
    return [belief.mu for belief in beliefs], [belief.sigma for belief in beliefs]


@pytest.mark.parametrize(
    ("beat", "drew"),
    [
        ([[0, 1], [0, 0]], [[0, 0], [0, 0]]),
        ([[0, 12], [0, 0]], [[0, 0], [0, 0]]),
        ([[0, 5, 3], [2, 0, 4], [1, 0, 0]], [[0, 2, 0], [2, 0, 1], [0, 1, 0]]),
    ],
)
def test_the_fit_is_what_rate_1vs1_gives(beat, drew):
    beat, drew = np.array(beat, float), np.array(drew, float)
    assert np.allclose(fit(beat, drew), passed_one_by_one(beat, drew), atol=1e-3, rtol=0)


@pytest.mark.parametrize(("wins", "losses"), [(1e3, 0), (1e5, 0), (1e5, 1), (600, 400)])
def test_large_counts_reach_the_fixed_point_of_rate_1vs1(wins, losses):
    (mu, _), (sigma, _) = fit(np.array([[0, wins], [losses, 0]]), np.zeros((2, 2)))
    env = environment(wins + losses, 0)
    ours, theirs = env.create_rating(mu, sigma), env.create_rating(50 - mu, sigma)
    rebuilt = trueskill.mathematics.Gaussian(env.mu, env.sigma)
    for won, count in ((True, wins), (False, losses)):
        if not count:
            continue
        sent = [trueskill.mathematics.Gaussian()] * 2
        for _ in range(200):
            without = [ours / sent[0], theirs / sent[1]]
            pair = [env.create_rating(belief.mu, belief.sigma) for belief in without]
            order = slice(None, None, 1 if won else -1)
            rated = trueskill.rate_1vs1(*pair[order], env=env)[order]
            sent = [after / before for after, before in zip(rated, without, strict=True)]
        rebuilt.pi += count * sent[0].pi
        rebuilt.tau += count * sent[0].tau
    assert (rebuilt.mu, rebuilt.sigma) == pytest.approx((mu, sigma), abs=1e-3)


def test_the_gap_in_mu_predicts_the_score():
    (first, second), _ = fit(np.array([[0, 760_000.0], [240_000, 0]]), np.zeros((2, 2)))
    chance = trueskill.TrueSkill().cdf((first - second) / (math.sqrt(2) * trueskill.BETA))
    assert chance == pytest.approx(0.76, abs=1e-4)


def test_wild_counts_converge_to_one_answer_whatever_the_numbering():
    rng = np.random.default_rng(0)
    for _ in range(150):
        bots = rng.integers(2, 8)
        beat, drew = (10 ** rng.uniform(0, 7, (2, bots, bots))).round()
        beat *= (rng.random(beat.shape) < 0.5) * (1 - np.eye(bots))
        drew = np.triu(drew * (rng.random(drew.shape) < 0.2), 1)
        beat[0, 1] += 1
        mu, sigma = fit(beat, drew + drew.T)
        assert np.isfinite(mu).all()
        assert ((sigma > 0) & (sigma <= trueskill.SIGMA + 1e-9)).all()
        backwards = np.array(fit(beat[::-1, ::-1], (drew + drew.T)[::-1, ::-1]))[:, ::-1]
        assert np.allclose(backwards, (mu, sigma), atol=1e-4, rtol=0)
