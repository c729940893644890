"""Cuts the deals that are still to play into matches of a few seconds each.

Deals go out in rounds over all tables, so that a run that stops early is still fair. How they are
cut changes nothing in the games.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Final

from arena.records.bots import Entrant
from arena.records.limits import TimeUsed
from arena.records.matches import Piece, Table
from arena.results.store.writer import Ranges

MATCH_SECONDS: Final = 2.0
_FIRST_SECONDS: Final = 0.5
_FIRST_ROUND: Final = 4  # deals a table
_ROUND: Final = 250  # deals a table, once there are many tables
_GAMES_PER_ROUND: Final = 40_000  # with few tables
_ROUNDS_IN_TIME_LIMIT: Final = 20
# Guesses that only size the matches. The match's own budget corrects a bad one.
_DECISIONS_PER_SEAT: Final = 8
_OWN_COST: Final = 1e-5  # seconds a decision
_UNKNOWN_BOT: Final = 3e-4  # seconds a decision
_SLOW_DEAL: Final = 0.02  # seconds


class Planner:
    def __init__(
        self,
        tables: Sequence[Table],
        stored: Mapping[int, Ranges],
        deals: range,
        pace: Mapping[Entrant, TimeUsed],
        core_seconds: float | None,
    ) -> None:
        """`pace` is read as it changes. `core_seconds` is the time limit times the workers."""
        self._tables = tables
        self._stored = stored
        self._deals = deals
        self._pace = pace
        self._core_seconds = core_seconds
        self._dealt = deals.start
        self._queue: deque[Piece] = deque()
        # Such tables start processes of their own, so each is best played in one go.
        self._one_by_one = all(table.private for table in tables)

    def games_left(self) -> int:
        later = (p for t in self._tables for p in self._missing(t, self._dealt, self._deals.stop))
        return sum(piece.games for piece in self._queue) + sum(piece.games for piece in later)

    def next_match(self, slots: int, played_for: float) -> list[Piece]:
        """Empty when nothing is left to hand out. Early matches are short, to show progress."""
        seconds = min(MATCH_SECONDS, max(_FIRST_SECONDS, played_for))
        enough = 2 * seconds * slots
        while self._queued_seconds(enough) < enough and self._dealt < self._deals.stop:
            if self._queue and not self._pace:
                break  # later rounds are sized by the bots' pace
            self._deal_round()
        if self._one_by_one:  # a slow bot waits, so that a time limit cuts short only its own games
            self._queue = deque(
                sorted(self._queue, key=lambda p: max(self._seconds_per_deal(p.table), _SLOW_DEAL))
            )
        if self._dealt == self._deals.stop:
            # Share out the end, so that the workers finish together.
            queued = self._queued_seconds(enough)
            seconds = min(seconds, max(queued / slots, _FIRST_SECONDS / 2))
        pieces = []
        while self._queue and seconds > 0:
            piece = self._queue.popleft()
            cost = self._seconds_per_deal(piece.table)
            stop = min(piece.stop, piece.start + 1 + int(seconds / cost))
            if stop < piece.stop:
                self._queue.appendleft(Piece(piece.table, stop, piece.stop))
            pieces.append(Piece(piece.table, piece.start, stop))
            seconds -= (stop - piece.start) * cost
        return pieces

    def put_back(self, pieces: Iterable[Piece]) -> None:
        playing = {table.id for table in self._tables}
        self._queue.extendleft(reversed([p for p in pieces if p.table.id in playing]))

    def drop(self, bots: Collection[Entrant]) -> None:
        self._tables = [table for table in self._tables if not set(bots) & set(table.lineup)]
        queued, self._queue = self._queue, deque()
        self.put_back(queued)

    def _deal_round(self) -> None:
        games_per_deal = sum(len(table.lineup) for table in self._tables) or 1
        size = min(
            max(_FIRST_ROUND, 3 * self._dealt), max(_ROUND, _GAMES_PER_ROUND // games_per_deal)
        )
        if self._core_seconds is not None and self._tables:
            cost = sum(map(self._seconds_per_deal, self._tables))
            size = min(size, 1 + int(self._core_seconds / _ROUNDS_IN_TIME_LIMIT / cost))
        if self._one_by_one:
            size = self._deals.stop
        start, self._dealt = self._dealt, min(self._dealt + size, self._deals.stop)
        for table in self._tables:
            self._queue += self._missing(table, start, self._dealt)

    def _missing(self, table: Table, start: int, stop: int) -> Iterator[Piece]:
        for stored_start, stored_stop in self._stored.get(table.id, ()):
            if start < min(stored_start, stop):
                yield Piece(table, start, min(stored_start, stop))
            start = max(start, stored_stop)
        if start < stop:
            yield Piece(table, start, stop)

    def _queued_seconds(self, at_most: float) -> float:
        seconds = 0.0
        for piece in self._queue:
            seconds += (piece.stop - piece.start) * self._seconds_per_deal(piece.table)
            if seconds >= at_most:
                return at_most
        return seconds

    def _seconds_per_deal(self, table: Table) -> float:
        unknown = 0 if self._one_by_one else _UNKNOWN_BOT
        thinking = (self._pace[b].mean if b in self._pace else unknown for b in table.lineup)
        game = sum(_DECISIONS_PER_SEAT * (_OWN_COST + seconds) for seconds in thinking)
        return game * len(table.lineup)
