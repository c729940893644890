"""Version 2 of the encoding, the network, and the samples that use a network."""

import zlib
from random import Random

import numpy as np
import pytest

from arena.rl import Network, action_of, encode, encode_batch, layout, vector_env
from arena.rl.features import SHAPES
from arena.roster.discover import sample_paths
from arena.roster.samples import load_sample
from arena.search import make_view, new_game, sample
from arena.workbench.train.learner import backward, new_weights

TABLES = [("classic", 2), ("classic", 6), ("family", 2), ("family", 4)]


def views_of(rules, players, games=4):
    """Views from games of random moves, which include draws by choice."""
    rng = Random(0)
    for seed in range(games):
        game = new_game(rules=rules, players=players, seed=seed)
        while not game.end and game.tricks < 40:
            yield game.view()
            game.play(rng.choice(game.moves))


def held_by_others(view):
    """The estimate for each of the 52 plain cards, by action number."""
    suits = encode(view, 2)[layout(2)["suits"]].reshape(SHAPES["suits"])
    return suits[:, 57:70].T.ravel()


def test_version_2_and_the_champions_moves_are_the_same_on_every_machine():
    views = [view for table in TABLES for view in views_of(*table)]
    seen = encode_batch(views, version=2)["observation"]
    assert (seen * 32 == np.round(seen * 32)).all() and 0 <= seen.min() <= seen.max() <= 8
    assert zlib.crc32((seen * 32).astype("<i2").tobytes()) == 325536612

    network = Network.load(sample_paths()["champion"] / "weights.npz")
    at = network.forward(seen)
    # The last sum is the likeliest to be rounded. It has 42 binary places, which leaves 11 bits.
    largest = (at.second @ abs(network.weights["cards"]))[..., 13:]
    assert np.einsum("nst,nstr->nsr", largest, at.traits).max() < 2**10
    assert (at.scores * 2**42 % 1 == 0).all()
    assert (at.scores[:50] == [network.forward(row[None]).scores[0] for row in seen[:50]]).all()


@pytest.mark.parametrize(("rules", "players"), TABLES)
def test_training_sees_what_a_bot_would_encode(rules, players):
    games = vector_env(4, rules=rules, players=players, opponent="counter", version=2)
    seen, _ = games.reset(seed=1)
    for _ in range(60):
        for row in np.flatnonzero(seen["action_mask"].any(axis=1)):
            assert (seen["observation"][row] == encode(games.view(row), 2)).all()
        seen = games.step(seen["action_mask"].argmax(axis=1))[0]


def test_the_estimates_follow_draws_and_show_no_secret():
    game = new_game(["AH 3H AS KS", "2C 3C 4C 5C"], stock="9D 2H")
    game.play("AH")  # seat 1 has to draw for hearts
    held = held_by_others(game.view())
    assert not held[2::4].any() and held.sum() == pytest.approx(5, abs=0.6)
    for view in views_of("family", 3, games=1):
        assert (encode(sample(view).view(), 2) == encode(view, 2)).all()
    assert held_by_others(make_view("2C", hand_sizes=[1, 26])).max() == 0.5


def test_after_a_reshuffle_the_other_hand_is_known():
    for seed in range(50):
        game = new_game(seed=seed)
        while not game.end and not any(event.type == "reshuffle" for event in game.history):
            before = game.hands
            game.play(game.legal[0])
        if not game.end:
            other, held = 1 - game.seat, held_by_others(game.view())
            kept = {*before[other]} & {*game.hands[other]} - {"JK"}
            assert kept and all(held[action_of(card)] == 1 for card in kept)
            return
    pytest.fail("no game had a reshuffle")


def test_views_of_one_long_game_can_be_encoded_in_any_order():
    game = next(
        game
        for game in (new_game(seed=seed) for seed in range(100))
        if not game.play_out("counter", tricks=90) and not game.end
    )
    late = game.view()
    early = game.view()
    early._memory, early._tokens_length = late._memory, late._memory.tokens.rindex(" t", 0, 1100)
    expected = [encode(view, 2) for view in (late, early)]
    batch = encode_batch([early, late, early, late], 2)["observation"]
    assert (batch == expected[::-1] * 2).all()


def test_learned_plays_the_same_moves_in_a_larger_network():
    views = [view for table in TABLES for view in views_of(*table, games=2)]
    network = Network.load(sample_paths()["learned"] / "weights.npz")
    larger = new_weights(np.random.default_rng(0), network.weights)
    larger = Network({name: part.astype(float) for name, part in larger.items()})
    expected = [*map(load_sample("learned")(), views)]
    assert network.play_batch(views) == larger.play_batch(views) == expected


def test_backpropagation_agrees_with_a_small_step():
    rng = np.random.default_rng(0)
    weights = {name: part.astype(float) for name, part in new_weights(rng).items()}
    seen = encode_batch(views_of("family", 3, games=1), version=2)["observation"]
    d_scores, d_points = rng.normal(size=(len(seen), 54)), rng.normal(size=len(seen))

    def total(weights):
        at = Network(weights).forward(seen)
        return (at.scores * d_scores).sum() + at.points @ d_points

    for name, slope in backward(
        weights, Network(weights).forward(seen), d_scores, d_points
    ).items():
        step = rng.normal(size=slope.shape) * 1e-8
        change = total(weights | {name: weights[name] + step}) - total(weights)
        assert change == pytest.approx((slope * step).sum(), rel=1e-3), name
