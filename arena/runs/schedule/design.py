"""Builds a set of different tables in which all bots, and all pairs, play about equally often."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations, permutations
from math import comb
from operator import add
from random import Random
from typing import Final

Combination = tuple[int, ...]
"""The numbers of the bots at one table, sorted."""

_CANDIDATES: Final = 64  # bots considered for a seat, so that the cost per table stays limited
_SWAP_TRIES: Final = 10_000


class Design:
    """A tournament schedule that is being built, as a set of tables (groups of bots).

    The schedule counts how often each bot plays and each pair of bots meets. Bots are numbered from
    0.
    """

    def __init__(self, bots: int, size: int, rng: Random) -> None:
        self.bots, self.size, self.rng = bots, size, rng
        self.tables: dict[Combination, None] = {}  # a set that keeps its order
        self.seats = [0] * bots
        self.met: list[defaultdict[int, int]] = [defaultdict(int) for _ in range(bots)]

    def add(self, table: Combination) -> None:
        self.tables[table] = None
        self._count(table, 1)

    def remove(self, table: Combination) -> None:
        del self.tables[table]
        self._count(table, -1)

    def _count(self, table: Combination, step: int) -> None:
        for bot in table:
            self.seats[bot] += step
        for one, other in permutations(table, 2):
            self.met[one][other] += step

    def shuffled(self, bots: Iterable[int]) -> list[int]:
        return sorted(bots, key=lambda _: self.rng.random())

    def completed(self, seated: Sequence[int], candidates: Sequence[int]) -> list[int]:
        """Return the bots in `seated`, plus enough `candidates` to fill a table.

        The candidates that have met the table's bots least often are chosen. In a tie, the earlier
        candidate is chosen.
        """
        table, waiting = list(seated), [bot for bot in candidates if bot not in seated]
        meetings = [0] * len(waiting)
        counted = 0
        while len(table) < self.size and waiting:
            for bot in table[counted:]:
                meetings = [*map(add, meetings, map(self.met[bot].__getitem__, waiting))]
            counted = len(table)
            best = meetings.index(min(meetings))
            del meetings[best]
            table.append(waiting.pop(best))
        return table

    def add_new(self, table: Sequence[int], keep: int = 0) -> None:
        """Add `table`, a list of bot numbers, to the schedule.

        If the schedule has that table already, its bots are replaced at random until it is new. The
        first `keep` bots are never replaced. The caller must make sure that a new table is
        possible.
        """
        bots = list(table)
        while tuple(sorted(bots)) in self.tables:
            bot = self.rng.randrange(self.bots)
            if bot not in bots:
                bots[self.rng.randrange(keep, self.size)] = bot
        self.add(tuple(sorted(bots)))

    def groups(self) -> list[list[int]]:
        """Return the groups of bots that share tables, directly or through other bots."""
        unseen, groups = dict.fromkeys(range(self.bots)), []
        while unseen:
            group = [unseen.popitem()[0]]
            for bot in group:
                for other, meetings in self.met[bot].items():
                    if meetings and other in unseen:
                        del unseen[other]
                        group.append(other)
            groups.append(group)
        return groups


def balanced(
    bots: int, size: int, count: int, rng: Random, *, connected: bool
) -> list[Combination]:
    """Return `count` different tables of `size` bots, in which all bots play about equally often.

    `bots` is the number of bots. With `connected`, all bots are linked through shared opponents.
    `count` must be large enough to seat every bot, and to link them if that is asked for.
    """
    total = comb(bots, size)
    if 2 * count > total:
        # Unused tables get hard to find; and what a balanced set leaves out is balanced too.
        left_out = set(balanced(bots, size, total - count, rng, connected=False))
        return [table for table in combinations(range(bots), size) if table not in left_out]
    design = Design(bots, size, rng)
    if connected:
        _add_chain(design)
    chain = set(design.tables)
    _fill(design, count)
    _even_out_seats(design, chain)
    _even_out_pairs(design, chain)
    return list(design.tables)


def _add_chain(design: Design) -> None:
    """Add to the schedule `design` the fewest tables that link all bots through shared opponents.

    Each table shares one bot with the one before.
    """
    order = design.shuffled(range(design.bots))
    for start in range(0, design.bots - 1, design.size - 1):
        design.add_new(design.completed(order[start : start + design.size], order[:_CANDIDATES]))


def _fill(design: Design, count: int) -> None:
    """Add tables (groups of bots) to the schedule `design` until it has `count` of them.

    Each bot is seated with the bots that it has met least.
    """
    most = max(design.seats)
    waiting = design.shuffled(bot for bot in range(design.bots) if design.seats[bot] < most)
    while len(design.tables) < count:
        table = design.completed([], waiting[:_CANDIDATES])
        seated = table
        if len(table) < design.size:
            waiting = design.shuffled(range(design.bots))
            table = design.completed(table, waiting[:_CANDIDATES])
            seated = table[len(seated) :]
        for bot in seated:
            waiting.remove(bot)
        design.add_new(table)


def _replaced(table: Combination, leaving: int, coming: int) -> Combination:
    return tuple(sorted(coming if bot == leaving else bot for bot in table))


def _even_out_seats(design: Design, fixed: set[Combination]) -> None:
    """Change the schedule `design` so that all bots play at about the same number of tables.

    A bot with many tables is replaced by a bot with few, with the aim that their numbers differ by
    at most one. The tables in `fixed` are not changed.
    """
    seats = design.seats
    while max(seats) - min(seats) > 1:
        idle = seats.index(min(seats))
        moves = (
            (table, _replaced(table, bot, idle))
            for busy in (max(seats), seats[idle] + 2)
            for table in design.tables
            if idle not in table and table not in fixed
            for bot in table
            if seats[bot] >= busy
        )
        move = next((move for move in moves if move[1] not in design.tables), None)
        if move is None:
            return
        design.remove(move[0])
        design.add(move[1])


def _even_out_pairs(design: Design, fixed: set[Combination]) -> None:
    """Swap bots between tables so that all pairs of bots meet about equally often.

    A swap is made if it does not raise the sum of the squared numbers of meetings. The tables in
    `fixed` are not changed.
    """
    tables = [table for table in design.tables if table not in fixed]
    if design.size <= 2 or len(tables) < 2:
        return  # distinct tables of two already meet once at most
    met, rng = design.met, design.rng

    def crowding(bot: int, company: Iterable[int]) -> int:
        return sum(map(met[bot].__getitem__, company))

    for _ in range(min(_SWAP_TRIES, 100 * len(tables))):
        i, j = rng.randrange(len(tables)), rng.randrange(len(tables))
        ours = [bot for bot in tables[i] if bot not in tables[j]]
        theirs = [bot for bot in tables[j] if bot not in tables[i]]
        if len(ours) < 2:
            continue
        going = {bot: crowding(bot, theirs) - crowding(bot, ours) for bot in ours}
        coming = {bot: crowding(bot, ours) - crowding(bot, theirs) for bot in theirs}
        change, a, b = min(
            (going[a] + coming[b] - 2 * met[a][b], a, b) for a in ours for b in theirs
        )
        swapped = _replaced(tables[i], a, b), _replaced(tables[j], b, a)
        if change + 2 * (len(ours) - 1) <= 0 and design.tables.keys().isdisjoint(swapped):
            for index, table in zip((i, j), swapped, strict=True):
                design.remove(tables[index])
                design.add(table)
                tables[index] = table
