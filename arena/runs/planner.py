"""Chooses which deals each worker plays next. The choice never changes a game's result.

Tables whose bots think about equally long form a tier. Within a tier, deals are handed out in
rounds, starting with the tables that have the fewest, so every table gets some deals before any
gets many. The tiers share the time, and the fastest tier gets half, so fast tables do not wait for
slow ones.

The planner has no clock and does no I/O.
"""

import math
from bisect import bisect
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Final, NamedTuple

from msgspec import Struct, field

from arena.records.bots import Entrant
from arena.records.limits import TimeUsed
from arena.records.matches import Piece, Table
from arena.results.store.deals import Ranges, merged

MATCH_SECONDS: Final = 2.0
_FIRST_SECONDS: Final = 0.5
_FIRST_ROUND: Final = 4  # deals per table
_ROUND: Final = 250  # deals per table, once there are many tables
_GAMES_PER_ROUND: Final = 40_000  # with few tables
_ROUNDS_IN_TIME_LIMIT: Final = 20
_TIERS: Final = (0.001, 0.01, 0.1)  # seconds per decision at which each slower tier starts
_UNTRIED: Final = len(_TIERS) + 1  # the tier of tables with a bot whose pace is not known yet
_TRIALS: Final = 2  # the most deals that such a bot may be playing at once
_TRIAL_TABLES: Final = 8  # in one match, whose results wait until all of its bots have started
# In a run that takes new bots, a worker gets few quick deals, because a newcomer waits for them.
_QUEUED_BEFORE_NEWCOMER: Final = 0.4  # seconds
_MOST_HELD: Final = 4.0  # a worker with this many seconds of a tier's deals gets no more of them
# Guesses that only size the matches. The match's own budget corrects a bad one.
_DECISIONS_PER_GAME: Final = 16
_OWN_COST: Final = 1e-5  # the arena's own seconds per decision


class TableState(NamedTuple):
    """The number of deals that one table has stored and should have, and the speed of its bots."""

    table: Table
    stored: int  # deals
    wanted: int
    tier: int  # 0 for the quickest bots, and higher for slower ones


class _Demand(Struct, eq=False):
    """The number of deals wanted at one table, and which of them are stored or being played."""

    table: Table
    taken: Ranges  # the deals that are stored, or out with a worker
    depth: int = 0
    out: int = 0  # deals

    @property
    def stored(self) -> int:
        return sum(stop - start for start, stop in self.taken) - self.out

    def next_free(self, limit: int) -> range:
        """Return this table's first range of deal numbers below `limit` that need a worker."""
        start, stop = 0, min(limit, self.depth)
        for taken_start, taken_stop in self.taken[:2]:
            if taken_start > start:
                return range(start, min(stop, taken_start))
            start = taken_stop
        return range(start, stop)

    def free(self, depth: int) -> int:
        return depth - sum(max(0, min(stop, depth) - start) for start, stop in self.taken)

    def release(self, start: int, stop: int) -> None:
        parts = ((a, b) for x, y in self.taken for a, b in ((x, min(y, start)), (max(x, stop), y)))
        self.taken = [(a, b) for a, b in parts if a < b]


class _Tier(Struct):
    tables: list[_Demand] = []  # those that may have deals to hand out, in the order of play
    turn: deque[_Demand] = field(default_factory=deque)  # those still to serve in this round
    limit: int = 0  # the deal number at which this round ends
    spent: float = 0.0  # seconds of play, weighted by its share


