# cython: infer_types=True
"""Turns a view into a vector. Trained bots depend on every number, so a version never changes."""

from collections import OrderedDict
from collections.abc import Iterable
from itertools import accumulate
from math import prod
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from arena.errors import ArenaError
from arena.game import native
from arena.game.cardsets import JOKER_NUMBER, NONE, ONE, ONE_JOKER, PLAIN
from arena.game.events import CODE_OF
from arena.game.rules import Rules
from arena.game.state import State
from arena.game.view import Memory, View, memory_of, state_of
from arena.rl import features
from arena.rl.actions import ACTIONS
from arena.rl.features import SHAPES
from arena.rl.tracker import Tracker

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
_SIZE_2: Final = sum(map(prod, SHAPES.values()))
_ACTIONS: Final = len(ACTIONS)
_LONG_HISTORY: Final = 1000  # characters of tokens, which is about 50 tricks
_LONG_GAMES_KEPT: Final = 1000
_long_games: Final[OrderedDict[Memory, tuple[Tracker, int]]] = OrderedDict()


def layout(version: int = 1) -> dict[str, slice]:
    """Return the slice of the observation vector that each named group of features takes.

    The groups are in the vector's order. `version` selects the encoding, 1 or 2.
    """
    check_version(version)
    widths = _WIDTHS if version == 1 else {name: prod(shape) for name, shape in SHAPES.items()}
    starts = [*accumulate(widths.values(), initial=0)]
    return {name: slice(starts[at], starts[at + 1]) for at, name in enumerate(widths)}


def encode(view: View, version: int = 1) -> NDArray[np.float32]:
    """Return what a bot sees, `view`, as a vector of inputs for a neural network.

    `version` selects the encoding, 1 or 2. The vector's length is the same for all game rules and
    table sizes.
    """
    check_version(version)
    trackers = [_tracker_of(view)] if version == 2 else None
    vector: NDArray[np.float32] = observe_all([state_of(view)], [view.seat], trackers)[
        "observation"
    ][0]
    return vector


def encode_batch(views: Iterable[View], version: int = 1) -> Observation:
    """Return a row of `encode` and of `action_mask` for each view, as `vector_env` does."""
    check_version(version)
    views = list(views)
    states = [state_of(view) for view in views]
    trackers = [_tracker_of(view) for view in views] if version == 2 else None
    return observe_all(states, [state.turn for state in states], trackers)


def check_version(version: int) -> None:
    if version not in (1, 2):
        raise ArenaError(
            f"There is no encoding version {version!r}. Use 1 or 2, or upgrade the arena."
        )


def new_tracker(rules: Rules, players: int) -> Tracker:
    return Tracker(players, rules.hand_size, rules.jokers)


def _tracker_of(view: View) -> Tracker:
    """Return a tracker of the hidden cards that has seen all of the game's events in `view`.

    The tracker of a long game is kept, so that the next view's cost does not grow with the history.
    """
    memory, length = memory_of(view)
    tracker: Tracker | None
    tracker, followed = _long_games.pop(memory, (None, 0))
    if tracker is None or followed > length:
        tracker, followed = new_tracker(view.rules, view.players), 0
    for token in memory.tokens[followed:length].split():
        tracker.follow(CODE_OF[token])
    if length > _LONG_HISTORY:
        _long_games[memory] = tracker.copy(), length
        if len(_long_games) > _LONG_GAMES_KEPT:
            _long_games.popitem(last=False)
    return tracker


def observe_all(
    states: list[State], seats: list[int], trackers: list[Tracker] | None
) -> Observation:
    """Return an observation and action mask for each game in `states`, seen from its `seats` entry.

    The encoding is version 2 if `trackers` are given, and otherwise version 1."""
    rows, size = len(states), _SIZE if trackers is None else _SIZE_2
    vectors, masks = np.zeros((rows, size), np.float32), np.zeros((rows, _ACTIONS), np.int8)
    if rows:
        numbers, flags = native.floats(vectors, rows * size), native.flags(masks, rows * _ACTIONS)
        for row in range(rows):
            if trackers is None:
                _write_vector(numbers, row * size, states[row], seats[row])
            else:
                tracker: Tracker = trackers[row]
                tracker.catch_up(states[row])
                features.write_features(numbers, row * size, states[row], seats[row], tracker)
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
    """Write what `seat` can see, in encoding version 1, into `out` from index `at` on.

    `out` must hold zeros there."""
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
