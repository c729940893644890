"""Cards as numbers and sets of cards as bits, which is how the engine holds them.

A card's *number* is its place in `TEXTS`, and a *set* is the sum of `BIT` over its cards.
Jokers come last, so two of them carry into the bit above.
A *play* is a card's number plus 64 times the seat.
"""

from collections.abc import Iterable
from typing import Final

from arena.game.arrange import cards_in as cards_in
from arena.game.cards import CARDS, JOKER_TEXT, ORDER, SUIT_OF, SUITS, TEXTS, Card
from arena.game.rules import MAX_PLAYERS

BY_NUMBER: Final = tuple(CARDS.values())
BIT: Final = tuple(1 << number for number in range(len(TEXTS)))
ONE_JOKER: Final = BIT[ORDER[JOKER_TEXT]]
TWO_JOKERS: Final = 2 * ONE_JOKER
PLAIN: Final = ONE_JOKER - 1
"""Every card that is no joker."""
CARD_OF_PLAY: Final = 63


def set_of(cards: Iterable[str]) -> int:
    return sum(BIT[ORDER[card]] for card in cards)


def numbers_of(cards: Iterable[str]) -> list[int]:
    return [ORDER[card] for card in cards]


def size_of(cards: int) -> int:
    return cards.bit_count() + (cards >= TWO_JOKERS)


FOLLOWING: Final = {
    suit: set_of(card for card in TEXTS if SUIT_OF[card] == suit) | ONE_JOKER | TWO_JOKERS
    for suit in SUITS
}


_LAID: Final = {
    seat << 6 | number: ((seat, card),)
    for seat in range(MAX_PLAYERS)
    for number, card in enumerate(BY_NUMBER)
}


def trick_of(plays: Iterable[int]) -> tuple[tuple[int, Card], ...]:
    trick: tuple[tuple[int, Card], ...] = ()
    for play in plays:  # quicker than `map` for so few
        trick += _LAID[play]
    return trick
