"""Turns a secret key into a deal, the same way on every machine and Python version."""

import struct
from collections.abc import Sequence
from hashlib import shake_256
from typing import Final, TypeVar

from arena.game.arrange import by_lot
from arena.game.cards import JOKER_TEXT, ORDER, TEXTS, Card
from arena.game.cardsets import BIT, cards_in
from arena.game.rules import Rules
from arena.game.state import State

T = TypeVar("T")

_DECKS: Final = [(*range(52), *[ORDER[JOKER_TEXT]] * jokers) for jokers in range(3)]
_bit: Final = BIT.__getitem__
_SEED_MASK: Final = (1 << 53) - 1  # the largest whole numbers that JavaScript reads exactly


def shuffled(cards: Sequence[T], key: bytes) -> list[T]:
    """Sort by hash output: cards seen tell nothing of the key, and it is quicker than `random`."""
    return by_lot(cards, shake_256(key).digest(8 * len(cards)))


class Deal:
    """All the chance in one game: the cards, later reshuffles, and a seed for each seat."""

    __slots__ = ("held", "key", "rules", "seeds", "undrawn", "upcard")

    def __init__(self, rules: Rules, players: int, key: bytes) -> None:
        self.rules = rules
        self.key = key
        deck = shuffled(_DECKS[rules.jokers], b"deck" + key)
        dealt = players * rules.hand_size
        self.held = [sum(map(_bit, deck[seat:dealt:players])) for seat in range(players)]
        self.undrawn = bytearray(deck[: dealt - 1 : -1])
        self.upcard = TEXTS[self.undrawn.pop()] if rules.upcard else None
        seeds = struct.unpack(f"<{players}Q", shake_256(b"seats" + key).digest(8 * players))
        self.seeds: list[int] = [seed & _SEED_MASK for seed in seeds]

    @property
    def hands(self) -> list[tuple[Card, ...]]:
        return [*map(cards_in, self.held)]

    def start(self) -> State:
        return State(self.rules, self.held, self.undrawn, self.upcard, self._reshuffle)

    def _reshuffle(self, discards: list[int], earlier: int) -> list[int]:
        return shuffled(discards, b"reshuffle %d " % earlier + self.key)
