"""Puts cards in order. arrange.pyx does the same in ways that are quick only when compiled."""

import struct
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Final, TypeVar

from arena.game.cards import CARDS, JOKER, Card

T = TypeVar("T")


def _by_byte(cards: Iterable[tuple[Card, ...]]) -> list[tuple[Card, ...]]:
    """The cards for each value of one byte of a set, given what each of its bits stands for."""
    table: list[tuple[Card, ...]] = [()]
    for added in cards:
        table += [lower + added for lower in table]
    return table


_BITS: Final = [*((card,) for card in CARDS.values()), (JOKER, JOKER)]
_A, _B, _C, _D, _E, _F, _G = (_by_byte(_BITS[low : low + 8]) for low in range(0, len(_BITS), 8))


def cards_in(cards: int) -> tuple[Card, ...]:
    """A set's cards, lowest first. Written out, since a bot's process does it for each decision."""
    a, b, c, d, e, f, g = cards.to_bytes(7, "little")
    return _A[a] + _B[b] + _C[c] + _D[d] + _E[e] + _F[f] + _G[g]


def by_lot(cards: Sequence[T], lots: bytes) -> list[T]:
    """Each card's lot is eight bytes, lowest first. Cards with equal lots keep their order."""
    return sorted(cards, key=partial(next, iter(struct.unpack(f"<{len(cards)}Q", lots))))
