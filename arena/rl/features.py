# cython: infer_types=True
"""Writes version 2 of the encoding, which is arranged by suit and estimates the hidden cards.

Trained networks depend on every number, so nothing here may change. Each number is a multiple of
1/32. In each of the three parts, the inputs of the sample bot `learned` come first, so that its
weights fit a network of this version.
"""

from typing import Any, Final

from arena.game import native
from arena.game.cardsets import CLUBS, JOKER_NUMBER, NONE, ONE, PILE, PLAIN
from arena.game.rules import MAX_PLAYERS
from arena.game.state import State
from arena.rl.tracker import Tracker

_SUIT_SIZE: Final = 88
_TRAITS: Final = 8
_TABLE_SIZE: Final = 64
_STOCK: Final = MAX_PLAYERS
SHAPES: Final = {"suits": (4, _SUIT_SIZE), "cards": (4, _TRAITS, 13), "table": (_TABLE_SIZE,)}
"""The parts of the vector, in order."""


def write_features(out: Any, at: int, state: State, seat: int, tracker: Tracker) -> None:
    """Write the network inputs for what `seat` can see into the array `out`, from index `at` on.

    `out` must hold zeros there. `tracker` estimates where the hidden cards are.
    """
    visible = state.cards[native.below(state.players, seat)] + state.discarded
    if state.turned != NONE:
        visible += ONE << state.turned
    waiting = state.seats & ~(1 << seat)  # a bit for each other seat that has yet to play
    for place in range(state.played):
        visible += ONE << (state.plays[place] & 63)
        waiting &= ~(1 << (state.plays[place] >> 6))
    jokers: int = state.rules.jokers
    jokers -= visible >> JOKER_NUMBER
    unseen = PLAIN & ~visible
    tracker.estimate(state, seat, unseen, jokers)

    rival = _nearest_to_winning(state, seat)
    for suit in range(4):
        _write_suit(out, at + suit * _SUIT_SIZE, state, seat, suit, unseen)
        _write_estimates(out, at + suit * _SUIT_SIZE + 57, state, seat, suit, rival, tracker)
        cards_at = at + 4 * _SUIT_SIZE + suit * _TRAITS * 13
        _write_cards(out, cards_at, state, seat, suit, unseen, waiting, tracker)
    table_at = at + 4 * (_SUIT_SIZE + _TRAITS * 13)
    _write_table(out, table_at, state, seat, jokers)
    _write_players(out, table_at + 18, state, seat, rival, waiting, tracker)


def _nearest_to_winning(state: State, seat: int) -> int:
    """Return the opponent of `seat` with the fewest cards. In a tie, the one that plays soonest."""
    rival = state.after[seat]
    for step in range(1, state.players):
        other = (seat + step) % state.players
        if 0 < state.counts[other] < state.counts[rival]:
            rival = other
    return rival


def _write_suit(out: Any, at: int, state: State, seat: int, suit: int, unseen: int) -> None:
    """Write 57 numbers from `out[at]` on: where `seat` sees cards of `suit`, and who drew for it.

    `unseen` is the bit set of cards that `seat` cannot see."""
    cards = CLUBS << suit
    _mark_ranks(out, at, state.cards[seat] & cards)
    if state.played:
        _mark_ranks(out, at + 13, ONE << state.best & cards)
    _mark_ranks(out, at + 26, state.discarded & cards)
    _mark_ranks(out, at + 39, unseen & cards)
    for other in range(state.players):
        if state.voids[other] == suit:
            out[at + (52 if other == seat else 53)] = 1
    out[at + 54] = state.led == suit
    out[at + 55] = native.count(state.cards[seat] & cards) / 4
    out[at + 56] = native.count(unseen & cards) / 8


