"""Whatever a caller passes in, the engine raises or plays on, and stays within its memory.

docs/speed.md says how to run these under AddressSanitizer, which sees what a plain run misses.
"""

import contextlib
import copy
import pickle
import struct
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from arena import Event
from arena.errors import ArenaError
from arena.game import native
from arena.game.cards import CARDS, TEXTS
from arena.game.deal import Deal
from arena.game.position import Position
from arena.game.rules import CLASSIC, FAMILY, Rules
from arena.game.state import State
from arena.game.view import view_of
from arena.rl import encode, encode_batch
from arena.search import new_game, playouts, samples, voids

REFUSALS = (ArenaError, ArithmeticError, AssertionError, LookupError, TypeError, ValueError)
numbers = st.integers(-3, 70) | st.sampled_from([-(2**31), 2**31 - 1, 2**40, 2**70])
card = st.sampled_from([*CARDS.values()])
cards = st.lists(card, max_size=70) | st.builds(lambda one, n: [one] * n, card, st.integers(0, 70))
event = st.builds(Event, st.sampled_from(["play", "draw", "trick", "reshuffle"]), numbers, card)
changes = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("seat", "players", "stock_size", "_tokens_length"), numbers),
        **dict.fromkeys(("hand", "legal", "discards"), cards),
        "can_draw": st.booleans(),
        "suit": st.sampled_from(["C", "", "CD", "X", None]),
        "trick": st.lists(st.tuples(numbers, card), max_size=9),
        "upcard": card,
        "hand_sizes": st.lists(numbers, max_size=8),
        "history": st.lists(event, max_size=20).map(tuple),
    },
)


@given(st.integers(0, 99), changes, st.integers(1, 3))
def test_a_view_that_was_tampered_with(seed, changes, count):
    game = new_game(rules="family", players=3, seed=seed)
    game.play_out("counter", tricks=seed % 8)
    view = game.view()
    for name in sorted(changes, key=lambda name: hash((seed, len(name))))[:count]:
        setattr(view, name, changes[name])
    for use in (
        encode,
        voids,
        lambda view: encode_batch([view]),
        lambda view: playouts(view, 3, policy="counter"),
        lambda view: [guess.play_out("random") for guess in samples(view, 2)],
    ):
        with contextlib.suppress(*REFUSALS):
            use(view)


@given(st.lists(cards, max_size=8), cards, st.lists(numbers, max_size=70), st.integers(0, 99))
def test_a_table_of_impossible_cards(hands, stock, reshuffled, seed):
    rng = Random(seed)
    with contextlib.suppress(*REFUSALS):
        state = State.of_cards(FAMILY, hands, stock, None, lambda *_: reshuffled)
        for _ in range(300):
            encode(view_of(state, state.turn))
            if rng.random() < 0.1:
                state.fault("crash")
            else:
                state.play(rng.choice(state.legal), announce=False)


@given(st.lists(st.integers(-(2**31), 2**31 - 1) | st.integers(0, 4700), max_size=200))
def test_events_of_no_game(codes):
    position, state = Position(), Deal(CLASSIC, 2, b"").start()
    for code in codes:
        with contextlib.suppress(IndexError):
            position.follow(code)
    with contextlib.suppress(*REFUSALS):
        state.log = codes
        state.tokens_for(0)
    with contextlib.suppress(*REFUSALS):
        state.resume(position, [["2C", "3D"], ["4C", "5H"]], 0)
        state.settle()
        encode(view_of(state, 0))


@pytest.mark.parametrize(
    "wrong",
    [
        lambda state: State(CLASSIC, 7),
        lambda state: State(CLASSIC, 0),
        lambda state: state.hand_of(2),
        lambda state: state.tokens_for(6),
        lambda state: setattr(state, "stock", TEXTS * 2),
        lambda state: native.cards_in(1 << 60),
        lambda state: native.by_lot(range(3), bytes(8)),
        lambda state: Deal(Rules.from_key('{"hand_size":40}'), 2, b""),
        lambda state: Deal(Rules.from_key('{"jokers":3}'), 2, b""),
    ],
)
def test_values_out_of_range_raise(wrong):
    with pytest.raises((IndexError, ValueError, OverflowError, struct.error)):
        wrong(Deal(FAMILY, 2, b"").start())


def test_chance_out_of_range_raises():
    class Loaded(Random):
        def random(self):
            return 7.5

    with pytest.raises(IndexError):
        list(samples(new_game().view(), 1, rng=Loaded()))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_state_can_be_copied_and_pickled_at_any_moment(clone):
    for number in range(20):
        rng = Random(number)
        state = twin = Deal(structs.replace(FAMILY, penalty=2), 4, b"%d" % number).start()
        while state.end is None:
            twin, card, chance = clone(twin), rng.choice(state.legal), rng.random()
            for game in (state, twin):
                game.fault("crash") if chance < 0.03 else game.play(card, chance > 0.3)
        assert (twin.log, twin.points) == (state.log, state.points)
        assert clone(twin).points == state.points
