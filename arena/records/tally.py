"""Totals of the results at one table, from which ratings and confidence intervals are computed.

Every total is an integer, so adding tallies in any order gives exactly the same result.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from operator import add, sub
from typing import Final

from msgspec import Struct

from arena.records.games import PlayedGame

POINT: Final = 60
"""The number of units in one point. Two to six winners can share 60 without a remainder."""


class Tally(Struct):
    """The total points, wins and faults of each bot over some complete deals at one table.

    The lists are indexed by a bot's place in the lineup. Each bot played `deals * players` games.
    """

    deals: int
    points: list[int]  # in units of POINT
    products: list[list[int]]  # [i][j]: the sum over deals of i's points times j's points
    seat_points: list[list[int]]  # [i][seat]
    beat: list[list[int]]  # [i][j]: games in which i took points and j took none
    drew: list[list[int]]  # [i][j]: games in which both took points; symmetric
    wins: list[int]
    ties: list[int]
    faults: list[int]
    missed_calls: list[int]

    @classmethod
    def empty(cls, players: int) -> "Tally":
        def row() -> list[int]:
            return [0] * players

        def grid() -> list[list[int]]:
            return [row() for _ in range(players)]

        return cls(0, row(), grid(), grid(), grid(), grid(), row(), row(), row(), row())

    @classmethod
    def of(cls, games: Sequence[PlayedGame], players: int) -> "Tally":
        """Add up each bot's results in `games`, which have `players` seats each.

        The games must be sorted by deal, and no game of a deal may be missing. `missed_calls` stays
        0, because a `PlayedGame` has no count of missed "Page One!" calls.
        """
        tally = cls.empty(players)
        results = [(game.seating, game.winners) for game in games]
        for (seating, winners), count in Counter(results).items():
            tally._add_result(seating, winners, count)
        for deal, count in Counter(zip(*[iter(results)] * players, strict=True)).items():
            points = [*map(sum, zip(*(_points(*result) for result in deal), strict=True))]
            tally._add_deal(points, count)
        for game in games:
            for fault in game.faults:
                tally.faults[int(game.seating[fault.seat])] += 1
        return tally

    @classmethod
    def sum(cls, tallies: Sequence["Tally"], players: int) -> "Tally":
        """Add up several totals of results (`tallies`) for the same group of `players` bots.

        If there is only one tally, it is returned itself, not a copy.
        """
        if len(tallies) == 1:
            return tallies[0]
        total = cls.empty(players)
        for tally in tallies:
            total.add(tally)
        return total

    @property
    def players(self) -> int:
        return len(self.points)

    @property
    def games(self) -> int:
        return self.deals * self.players

    def add(self, other: "Tally") -> None:
        self._combine(add, other)

    def remove(self, part: "Tally") -> None:
        self._combine(sub, part)

    def _combine(self, operator: Callable[[int, int], int], other: "Tally") -> None:
        self.deals = operator(self.deals, other.deals)
        for mine, theirs in zip(self._rows(), other._rows(), strict=True):
            mine[:] = map(operator, mine, theirs)

    def _rows(self) -> Iterable[list[int]]:
        grids = (*self.products, *self.seat_points, *self.beat, *self.drew)
        return (self.points, self.wins, self.ties, self.faults, self.missed_calls, *grids)

    def _add_result(self, seating: str, winners: str, count: int) -> None:
        points = _points(seating, winners)
        for seat in map(int, winners):
            winner = int(seating[seat])
            self.seat_points[winner][seat] += points[winner] * count
            (self.wins if len(winners) == 1 else self.ties)[winner] += count
            for other, share in enumerate(points):
                if other != winner:
                    (self.drew if share else self.beat)[winner][other] += count

    def _add_deal(self, points: list[int], count: int) -> None:
        self.deals += count
        for i, mine in enumerate(points):
            if mine:
                self.points[i] += mine * count
                for j, theirs in enumerate(points):
                    self.products[i][j] += mine * theirs * count


@cache
def _points(seating: str, winners: str) -> tuple[int, ...]:
    """Return the points that each bot got in one game, indexed by its place in the lineup.

    Both arguments are strings of digits. `seating` has the lineup place of each seat's bot, and
    `winners` has the winning seats.
    """
    points = [0] * len(seating)
    for seat in winners:
        points[int(seating[int(seat)])] = POINT // len(winners)
    return tuple(points)
