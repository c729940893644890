"""The encoding and the PettingZoo environment."""

import subprocess
import sys

import numpy as np
import pytest
from msgspec import structs
from pettingzoo.test import api_test, render_test, seed_test

from arena import DRAW, Move
from arena.errors import ArenaError
from arena.game.rules import CLASSIC
from arena.rl import ACTIONS, action_mask, action_of, encode, env, layout, move_of
from arena.search import make_view, new_game, sample

each_table = pytest.mark.parametrize(
    ("rules", "players"), [("classic", 2), ("classic", 6), ("family", 2), ("family", 5)]
)


# Both warnings are for any environment that carries its action mask in a dict.
@pytest.mark.filterwarnings("ignore:Action mask numpy array is all zeros")
@pytest.mark.filterwarnings("ignore:Observation (space|is not a NumPy)")
@each_table
def test_pettingzoo_accepts_the_environment(rules, players):
    api_test(env(rules=rules, players=players))
    seed_test(lambda: env(rules=rules, players=players))


def test_pettingzoo_accepts_the_rendering():
    render_test(env)


@each_table
def test_an_episode_is_a_game_and_its_rewards_are_the_points(rules, players):
    table = env(rules=rules, players=players)
    table.reset(seed=np.int64(1))
    first_hands = set()
    for _ in range(10):
        table.reset()
        first_hands.add(table.view("seat_0").hand)
        rewards = {}
        for agent in table.agent_iter():
            seen, rewards[agent], over, _, info = table.last()
            view = table.view(agent)
            assert (seen["observation"] == encode(view)).all()
            allowed = [move_of(action) for action in np.flatnonzero(seen["action_mask"])]
            assert allowed == [*view.legal, *[DRAW] * view.can_draw]
            table.step(None if over else action_of(view.rng.choice(allowed)))
        assert sum(rewards.values()) == pytest.approx(1)
        if info["end"] == "out":
            assert rewards[f"seat_{view.hand_sizes.index(0)}"] == 1
    assert len(first_hands) == 10


def test_a_wrong_action_is_refused_and_changes_nothing():
    table = env(render_mode="ansi")
    table.reset(seed=0)
    before = table.render()
    for action in (action_of(DRAW), -1, 54, 1.5, "2C", None):
        with pytest.raises(ArenaError):
            table.step(action)
    assert table.render() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 6, "rules": "family"}, "2 to 5 players"),
        ({"rules": "uno"}, "no rules called"),
        ({"version": 3}, "no encoding version 3"),
        ({"render_mode": "rgb_array"}, "render_mode must be"),
        ({"rules": structs.replace(CLASSIC, hand_size=1)}, "before anyone has a choice"),
    ],
)
def test_a_wrong_environment_is_refused(options, message):
    with pytest.raises(ArenaError, match=message):
        env(**options).reset()


def test_action_numbers_never_change():
    assert len(ACTIONS) == 54
    assert [move_of(n) for n in (0, 1, 4, 51, 52, 53)] == ["2C", "2D", "3C", "AS", "JK", DRAW]
    assert [action_of(move) for move in ACTIONS] == list(range(54))
    assert action_of("as") == action_of(Move("AS", announce=False)) == 51
    with pytest.raises(ArenaError, match="not a move"):
        action_of("10S")
    assert np.flatnonzero(action_mask(make_view("JK 2C", trick="5H"))).tolist() == [52, 53]


