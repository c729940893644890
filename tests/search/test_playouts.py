"""Playouts and named policies, inside the engine."""

import pickle
import runpy
from random import Random

import pytest

from arena import DRAW, Move
from arena.errors import ArenaError
from arena.search import make_view, new_game, playouts, sample, samples
from arena.search.sample_bots import sample_paths


@pytest.mark.parametrize(("rules", "players"), [("classic", 2), ("classic", 6), ("family", 3)])
@pytest.mark.parametrize("name", ["counter", "highest", "lowest"])
def test_a_named_policy_plays_as_its_sample_bot(name, rules, players):
    bot = runpy.run_path(sample_paths()[name])
    for seed in range(15):
        game = new_game(rules=rules, players=players, seed=seed)
        plays = [bot["Bot"]().play if "Bot" in bot else bot["play"] for _ in range(players)]
        twin = game.copy()
        game.play_out(name, tricks=25)
        twin.play_out(lambda game, plays=plays: plays[game.seat](game.view()), tricks=25)
        assert (game.history, game.hands) == (twin.history, twin.hands)


@pytest.mark.parametrize("policy", ["random", "counter"])
def test_playouts_agree_with_samples_played_out_one_by_one(policy):
    game = new_game(players=3, seed=4)
    game.play_out("lowest", tricks=3)
    view, count = game.view(), 3000
    points = dict.fromkeys(view.legal, 0.0)
    for guess in samples(view, count):
        for card in view.legal:
            trial = guess.copy()
            trial.play(card)
            trial.play_out(None if policy == "random" else policy)
            points[card] += trial.points[view.seat] / count
    assert max(points.values()) - min(points.values()) > 0.02
    assert playouts(view, 10 * count, policy=policy) == pytest.approx(points, abs=0.03)


def test_a_move_has_the_same_luck_whatever_else_is_tried():
    view = make_view("2H TH AS JK", trick="9H")
    points = playouts(view, 50, rng=Random(1))
    assert [*points] == [*view.legal]
    assert playouts(view, 50, moves=["TH"], rng=Random(1)) == {"TH": points["TH"]}
    assert playouts(view, 50, rng=Random(2)) != points


def test_sure_wins_draws_and_missed_calls_are_tried_as_such():
    quiet = Move("JK", announce=False)
    points = playouts(make_view("2C JK"), 200, moves=["JK", quiet])
    assert points["JK"] > 0.95 > 0.8 > points[quiet]
    view = make_view("3C 4D 8H", trick="9H", drawn="4D 8H", rules="family")
    assert [*playouts(view, 5)] == ["8H", DRAW]


def test_a_stopped_playout_is_a_tie():
    assert {*playouts(new_game(players=4).view(), 20, tricks=1).values()} == {0.25}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "count must be a whole number"),
        ({"tricks": -1}, "tricks must be a whole number"),
        ({"policy": "best"}, "Use one of: random"),
        ({"moves": "2H"}, "must be a list"),
        ({"moves": ["AS"]}, "Choose from 2H TH JK"),
        ({"moves": [DRAW]}, "Choose from 2H TH JK"),
    ],
)
def test_wrong_playouts_are_refused(options, message):
    with pytest.raises(ArenaError, match=message):
        playouts(make_view("2H TH AS JK", trick="9H"), **{"count": 1} | options)


def test_a_sampled_game_goes_on_alike_from_a_pickle():
    for seed in range(10):
        game = sample(new_game(rules="family", players=3, seed=seed).view())
        twin = pickle.loads(pickle.dumps(game))
        for either in (game, twin):
            either.play_out()
        assert (twin.history, twin.points) == (game.history, game.points)