def _write_estimates(
    out: Any, at: int, state: State, seat: int, suit: int, rival: int, tracker: Tracker
) -> None:
    """Write 31 numbers from `out[at]` on: who probably holds `suit`, and what is known of `seat`.

    `seat` is the viewer, and `rival` is the other seat with the fewest cards."""
    in_stock = lacking = highest = 0.0
    all_lack = 1.0
    for rank in range(13):
        held = 0.0
        for other in range(state.players):
            held += tracker.holds[other * PILE + rank * 4 + suit]
        out[at + rank] = _rounded(held)
        in_stock += tracker.holds[_STOCK * PILE + rank * 4 + suit]
        if rank >= 9:
            highest += held
    for other in range(state.players):
        if other != seat and state.counts[other]:
            lacking += tracker.lacks[other * 4 + suit]
            all_lack *= tracker.lacks[other * 4 + suit]
    _write_holding(out, at + 13, state.after[seat], suit, tracker)
    _write_holding(out, at + 16, rival, suit, tracker)
    out[at + 19] = _rounded(lacking / 2)
    out[at + 20] = _rounded(all_lack)
    out[at + 21] = _rounded(highest / 2)
    out[at + 22] = _rounded(in_stock / 8)
    out[at + 23] = _rounded(in_stock / max(state.stock_size, 1))
    out[at + 24] = in_stock < 0.5
    out[at + 25] = native.count(state.discarded & CLUBS << suit) / 8

    hand = state.cards[seat] & CLUBS << suit
    if hand:
        out[at + 26] = 1
        out[at + 27] = (native.highest(hand) >> 2) / 8
        out[at + 28] = (native.lowest(hand) >> 2) / 8
    possible = 0  # how many of the viewer's cards could be of this suit, as the others see it
    for place in range(seat * PILE, seat * PILE + tracker.sizes[seat]):
        possible += tracker.candidates[place] & CLUBS << suit != 0
    out[at + 29] = possible == 0
    out[at + 30] = min(possible, 8) / 8


def _write_holding(out: Any, at: int, seat: int, suit: int, tracker: Tracker) -> None:
    """Write 3 estimates at `out[at]` about the cards of `suit` that `seat` holds.

    They are the chance that it has none, and its expected numbers of cards and of high cards."""
    cards = high = 0.0
    for rank in range(13):
        cards += tracker.holds[seat * PILE + rank * 4 + suit]
        if rank >= 7:
            high += tracker.holds[seat * PILE + rank * 4 + suit]
    out[at] = _rounded(tracker.lacks[seat * 4 + suit])
    out[at + 1] = _rounded(cards / 4)
    out[at + 2] = _rounded(high / 2)


def _write_cards(
    out: Any,
    at: int,
    state: State,
    seat: int,
    suit: int,
    unseen: int,
    waiting: int,
    tracker: Tracker,
) -> None:
    """Write 8 features, from `out[at]` on, for each card of `suit` that `seat` holds.

    `unseen` is the bit set of cards that `seat` cannot see. `waiting` has a bit for each other seat
    that has yet to play in this trick."""
    hand = state.cards[seat] & CLUBS << suit
    in_stock = above_in_stock = held_above = 0.0
    unbeaten = 1.0  # the probability that no seat that has yet to play holds a higher card
    for card in range(suit, JOKER_NUMBER, 4):
        in_stock += tracker.holds[_STOCK * PILE + card]
    for rank in range(12, (native.lowest(hand) >> 2 if hand else 13) - 1, -1):
        card = rank * 4 + suit
        if hand >> card & 1:
            threats = native.count((unseen & CLUBS << suit) >> card)
            out[at + rank] = state.played > 0 and state.best & 3 == suit and state.best < card
            out[at + 13 + rank] = threats / 4
            out[at + 26 + rank] = threats == 0
            out[at + 39 + rank] = card == native.highest(hand)
            out[at + 52 + rank] = card == native.lowest(hand)
            if card > state.best:
                out[at + 65 + rank] = _rounded(unbeaten)
                out[at + 78 + rank] = _rounded(1.0 - above_in_stock / max(in_stock, 0.5))
            out[at + 91 + rank] = _rounded(held_above / 2)
        above_in_stock += tracker.holds[_STOCK * PILE + card]
        for other in range(state.players):
            held_above += tracker.holds[other * PILE + card]
            if waiting >> other & 1:
                unbeaten *= 1.0 - tracker.holds[other * PILE + card]


