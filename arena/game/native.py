"""The few things that C and Python must do differently. native.pyx and native.pxd are the C side.

All other compiled modules have one source. They reach these functions as `native.count(...)`,
which Cython turns into inline C, so the first group is for compiled modules alone.
"""

import struct
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Final, TypeVar

from arena.game.cards import CARDS, JOKER, Card
from arena.game.events import SEEN_BY

T = TypeVar("T")

COMPILED: Final[bool] = False
_WORD: Final = (1 << 64) - 1

count: Final = int.bit_count


def lowest(bits: int) -> int:
    """The number of the lowest bit that is set. There must be one."""
    return (bits & -bits).bit_length() - 1


def highest(bits: int) -> int:
    return bits.bit_length() - 1


def below(limit: int, index: int) -> int:
    """An index that came from outside, checked, since C would not check it."""
    if not 0 <= index < limit:
        raise IndexError(f"{index} is not from 0 to {limit - 1}")
    return index


def row(size: int, value: int) -> list[int]:
    """What stands for a C array."""
    return [value] * size


def prefetch(thing: object, size: int) -> None:
    """Starts to bring the object's first bytes into the CPU's cache. It never faults."""


def prefetch_end(numbers: "Numbers") -> None:
    """The same for the place of the next number."""


def check_signals() -> None:
    """Lets Ctrl-C end a long loop, as Python does by itself."""


def floats(array: Any, size: int) -> Any:
    """The memory of a contiguous array of `size` float32s, for as long as the array is held."""
    return memoryview(array).cast("B").cast("f", (size,))


def flags(array: Any, size: int) -> Any:
    """The same for int8s."""
    return memoryview(array).cast("B", (size,))


class Numbers:
    """A growing row of C ints. Only compiled modules may index `items`, which is unchecked."""

    __slots__ = ("append", "items")

    def __init__(self, numbers: Iterable[int] = ()) -> None:
        self.items = list(numbers)
        self.append = self.items.append

    @property
    def size(self) -> int:
        return len(self.items)

    def clear(self) -> None:
        self.items.clear()

    def assign(self, other: "Numbers") -> None:
        self.items[:] = other.items

    def tolist(self) -> list[int]:
        return self.items.copy()

    def packed(self) -> bytes:
        """Two bytes for each, the lower first."""
        return struct.pack(f"<{len(self.items)}H", *self.items)

    def __reduce__(self) -> tuple[object, ...]:
        return Numbers, (self.items,)


class Dice:
    """Quick chance for playouts and training, or else the throws of a `Random`'s `random`.

    It is SplitMix64, whose output gives its state away, so it never deals a tournament's cards.
    """

    __slots__ = ("random", "state")

    def __init__(self, seed: int, random: Callable[[], float] | None = None) -> None:
        self.state = seed
        self.random = random

    def bits(self) -> int:
        self.state = mixed = (self.state + 0x9E3779B97F4A7C15) & _WORD
        mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9 & _WORD
        mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB & _WORD
        return mixed ^ mixed >> 31

    def below(self, limit: int) -> int:
        return int(self.random() * limit) if self.random else (self.bits() >> 32) * limit >> 32

    def fraction(self) -> float:
        return self.random() if self.random else (self.bits() >> 11) / 2**53

    def __reduce__(self) -> tuple[object, ...]:
        return Dice, (self.state, self.random)


def tokens_for(log: Numbers, start: int, seat: int) -> str:
    """The tokens that `seat` may be shown for a log, from event number `start` on."""
    tokens = SEEN_BY[seat]
    return " ".join([tokens[code] for code in log.items[start:]])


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
