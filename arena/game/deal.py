"""Turns a secret key into a deal, the same way on every machine and Python version."""

import struct
from collections.abc import Sequence
from functools import partial
from hashlib import shake_256
from typing import Final, TypeVar

from arena.game.cards import TEXTS, Card
from arena.game.cardsets import DECKS, NONE
from arena.game.engine import Reshuffle
from arena.game.native import by_lot
from arena.game.rules import Rules
from arena.game.state import State

T = TypeVar("T")

_SEED_MASK: Final = (1 << 53) - 1  # the largest whole numbers that JavaScript reads exactly


def shuffled(cards: Sequence[T], key: bytes) -> list[T]:
    """Return the cards in an order that depends only on `key`, the random seed.

    The cards are sorted by hash output. So cards that were seen tell nothing about the key, and
    this is quicker than using the `random` module.
    """
    return by_lot(cards, shake_256(key).digest(8 * len(cards)))


def reshuffle_by(key: bytes, label: bytes = b"") -> Reshuffle:
    """Return a function that shuffles the discards into a new stock, with `key` as its seed.

    Copies of a game therefore have equal luck. `label` is mixed into the seed, to keep these
    shuffles independent of other uses of the same key.
    """
    return partial(_reshuffled, label, key)


def _reshuffled(label: bytes, key: bytes, discards: list[int], earlier: int) -> list[int]:
    return shuffled(discards, b"%b%d %b" % (label, earlier, key))


class Deal:
    """All the randomness of one game: the cards, later reshuffles, and a seed for each seat."""

    __slots__ = ("_dealt", "_upcard", "key", "rules", "seeds")

    def __init__(self, rules: Rules, players: int, key: bytes) -> None:
        self.rules = rules
        self.key = key
        self._dealt = State(rules, players, reshuffle_by(key, b"reshuffle "))
        self._dealt.stack(shuffled(DECKS[rules.jokers], b"deck" + key)[::-1])
        self._upcard = self._dealt.deal()
        seeds = struct.unpack(f"<{players}Q", shake_256(b"seats" + key).digest(8 * players))
        self.seeds: list[int] = [seed & _SEED_MASK for seed in seeds]

    @property
    def hands(self) -> list[tuple[Card, ...]]:
        return [*self._dealt.hands]

    @property
    def held(self) -> list[int]:
        return self._dealt.held

    @property
    def upcard(self) -> str | None:
        return None if self._upcard == NONE else TEXTS[self._upcard]

    def start(self) -> State:
        state = self._dealt.copy()
        state.start(self._upcard)
        return state

    def __reduce__(self) -> tuple[object, ...]:
        return Deal, (self.rules, len(self.seeds), self.key)
