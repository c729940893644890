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
    """Return the position of the lowest bit that is set. At least one bit must be set."""
    return (bits & -bits).bit_length() - 1


def highest(bits: int) -> int:
    return bits.bit_length() - 1


def below(limit: int, index: int) -> int:
    """Return `index`, or raise `IndexError` unless 0 <= index < limit.

    Code that is compiled to C needs this, because C does not check an array's bounds.
    """
    if not 0 <= index < limit:
        raise IndexError(f"{index} is not from 0 to {limit - 1}")
    return index


def row(size: int, value: int) -> list[int]:
    """Return a list of `size` copies of `value`, which replaces a C array in plain Python."""
    return [value] * size


def prefetch(thing: object, size: int) -> None:
    """Start loading the first `size` bytes of `thing` into the CPU's cache.

    This does nothing unless the module is compiled.
    """


def prefetch_end(numbers: "Numbers") -> None:
    """Start loading into the CPU's cache the memory that the next append to `numbers` writes."""


def check_signals() -> None:
    """Let Ctrl-C end a long compiled loop. Plain Python does that by itself."""


def floats(array: Any, size: int) -> Any:
    """Return the memory of `array`, a contiguous array of `size` float32s, for fast indexing.

    Keep a reference to `array` for as long as the result is in use.
    """
    return memoryview(array).cast("B").cast("f", (size,))


def flags(array: Any, size: int) -> Any:
    """Return the memory of `array`, a contiguous array of `size` int8s, for fast indexing.

    Keep a reference to `array` for as long as the result is in use.
    """
    return memoryview(array).cast("B", (size,))


class Numbers:
    """A list of C ints that can grow.

    Only compiled modules may index its storage, `items`, because the bounds are not checked.
    """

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
        """Return the numbers as two bytes each, with the low byte first."""
        return struct.pack(f"<{len(self.items)}H", *self.items)

    def __reduce__(self) -> tuple[object, ...]:
        return Numbers, (self.items,)


class Dice:
    """A fast random generator for simulated games and for training bots.

    If it is given a `random` source, it takes its numbers from there. Otherwise it uses SplitMix64,
    whose output reveals its state, so it never deals a tournament's cards.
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
    """Return a game's event codes in `log`, from index `start` on, as space-separated text.

    For example, "p0QS" means that seat 0 played the queen of spades. Cards that `seat` may not see
    are hidden.
    """
    tokens = SEEN_BY[seat]
    return " ".join([tokens[code] for code in log.items[start:]])


def _by_byte(cards: Iterable[tuple[Card, ...]]) -> list[tuple[Card, ...]]:
    """Build a table that maps one byte of a bit set to the cards that the byte stands for.

    `cards` gives the cards of each bit, lowest bit first.
    """
    table: list[tuple[Card, ...]] = [()]
    for added in cards:
        table += [lower + added for lower in table]
    return table


_BITS: Final = [*((card,) for card in CARDS.values()), (JOKER, JOKER)]
_A, _B, _C, _D, _E, _F, _G = (_by_byte(_BITS[low : low + 8]) for low in range(0, len(_BITS), 8))


def cards_in(cards: int) -> tuple[Card, ...]:
    """Return the cards in the bit set `cards`, lowest first.

    The code avoids a loop for speed, because it runs for every decision of a bot.
    """
    a, b, c, d, e, f, g = cards.to_bytes(7, "little")
    return _A[a] + _B[b] + _C[c] + _D[d] + _E[e] + _F[f] + _G[g]


def by_lot(cards: Sequence[T], lots: bytes) -> list[T]:
    """Return the cards sorted by random numbers. Cards with equal numbers keep their order.

    `lots` holds one number for each card, as eight bytes in little-endian order.
    """
    return sorted(cards, key=partial(next, iter(struct.unpack(f"<{len(cards)}Q", lots))))
