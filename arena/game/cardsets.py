"""Cards as numbers and sets of cards as bits, which is how the engine holds them.

A card's *number* is its place in `TEXTS`, and a *set* is the sum of `1 << number` over its cards.
Jokers come last, so two of them carry into the bit above.
A *play* is a card's number plus 64 times the seat.
"""

from collections.abc import Iterable
from typing import Final

from arena.game.cards import CARDS, JOKER_TEXT, ORDER, Card
from arena.game.native import cards_in as cards_in
from arena.game.rules import MAX_PLAYERS

NONE: Final = -1
"""Stands for no card, no suit or no seat."""
BY_NUMBER: Final = tuple(CARDS.values())
JOKER_NUMBER: Final = ORDER[JOKER_TEXT]
DECKS: Final = [(*range(JOKER_NUMBER), *[JOKER_NUMBER] * jokers) for jokers in range(3)]
"""The deck's card numbers, for each number of jokers."""
PILE: Final = 64
"""Room in the stock and in the discards: more than any deck."""

ONE: Final = 1  # compiled modules give it 64 bits, which a literal would not have
ONE_JOKER: Final = 1 << JOKER_NUMBER
JOKERS: Final = 3 * ONE_JOKER
PLAIN: Final = ONE_JOKER - 1
"""The set of all cards except jokers."""
CLUBS: Final = PLAIN // 15
"""The set of all clubs. Shift it left by a suit's index in `SUITS` to get that suit."""

_BIT_OF: Final = {text: 1 << number for text, number in ORDER.items()}


def set_of(cards: Iterable[str]) -> int:
    """Return the cards as a bit set: an int with one bit for each card."""
    return sum(map(_BIT_OF.__getitem__, cards))


def numbers_of(cards: Iterable[str]) -> list[int]:
    return [ORDER[card] for card in cards]


def size_of(cards: int) -> int:
    """Return the number of cards in the bit set `cards`.

    Two jokers share one bit, but count as two.
    """
    return cards.bit_count() + (cards >= 2 * ONE_JOKER)


LAID: Final = {
    seat << 6 | number: ((seat, card),)
    for seat in range(MAX_PLAYERS)
    for number, card in enumerate(BY_NUMBER)
}


def trick_of(plays: Iterable[int]) -> tuple[tuple[int, Card], ...]:
    """Decode plays, each a card's number plus 64 times the seat, into (seat, card) pairs."""
    trick: tuple[tuple[int, Card], ...] = ()
    for play in plays:  # quicker than `map` for so few
        trick += LAID[play]
    return trick
