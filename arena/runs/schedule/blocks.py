"""Orders the tables so that consecutive tables share bots, whose processes can then be reused."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Final

BLOCK: Final = 6
"""The number of bots in a block. All pairs between two blocks are played together."""
_WINDOW: Final = 4096  # tables searched for the next one, which keeps the cost linear


def in_blocks(lineups: Sequence[Sequence[Any]]) -> list[int]:
    """Return indexes into `lineups`, ordered so that neighbouring tables share bots.

    The order depends on where each bot first appears in `lineups`, and never on its name. A grading
    run shuffles its tables so that the order of its games does not reveal who has which pseudonym,
    and sorting by name would undo that.
    """
    bots_in_order = dict.fromkeys(bot for bots in lineups for bot in bots)
    number = {bot: i for i, bot in enumerate(bots_in_order)}
    tables = [sorted(number[bot] for bot in bots) for bots in lineups]
    order = sorted(
        range(len(tables)),
        key=lambda i: (_snake([bot // BLOCK for bot in tables[i]]), _snake(tables[i])),
    )
    if all(len(table) <= 2 for table in tables):
        return order
    # A sample of large tables leaves most blocks empty, so look for the overlaps one by one.
    windows = (order[start : start + _WINDOW] for start in range(0, len(order), _WINDOW))
    return [window[i] for window in windows for i in _walk([tables[i] for i in window])]


def _snake(numbers: list[int]) -> list[int]:
    """Return a sort key for a table's bot `numbers` that orders the tables in a zigzag.

    The direction of sorting flips after each odd number, as in (0, 2), (0, 3), (1, 3), (1, 2).
    Neighbouring tables then differ little.
    """
    key, sign = [], 1
    for number in numbers:
        key.append(sign * number)
        sign = -sign if number % 2 else sign
    return key


def _walk(tables: list[list[int]]) -> list[int]:
    """Return indexes into `tables`, ordered so that each shares many bots with the one before."""
    seats: defaultdict[int, int] = defaultdict(int)  # by bot, a bit for each of its tables
    for i, table in enumerate(tables):
        for bot in table:
            seats[bot] |= 1 << i
    left = (1 << len(tables)) - 1
    order: list[int] = []
    while left:
        sharing = [left]  # [n]: the tables left that share at least n bots
        for bot in tables[order[-1]] if order else ():
            more = [these & seats[bot] for these in sharing]
            sharing = [left, *map(int.__or__, [*sharing[1:], 0], more)]
        best = next(filter(None, reversed(sharing)))
        first = best & -best
        left ^= first
        order.append(first.bit_length() - 1)
    return order