class Planner:
    """Divides the missing deals of a run's tables into matches (batches) for the workers."""

    def __init__(self, core_seconds: float | None = None) -> None:
        """Create a planner with no tables.

        `core_seconds` is the run's time limit multiplied by the number of workers, or None if there
        is no limit.
        """
        self.pace: dict[Entrant, TimeUsed] = {}
        self._core_seconds = core_seconds
        self._demands: dict[int, _Demand] = {}  # by table id
        self._out: dict[int, _Demand] = {}
        self._tiers = [_Tier() for _ in range(_UNTRIED + 1)]
        self._sorted = False  # whether the tiers hold the right tables
        # Private tables start processes of their own, so each is best played in one go.
        self._one_by_one = False
        self._urgent: list[_Demand] = []
        self._urgent_deals = 0

    def games_left(self) -> int:
        """Return how many games are missing until every table has the deals that are wanted."""
        return sum((d.free(d.depth) + d.out) * len(d.table.lineup) for d in self._demands.values())

    def states(self) -> list[TableState]:
        return [
            TableState(d.table, d.stored, d.depth, self._tier_of(d.table.lineup))
            for d in self._demands.values()
        ]

    def hurry(self, deals: int) -> None:
        """Give priority to fast tables that have fewer than `deals` deals stored.

        A worker serves its longest queues first, so a new bot's few games would otherwise wait
        behind thousands of others.
        """
        self._urgent = [demand for demand in self._demands.values() if demand.stored < deals]
        self._urgent_deals = deals

    def add(self, table: Table, stored: Ranges) -> None:
        """Add `table`, a group of bots to play, with the ranges of its deals already `stored`.

        No more of its deals are played until `want` asks for them. Tables are served in the order
        in which they were added.
        """
        self._demands[table.id] = _Demand(table, stored)

    def want(self, depths: Mapping[int, int]) -> None:
        """Set how many deals each table should have, by table id. Unknown ids are ignored."""
        for table_id in depths.keys() & self._demands.keys():
            self._demands[table_id].depth = depths[table_id]
        self._sorted = False

    def drop(self, bot: Entrant) -> None:
        for table_id in [id for id, d in self._demands.items() if bot in d.table.lineup]:
            del self._demands[table_id]
            self._out.pop(table_id, None)
        self.pace.pop(bot, None)
        self._sorted = False

    def note_time(self, bot: Entrant, used: TimeUsed) -> None:
        before = self._tier_of([bot])
        self.pace.setdefault(bot, TimeUsed()).add(used)
        self._sorted &= self._tier_of([bot]) == before

    def note_played(self, table_id: int, deals: int) -> None:
        if demand := self._came_back(table_id, deals):
            for bot in set(demand.table.lineup) - self.pace.keys():  # it had no decision to make
                self.note_time(bot, TimeUsed())

    def put_back(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if demand := self._came_back(piece.table.id, piece.stop - piece.start):
                demand.release(piece.start, piece.stop)
                tier = self._tiers[self._tier_of(demand.table.lineup)]
                if demand not in tier.tables:
                    self._sorted = False
                elif demand.next_free(tier.limit):
                    if demand in tier.turn:
                        tier.turn.remove(demand)
                    tier.turn.appendleft(demand)

    def next_match(self, slots: int, played_for: float, held: Iterable[Piece] = ()) -> list[Piece]:
        """Return the next batch of deals for a worker to play, or [] if there is none for it now.

        `slots` is how many batches can run at the same time. `held` are the deals that this worker
        is still playing. Batches are short while `played_for`, the seconds since the run began, is
        small, so that progress shows early.
        """
        self._sort()
        if trials := self._trial_deals():
            return trials
        if urgent := self._urgent_tables():
            quick = (demand for demand in urgent if self._tier_of(demand.table.lineup) == 0)
            first = ((demand, demand.next_free(self._urgent_deals)) for demand in quick)
            handed_out = (self._hand_out(demand, deals) for demand, deals in first if deals)
            return list(islice(handed_out, 1 + len(urgent) // slots))
        tiers = self._tiers[:_UNTRIED]
        waiting = [n for n, tier in enumerate(tiers) if tier.turn or self._next_round(n)]
        seconds_held = self._seconds_by_tier(held)
        # Quick bots need many games in play, and the worker bounds those itself.
        most_quick = _QUEUED_BEFORE_NEWCOMER if self._urgent_deals else math.inf
        room = [n for n in waiting if seconds_held[n] < (_MOST_HELD if n else most_quick)]
        if not room:
            return []
        # Slow private tables go last, so that a time limit cuts short only their own games.
        number = room[0] if self._one_by_one else min(room, key=lambda n: tiers[n].spent)
        seconds = min(MATCH_SECONDS, max(_FIRST_SECONDS, played_for))
        pieces = self._match_from(number, slots, seconds if number else min(seconds, most_quick))
        for tier in tiers:  # a tier with nothing to play does not save up time
            tier.spent = max(tier.spent, tiers[number].spent)
        cost = sum((p.stop - p.start) * self._seconds_per_deal(p.table) for p in pieces)
        tiers[number].spent += cost * (1 if number == waiting[0] else len(waiting) - 1)
        return pieces

    def _urgent_tables(self) -> list[_Demand]:
        self._urgent = [
            demand
            for demand in self._urgent
            if demand.table.id in self._demands
            and demand.stored < min(demand.depth, self._urgent_deals)
        ]
        # A new bot counts as quick until its first deal has shown otherwise.
        return [d for d in self._urgent if self._tier_of(d.table.lineup) in (0, _UNTRIED)]

    def _came_back(self, table_id: int, deals: int) -> _Demand | None:
        if demand := self._out.get(table_id):
            demand.out -= deals
            if not demand.out:
                del self._out[table_id]
        return demand

    def _sort(self) -> None:
        if self._sorted:
            return
        self._sorted = True
        self._one_by_one = all(demand.table.private for demand in self._demands.values())
        for tier in self._tiers:
            tier.tables, tier.turn = [], deque()
        for demand in self._demands.values():
            self._tiers[self._tier_of(demand.table.lineup)].tables.append(demand)

    def _trial_deals(self) -> list[Piece]:
        """Return single deals for a worker to play, to time the bots whose speed is still unknown.

        Only one deal is taken from each table, in case such a bot is slow.
        """
        untried = self._tiers[_UNTRIED].tables
        if not untried:
            return []
        trials = Counter(bot for d in self._out.values() for bot in d.table.lineup * d.out)
        pieces = []
        for demand in sorted(untried, key=lambda demand: demand.out):
            unknown = set(demand.table.lineup) - self.pace.keys()
            deals = demand.next_free(demand.depth)[:1]
            if deals and all(trials[bot] < _TRIALS for bot in unknown):
                trials.update(dict.fromkeys(unknown, _TRIALS))  # one to a match
                pieces.append(self._hand_out(demand, deals))
                if len(pieces) == _TRIAL_TABLES:
                    break
        return pieces

    def _next_round(self, number: int) -> bool:
        tier = self._tiers[number]
        tier.tables = [demand for demand in tier.tables if demand.next_free(demand.depth)]
        if not tier.tables:
            return False
        level = min(demand.next_free(demand.depth).start for demand in tier.tables)
        games_per_deal = sum(len(demand.table.lineup) for demand in tier.tables)
        size = max(1 if number else _FIRST_ROUND, 3 * level)
        size = min(size, max(_ROUND, _GAMES_PER_ROUND // games_per_deal))
        if self._core_seconds is not None:
            cost = sum(self._seconds_per_deal(demand.table) for demand in tier.tables)
            size = min(size, 1 + int(self._core_seconds / _ROUNDS_IN_TIME_LIMIT / cost))
        if self._one_by_one:
            tier.limit = max(demand.depth for demand in tier.tables)
        elif not level < tier.limit <= level + size:  # otherwise an interrupted round continues
            tier.limit = level + size
        tier.turn = deque(demand for demand in tier.tables if demand.next_free(tier.limit))
        return True

    def _match_from(self, number: int, slots: int, seconds: float) -> list[Piece]:
        tier, pieces = self._tiers[number], []
        # Share out the end, so that the workers finish together.
        left = self._seconds_left(tier, at_most=seconds * slots)
        seconds = max(left / slots, _FIRST_SECONDS / 2)
        while seconds > 0 and (tier.turn or self._next_round(number)):
            demand = tier.turn[0]
            cost = self._seconds_per_deal(demand.table)
            deals = demand.next_free(tier.limit)[: 1 + int(seconds / cost)]
            pieces.append(self._hand_out(demand, deals))
            seconds -= len(deals) * cost
            if not demand.next_free(tier.limit):
                tier.turn.popleft()
        return pieces

    def _hand_out(self, demand: _Demand, deals: range) -> Piece:
        demand.taken = merged([*demand.taken, (deals.start, deals.stop)])
        demand.out += len(deals)
        self._out[demand.table.id] = demand
        return Piece(demand.table, deals.start, deals.stop)

    def _seconds_by_tier(self, pieces: Iterable[Piece]) -> list[float]:
        """Estimate the seconds to play the deals in `pieces`, for each speed class of tables.

        No deal counts for more than `MATCH_SECONDS`. Otherwise one very slow bot would leave the
        workers idle.
        """
        deals: Counter[Table] = Counter()
        for piece in pieces:
            deals[piece.table] += piece.stop - piece.start
        seconds = [0.0] * len(self._tiers)
        for table, count in deals.items():
            each = min(self._seconds_per_deal(table), MATCH_SECONDS)
            seconds[self._tier_of(table.lineup)] += count * each
        return seconds

    def _seconds_left(self, tier: _Tier, at_most: float) -> float:
        seconds = 0.0
        for demand in reversed(tier.tables):
            seconds += demand.free(demand.depth) * self._seconds_per_deal(demand.table)
            if seconds >= at_most:
                return at_most
        return seconds

    def _tier_of(self, bots: Iterable[Entrant]) -> int:
        unknown = 0 if self._one_by_one else _UNTRIED
        return max(bisect(_TIERS, self.pace[b].mean) if b in self.pace else unknown for b in bots)

    def _seconds_per_deal(self, table: Table) -> float:
        thinking = sum(self.pace[bot].mean for bot in table.lineup if bot in self.pace)
        seats = len(table.lineup)
        return _DECISIONS_PER_GAME * (seats * _OWN_COST + thinking)
