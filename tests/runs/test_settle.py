"""benchmarks/first_places.py in small."""

import numpy as np
from first_places import League, one_just_ahead


def test_the_first_places_take_at_most_a_third_of_the_games_of_even_play():
    league, rng = League(np.linspace(0.35, 0.65, 60), pool_deals=300), np.random.default_rng(1)
    runs = [league.settle(3, rng) for _ in range(3)]
    assert np.mean([run.games for run in runs]) < league.settle(3, rng, evenly=True).games / 3
    assert not any(run.wrong for run in runs)


def test_a_winner_who_leads_by_just_over_the_margin_is_found():
    league, rng = one_just_ahead(4, margin=0.03), np.random.default_rng(1)
    runs = [league.settle(1, rng, margin=0.03) for _ in range(30)]
    _, wrong, covered, misranked = np.mean(runs, 0)
    assert max(wrong, misranked) <= 0.065 and covered >= 0.935
