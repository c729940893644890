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


# Card is an enum, so that the JSON decoder can make cards without calling back into Python.
class Card(StrEnum):
    """A playing card. It equals its text, such as "QS", and sorts by rank and then by suit.

    `rank` is 2 to 14, where the ace is 14, and the joker has 15. `suit` is "C", "D", "H" or "S", or
    None for the joker. `is_joker` is true for "JK". Write `Card("QS")` to get a card from its text.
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
    """A card to play, and whether to call "Page One" with it.

    The call is due when the play leaves one card in the hand. A bot rarely needs this class: if it
    returns a plain card, the call is made for it whenever it is due.
    """

    card: str
    announce: bool
