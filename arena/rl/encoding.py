"""A view as a vector. Trained policies depend on every number, so a version never changes."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Final

import numpy as np
from numpy.typing import NDArray

from arena.errors import ArenaError
from arena.game.cards import JOKER, ORDER, SUITS, Card
from arena.game.view import View
from arena.search import voids

_CARDS: Final = 54  # numbered as the actions are, with a second joker last
_SEATS: Final = 6  # the viewer first, then clockwise
_SHORT: Final = 4  # hands up to this size get a flag each: one card more decides the game
_WIDTHS: Final = {
    "hand": _CARDS,
    "trick": _CARDS,
    "to_beat": _CARDS,
    "discards": _CARDS,
    "unseen": _CARDS,
    "suit": len(SUITS),
    "leading": 1,
    "can_draw": 1,
    "seated": _SEATS,
    "played": _SEATS,
    "winning": _SEATS,
    "hand_sizes": _SEATS,
    "short_hands": _SEATS * _SHORT,
    "voids": _SEATS * len(SUITS),
    "stock_size": 1,
    "tricks": 1,
    "jokers": 1,
    "keep_drawing": 1,
}
_START: Final = dict(zip(_WIDTHS, accumulate(_WIDTHS.values(), initial=0), strict=False))
_SIZE: Final = sum(_WIDTHS.values())


def layout(version: int = 1) -> dict[str, slice]:
    """Where each named part lies in the vector, in order."""
    _check(version)
    return {name: slice(start, start + _WIDTHS[name]) for name, start in _START.items()}


def encode(view: View, version: int = 1) -> NDArray[np.float32]:
    """Numbers from 0 to 1, as many at every table size and under all rules."""
    _check(version)
    vector = np.zeros(_SIZE, np.float32)
    _add_cards(vector, view)
    _add_seats(vector, view)
    if view.suit is None:
        vector[_START["leading"]] = 1
    else:
        vector[_START["suit"] + SUITS.index(view.suit)] = 1
    tricks = sum(event.type == "trick" for event in view.history)
    vector[_START["can_draw"]] = view.can_draw
    vector[_START["stock_size"]] = view.stock_size / _CARDS
    vector[_START["tricks"]] = tricks / view.rules.trick_limit
    vector[_START["jokers"]] = view.rules.jokers / 2
    vector[_START["keep_drawing"]] = view.rules.keep_drawing
    return vector


def _check(version: int) -> None:
    if version != 1:
        raise ArenaError(f"This arena has no encoding version {version!r}. Use 1, or upgrade.")


def _add_cards(vector: NDArray[np.float32], view: View) -> None:
    table = [card for _, card in view.trick] + ([view.upcard] if view.upcard else [])
    for name, cards in (("hand", view.hand), ("trick", table), ("discards", view.discards)):
        _mark(vector, _START[name], cards)
    unseen = vector[_START["unseen"] :][:_CARDS]
    seen = [*view.hand, *table, *view.discards]
    unseen[: ORDER[JOKER] + view.rules.jokers - seen.count(JOKER)] = 1
    for card in seen:
        if card is not JOKER:
            unseen[ORDER[card]] = 0


def _mark(vector: NDArray[np.float32], start: int, cards: Iterable[Card]) -> None:
    for card in cards:
        at = start + ORDER[card]
        vector[at + 1 if card is JOKER and vector[at] else at] = 1


def _add_seats(vector: NDArray[np.float32], view: View) -> None:
    for seat, (size, void) in enumerate(zip(view.hand_sizes, voids(view), strict=True)):
        after = (seat - view.seat) % view.players
        vector[_START["seated"] + after] = size > 0
        vector[_START["hand_sizes"] + after] = size / _CARDS
        if 0 < size <= _SHORT:
            vector[_START["short_hands"] + after * _SHORT + size - 1] = 1
        if void is not None:
            vector[_START["voids"] + after * len(SUITS) + SUITS.index(void)] = 1
    for seat, _ in view.trick:
        vector[_START["played"] + (seat - view.seat) % view.players] = 1
    if view.trick:
        seat, card = max(view.trick, key=lambda play: play[1].rank)  # of two jokers, the first
        vector[_START["winning"] + (seat - view.seat) % view.players] = 1
        vector[_START["to_beat"] + ORDER[card]] = 1