def _write_table(out: Any, at: int, state: State, seat: int, unseen_jokers: int) -> None:
    """Write 18 numbers from `out[at]` on: jokers, kind of decision, and hand and stock sizes.

    The hands are those of `seat` and the next seat. `seat` cannot see `unseen_jokers` jokers."""
    out[at] = state.cards[seat] >> JOKER_NUMBER > 0
    out[at + 1] = state.best == JOKER_NUMBER
    out[at + 2] = state.discarded >> JOKER_NUMBER > 0
    out[at + 3] = unseen_jokers > 0
    out[at + 4] = state.led == NONE
    out[at + 5] = state.can_draw and seat == state.turn
    _write_size(out, at + 6, at + 14, state.counts[seat])
    _write_size(out, at + 10, at + 15, state.counts[(seat + 1) % state.players])
    out[at + 16] = state.stock_size / 16
    out[at + 17] = 1


def _write_players(
    out: Any, at: int, state: State, seat: int, rival: int, waiting: int, tracker: Tracker
) -> None:
    """Write 46 numbers from `out[at]` on: the other players, the rules, and the game's progress.

    `seat` is the viewer, and `rival` is the other seat with the fewest cards. `waiting` has a bit
    for each other seat that has yet to play in this trick."""
    for step in range(2, state.players):
        size_at = at + (step - 2) * 5
        _write_size(out, size_at, size_at + 4, state.counts[(seat + step) % state.players])
    _write_size(out, at + 20, at + 24, state.counts[rival])
    out[at + 25] = state.seats_taken == 2
    out[at + 26] = state.seats_taken == 3
    out[at + 27] = (state.seats_taken - 1) / 4
    out[at + 28] = native.count(waiting) / 4
    out[at + 29] = waiting == 0
    out[at + 30] = waiting >> rival & 1
    if state.played:
        out[at + 31] = state.leader == rival
        out[at + 32] = state.counts[state.leader] == 1
        out[at + 33] = state.counts[state.leader] == 2
    held = 0.0
    for other in range(state.players):
        held += tracker.holds[other * PILE + JOKER_NUMBER]
    out[at + 34] = _rounded(held)
    out[at + 35] = _rounded(tracker.holds[rival * PILE + JOKER_NUMBER])
    out[at + 36] = _rounded(tracker.holds[_STOCK * PILE + JOKER_NUMBER])
    out[at + 37] = state.cards[seat] >> JOKER_NUMBER > 1
    out[at + 38] = state.keep_drawing
    out[at + 39] = state.drawing and seat == state.turn
    out[at + 40] = tracker.reshuffled
    out[at + 41] = state.spent_size / 16
    out[at + 42] = max(8 - state.stock_size, 0) / 8
    out[at + 43] = min(state.counts[seat], 8) / 8
    out[at + 44] = min(state.counts[rival], 8) / 8
    out[at + 45] = max(16 - state.trick_limit + state.tricks, 0) / 16


def _write_size(out: Any, flags_at: int, size_at: int, size: int) -> None:
    """Write a hand's `size`, scaled, at `out[size_at]`.

    If the size is 1 to 4, also set the matching one of the four flags that start at `flags_at`."""
    if 0 < size <= 4:
        out[flags_at + size - 1] = 1
    out[size_at] = size / 16


def _mark_ranks(out: Any, at: int, cards: int) -> None:
    while cards:
        out[at + (native.lowest(cards) >> 2)] = 1
        cards &= cards - 1


def _rounded(number: float) -> float:
    steps = int(number * 32 + 0.5)
    return steps / 32
