"""What holds in every game, under any rules at any table size."""

import random
import statistics
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.game.cards import ORDER, TEXTS
from arena.game.deal import Deal
from arena.game.events import DREW, tokens
from arena.game.replay import BrokenLog, replay
from arena.game.rules import CLASSIC, FAMILY, house_rules
from arena.game.view import Memory, view_of

TABLES = [(rules, n) for rules in (CLASSIC, FAMILY) for n in range(2, rules.max_players + 1)]
HOUSE = st.fixed_dictionaries(
    {},
    optional={
        "hand_size": st.integers(1, 8),
        "jokers": st.integers(0, 2),
        "upcard": st.booleans(),
        "keep_drawing": st.booleans(),
        "penalty": st.integers(0, 9),
        "trick_limit": st.integers(1, 30),
    },
)
every_table = pytest.mark.parametrize(
    ("base", "players"), TABLES, ids=[f"{rules.base}-{n}" for rules, n in TABLES]
)
any_game = given(changes=HOUSE, seed=st.integers(0, 2**32))


def deal_for(base, players, changes, seed):
    return Deal(house_rules(base.options() | changes), players, b"%d" % seed)


def wander(deal, seed):
    """Every state of a game in which seats also draw by choice, miss calls and fault."""
    rng, state = random.Random(seed), deal.start()
    while state.end is None:
        yield state
        if rng.random() < 0.02:
            state.fault("crash")
        elif state.can_draw and rng.random() < 0.5:
            state.draw()
        else:
            state.play(rng.choice(state.legal), announce=rng.random() < 0.8)
    yield state


def public(position):
    voids = [position.void_of(seat) for seat in range(6)]
    return position.discard_numbers(), position.tricks, position.drawing, voids


def seen(view):
    return repr(view), view.history, view.discards, view.rng.random()


@every_table
@any_game
def test_no_card_is_lost_or_doubled_and_every_game_ends(base, players, changes, seed):
    deal = deal_for(base, players, changes, seed)
    deck = Counter([*TEXTS[:52], *["JK"] * deal.rules.jokers])
    for steps, state in enumerate(wander(deal, seed)):
        table = [card for _, card in state.trick] + [state.upcard] * bool(state.upcard)
        held = [card for hand in state.hands for card in hand]
        assert Counter([*held, *table, *state.stock, *state.discards]) == deck
        assert state.sizes == [*map(len, state.hands)]
        assert steps <= deal.rules.trick_limit * (54 + 2 * players)
        if state.end is None:
            hand = state.hands[state.turn]
            assert list(hand) == sorted(hand, key=ORDER.get)
            assert state.legal and list(state.legal) == sorted(
                set(state.legal) & set(hand), key=ORDER.get
            )
            assert len(state.legal) > 1 or state.can_draw or len(hand) == 2
    assert sum(state.points) == pytest.approx(1)


@every_table
@any_game
def test_a_replay_reproduces_the_game(base, players, changes, seed):
    def essence(state):
        return repr(
            (state.turn, state.hands, state.legal, state.discards, state.end, state.winners)
        )

    deal = deal_for(base, players, changes, seed)
    positions = [(essence(state), state) for state in wander(deal, seed)]
    again = replay(deal.rules, deal.hands, deal.upcard, positions[-1][1].log)
    assert [essence(state) for state in again] == [position for position, _ in positions]


@every_table
@any_game
def test_a_seat_sees_the_same_whatever_is_hidden_from_it(base, players, changes, seed):
    deal, rng = deal_for(base, players, changes, seed), random.Random(seed)
    for step, state in enumerate(wander(deal, seed)):
        if step > 12:
            break
        twin = state.copy()
        others = [seat for seat in range(players) if seat != state.turn]
        hands = list(state.hands)
        hidden = [*state.stock, *(card for seat in others for card in hands[seat])]
        rng.shuffle(hidden)
        for seat in others:
            hands[seat] = [hidden.pop() for _ in hands[seat]]
        twin.hands, twin.stock = hands, hidden
        draws = {DREW >> 6 | seat for seat in others}
        twin.log = [c >> 6 << 6 | rng.randrange(53) if c >> 6 in draws else c for c in twin.log]
        assert seen(view_of(twin, state.turn)) == seen(view_of(state, state.turn))


@every_table
@any_game
def test_events_told_once_add_up_to_the_history_and_the_discards(base, players, changes, seed):
    memory, told, moments = Memory(0), 0, []
    for state in wander(deal_for(base, players, changes, seed), seed):
        memory.tokens += " ".join(tokens(state.log[told:], 0)) + " "
        told = len(state.log)
        length = len(memory.tokens)
        position = memory.position(length)
        moments.append((memory.history(length), position.discard_numbers(), length))
        assert public(position) == public(state)
    assert moments[-1][0] == view_of(state, 0).history
    history, discards, length = moments[len(moments) // 2]
    assert memory.history(length) == history
    assert memory.position(length).discard_numbers() == discards


def test_a_log_that_is_no_game_is_refused():
    deal = Deal(CLASSIC, 2, b"key")
    *_, last = wander(deal, 1)
    with pytest.raises(BrokenLog):
        list(replay(CLASSIC, deal.hands[::-1], None, last.log))


def test_a_key_gives_the_same_deal_in_every_release():
    deal = Deal(FAMILY, 2, b"key")
    assert [*map(" ".join, deal.hands)] == ["2D 4H 9H TC JD", "3C 3D 3S JS JK"]
    assert (deal.upcard, deal.seeds) == ("QS", [6717688522765031, 6668078780823590])


@pytest.mark.parametrize(
    ("rules", "players", "seat_0_out", "exhausted", "median_tricks"),
    [
        (CLASSIC, 2, 56.5, 0.0, 3),
        (CLASSIC, 4, 27.2, 7.2, 4),
        (CLASSIC, 6, 16.9, 20.1, 3),
        (FAMILY, 2, 50.8, 0.0, 5),
        (FAMILY, 5, 19.2, 6.6, 5),
    ],
)
def test_random_play_gives_an_independent_simulators_figures(
    rules, players, seat_0_out, exhausted, median_tricks
):
    rng, ends, tricks = random.Random(0), Counter(), []
    for number in range(20_000):
        state = Deal(rules, players, b"%d" % number).start()
        while state.end is None:
            state.play(rng.choice(state.legal))
        ends[state.winners if state.end == "out" else state.end] += 1
        tricks.append(state.tricks)
    assert ends[(0,)] / 200 == pytest.approx(seat_0_out, abs=2.5)
    assert ends["exhausted"] / 200 == pytest.approx(exhausted, abs=2.5)
    assert statistics.median(tricks) == median_tricks
