"""benchmarks/first_places.py in small."""

import numpy as np
from first_places import League


def test_the_first_places_take_far_fewer_games_than_even_play_and_are_seldom_wrong():
    league, rng = League(np.linspace(0.35, 0.65, 16), pool_deals=300), np.random.default_rng(1)
    games, wrong, covered, misranked = np.mean([league.settle(1, rng) for _ in range(20)], 0)
    assert games < 0.4 * np.mean([league.settle(1, rng, evenly=True).games for _ in range(4)])
    assert max(wrong, misranked) <= 0.065 and covered >= 0.935
