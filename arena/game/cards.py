"""Cards, and the answers that a bot can give."""

from enum import StrEnum
from typing import Final

from msgspec import Struct

RANKS: Final = "23456789TJQKA"
SUITS: Final = "CDHS"
JOKER_TEXT: Final = "JK"
DRAW: Final = "draw"

TEXTS: Final = (*(rank + suit for rank in RANKS for suit in SUITS), JOKER_TEXT)
"""Every distinct card, lowest first."""
ORDER: Final = {text: order for order, text in enumerate(TEXTS)}
SUIT_OF: Final = {text: None if text == JOKER_TEXT else text[1] for text in TEXTS}


class Card(StrEnum):
    """A card, equal to its text, that sorts by rank and then by suit.

    It is an enum so that the JSON decoder can produce cards without calling back into Python.
    """

    vars().update({text: text for text in TEXTS})

    rank: int
    suit: str | None
    is_joker: bool
    _order: int

    def __init__(self, text: str) -> None:
        self._order = ORDER[text]
        self.rank = self._order // len(SUITS) + 2
        self.suit = SUIT_OF[text]
        self.is_joker = text == JOKER_TEXT

    @classmethod
    def _missing_(cls, value: object) -> "Card":
        if isinstance(value, str) and value.upper() in ORDER:
            return cls(value.upper())
        raise ValueError(f"{value!r} is not a card: write a rank and a suit, as in TH or AS, or JK")

    __hash__ = str.__hash__
    __repr__ = str.__repr__

    # These are written out four times because `min` and `max` call them for every card.
    # When the arena is compiled, native.pyx compares two cards without calling them.
    def __lt__(self, other: "Card") -> bool:  # type: ignore[override]
        try:
            return self._order < other._order
        except AttributeError:
            return self._order < _order_of(other)

    def __le__(self, other: "Card") -> bool:  # type: ignore[override]
        try:
            return self._order <= other._order
        except AttributeError:
            return self._order <= _order_of(other)

    def __gt__(self, other: "Card") -> bool:  # type: ignore[override]
        try:
            return self._order > other._order
        except AttributeError:
            return self._order > _order_of(other)

    def __ge__(self, other: "Card") -> bool:  # type: ignore[override]
        try:
            return self._order >= other._order
        except AttributeError:
            return self._order >= _order_of(other)


def _order_of(other: object) -> int:
    if not isinstance(other, str):
        raise TypeError(f"a card cannot be compared with {other!r}; compare card.rank instead")
    return ORDER.get(other, len(TEXTS))  # DRAW sorts after the cards


CARDS: Final = {text: Card(text) for text in TEXTS}
JOKER: Final = CARDS[JOKER_TEXT]


class Move(Struct, frozen=True):
    """A play with or without the call. A bare card always calls "Page One" when it is due."""

    card: str
    announce: bool
