# cython: infer_types=True
"""A view as a vector. Trained policies depend on every number, so a version never changes."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from arena.errors import ArenaError
from arena.game import native
from arena.game.cardsets import JOKER_NUMBER, NONE, ONE, ONE_JOKER, PLAIN
from arena.game.state import State
from arena.game.view import View, state_of
from arena.rl.actions import ACTIONS

Observation = dict[str, NDArray[Any]]

_CARDS: Final = 54  # numbered as the actions are, with a second joker last
_SEATS: Final = 6  # the viewer first, then clockwise
_SUITS: Final = 4
_SHORT: Final = 4  # hands up to this size get a flag each: one card more decides the game
_WIDTHS: Final = {
    "hand": _CARDS,
    "trick": _CARDS,
    "to_beat": _CARDS,
    "discards": _CARDS,
    "unseen": _CARDS,
    "suit": _SUITS,
    "leading": 1,
    "can_draw": 1,
    "seated": _SEATS,
    "played": _SEATS,
    "winning": _SEATS,
    "hand_sizes": _SEATS,
    "short_hands": _SEATS * _SHORT,
    "voids": _SEATS * _SUITS,
    "stock_size": 1,
    "tricks": 1,
    "jokers": 1,
    "keep_drawing": 1,
}
_STARTS: Final = [*accumulate(_WIDTHS.values(), initial=0)]
_HAND, _TRICK, _TO_BEAT, _DISCARDS, _UNSEEN, _SUIT, _LEADING, _CAN_DRAW = _STARTS[:8]
_SEATED, _PLAYED, _WINNING, _HAND_SIZES, _SHORT_HANDS, _VOIDS = _STARTS[8:14]
_STOCK_SIZE, _TRICKS, _JOKERS, _KEEP_DRAWING, _SIZE = _STARTS[14:]
_ACTIONS: Final = len(ACTIONS)


def layout(version: int = 1) -> dict[str, slice]:
    """Where each named part lies in the vector, in order."""
    check_version(version)
    return {name: slice(_STARTS[at], _STARTS[at + 1]) for at, name in enumerate(_WIDTHS)}


def encode(view: View, version: int = 1) -> NDArray[np.float32]:
    """Numbers from 0 to 1, as many at every table size and under all rules."""
    check_version(version)
    vector = np.zeros(_SIZE, np.float32)
    _write_vector(native.floats(vector, _SIZE), 0, state_of(view), view.seat)
    return vector


def encode_batch(views: Iterable[View], version: int = 1) -> Observation:
    """A row of `encode` and of `action_mask` for each view, as `vector_env` gives them."""
    check_version(version)
    states = [state_of(view) for view in views]
    return observe_all(states, [state.turn for state in states])


def check_version(version: int) -> None:
    if version != 1:
        raise ArenaError(f"This arena has no encoding version {version!r}. Use 1, or upgrade.")


def observe(state: State, seat: int) -> Observation:
    """What a seat sees of a game in this process, without making its view."""
    vector, mask = np.zeros(_SIZE, np.float32), np.zeros(_ACTIONS, np.int8)
    _write_vector(native.floats(vector, _SIZE), 0, state, seat)
    _write_mask(native.flags(mask, _ACTIONS), 0, state, seat)
    return {"observation": vector, "action_mask": mask}


def observe_all(states: list[State], seats: list[int]) -> Observation:
    rows = len(states)
    vectors, masks = np.zeros((rows, _SIZE), np.float32), np.zeros((rows, _ACTIONS), np.int8)
    if rows:
        numbers, flags = native.floats(vectors, rows * _SIZE), native.flags(masks, rows * _ACTIONS)
        for row in range(rows):
            _write_vector(numbers, row * _SIZE, states[row], seats[row])
            _write_mask(flags, row * _ACTIONS, states[row], seats[row])
    return {"observation": vectors, "action_mask": masks}


def _write_mask(out: Any, at: int, state: State, seat: int) -> None:
    if seat == state.turn:
        cards = state.choices & (PLAIN | ONE_JOKER)
        while cards:
            out[at + native.lowest(cards)] = 1
            cards &= cards - 1
        out[at + _ACTIONS - 1] = state.can_draw


def _write_vector(out: Any, at: int, state: State, seat: int) -> None:
    """Into zeros, and only from what `seat` can see."""
    hand = state.cards[native.below(state.players, seat)]
    table = 0 if state.turned == NONE else ONE << state.turned
    for place in range(state.played):
        table += ONE << (state.plays[place] & 63)
        out[at + _PLAYED + _clockwise(state, seat, state.plays[place] >> 6)] = 1
    if state.played:
        out[at + _WINNING + _clockwise(state, seat, state.leader)] = 1
        out[at + _TO_BEAT + state.best] = 1
    jokers: int = state.rules.jokers
    _mark(out, at + _HAND, hand)
    _mark(out, at + _TRICK, table)
    _mark(out, at + _DISCARDS, state.discarded)
    _mark(out, at + _UNSEEN, PLAIN & ~(hand | table | state.discarded))
    seen = (hand >> JOKER_NUMBER) + (table >> JOKER_NUMBER) + (state.discarded >> JOKER_NUMBER)
    _mark_jokers(out, at + _UNSEEN, jokers - seen)

    for other in range(state.players):
        after, size = _clockwise(state, seat, other), state.counts[other]
        out[at + _SEATED + after] = size > 0
        out[at + _HAND_SIZES + after] = size / _CARDS
        if 0 < size <= _SHORT:
            out[at + _SHORT_HANDS + after * _SHORT + size - 1] = 1
        if state.voids[other] != NONE:
            out[at + _VOIDS + after * _SUITS + state.voids[other]] = 1
    out[at + (_LEADING if state.led == NONE else _SUIT + state.led)] = 1
    out[at + _CAN_DRAW] = state.can_draw and seat == state.turn
    out[at + _STOCK_SIZE] = state.stock_size / _CARDS
    out[at + _TRICKS] = state.tricks / state.trick_limit
    out[at + _JOKERS] = jokers / 2
    out[at + _KEEP_DRAWING] = state.keep_drawing


def _clockwise(state: State, viewer: int, seat: int) -> int:
    return seat - viewer if seat >= viewer else seat - viewer + state.players


def _mark(out: Any, at: int, cards: int) -> None:
    _mark_jokers(out, at, cards >> JOKER_NUMBER)
    cards &= PLAIN
    while cards:
        out[at + native.lowest(cards)] = 1
        cards &= cards - 1


def _mark_jokers(out: Any, at: int, jokers: int) -> None:
    out[at + JOKER_NUMBER] = jokers > 0
    out[at + JOKER_NUMBER + 1] = jokers > 1