def test_version_1_never_changes():
    hands = ["2S 3C AH KS", "4D 5D 4S", "6H 7H 3S 8S JK JK"]
    game = new_game(hands, upcard="9H", stock="2H", rules="family")
    for card in ("AH", "2H", "6H", "KS", "4S"):
        if card in game.legal:  # AH is forced
            game.play(card)
    vector = encode(game.view(), version=1)

    def cards(text):
        return dict.fromkeys(map(action_of, text.split()), 1)

    seen = cards("7H 3S 8S KS 4S 9H AH 2H 6H")
    expected = {
        "hand": (0, cards("7H 3S 8S JK") | {53: 1}),
        "trick": (54, cards("KS 4S")),
        "to_beat": (108, cards("KS")),
        "discards": (162, cards("9H AH 2H 6H")),
        "unseen": (216, {number: 1 for number in range(52) if number not in seen}),
        "suit": (270, {3: 1}),
        "leading": (274, {}),
        "can_draw": (275, {}),
        "seated": (276, {0: 1, 1: 1, 2: 1}),
        "played": (282, {1: 1, 2: 1}),
        "winning": (288, {1: 1}),
        "hand_sizes": (294, {0: 5 / 54, 1: 2 / 54, 2: 2 / 54}),
        "short_hands": (300, {4 + 1: 1, 8 + 1: 1}),
        "voids": (324, {8 + 2: 1}),
        "stock_size": (348, {0: 39 / 54}),
        "tricks": (349, {0: 1 / 200}),
        "jokers": (350, {0: 1}),
        "keep_drawing": (351, {0: 1}),
    }
    assert (vector.shape, vector.dtype) == ((352,), np.float32)
    assert list(layout()) == list(expected)
    for name, part in layout().items():
        found = {place: value for place, value in enumerate(vector[part].tolist()) if value}
        assert (part.start, found) == (expected[name][0], pytest.approx(expected[name][1])), name


@each_table
def test_the_encoding_counts_every_card_once_and_shows_no_secret(rules, players):
    parts = layout()
    for seed in range(5):
        game = new_game(rules=rules, players=players, seed=seed)
        while not game.end:
            vector = encode(game.view())
            assert 0 <= vector.min() <= vector.max() <= 1
            piles = sum(vector[parts[name]] for name in ("hand", "trick", "discards", "unseen"))
            assert piles[:52].tolist() == [1] * 52
            assert piles[52:].sum() == game.rules.jokers
            assert (encode(sample(game.view()).view()) == vector).all()
            game.play(game.rng.choice(game.moves))


def test_only_the_environment_needs_pettingzoo():
    script = """
import sys
sys.modules["pettingzoo"] = sys.modules["gymnasium"] = None
from arena.rl import encode, env
from arena.search import make_view
print(len(encode(make_view("2C"))))
env()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "352\n"
    assert "ArenaError: The environment needs PettingZoo" in done.stderr


def test_the_state_shows_every_hand_and_the_order_of_the_stock():
    table = env(rules="family", players=3)
    table.reset(seed=4)
    state, game = table.state(), table.unwrapped._game
    assert table.state_space.contains(state)
    assert (state[:352] == table.observe("seat_0")["observation"]).all()
    *hands, stock = state[352:-6].reshape(7, 54)
    for seat, hand in enumerate(game.hands):
        assert {move_of(min(n, 52)) for n in np.flatnonzero(hands[seat])} == {*hand}
    order = np.argsort(-stock)[: game.stock_size]
    assert tuple(move_of(min(n, 52)) for n in order) == game.stock
    assert np.flatnonzero(state[-6:]).tolist() == [game.seat]


KEEPS_STATE = """
told = {}

def play_batch(views):
    for view in views:
        seat, history = told.get(view.game, (view.seat, ()))
        assert (view.seat, view.history[: len(history)]) == (seat, history)
        assert len(history) < len(view.history) or not history
        assert history or sum(e.type == "trick" for e in view.history) < 10
        told[view.game] = view.seat, view.history
    return [view.legal[0] for view in views]
"""


def test_a_batched_bot_can_keep_state_by_the_games_number(project):
    project.bot("keeper", KEEPS_STATE)
    options = ("--deals", 100, "--seed", "state", "--workers", 1, *project.short_games(20))
    result = project.json("tournament", "keeper", "lowest", *options)
    assert result["games"] == 200
    assert not any(row["faults"] for row in result["ratings"])
