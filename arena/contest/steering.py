"""Which deals a contest asks for next. No I/O and no clock: see docs/contest.md."""

import heapq
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from arena.records.bots import Entrant
from arena.records.matches import Table
from arena.results.ratings import Standings
from arena.runs import settle

FEWEST_DEALS: Final = 24
"""Before a table counts. Every table is played so far, whatever is in doubt."""

# All in seconds of play.
_QUICK: Final = 0.01  # a deal, below which a table's first deals wait for nobody
_SLOW: Final = 1.0  # a deal, from which it ties up a worker
_CLASSES: Final = (_QUICK, 0.1, _SLOW)
_OWN_COST: Final = 3e-4  # a deal, that the arena itself takes
_AHEAD: Final = 1.0  # asked of each worker: a new version has to wait for that
_TURN: Final = 0.25  # that an entrant gets at a time
_HEAD_START: Final = 30.0  # of a new version


class Progress(NamedTuple):
    """One table, and how far it has got."""

    table: Table
    stored: int  # deals
    asked: int
    cost: float  # seconds a deal, as far as is known

    @property
    def out(self) -> int:
        return max(0, self.asked - self.stored)


Pace = Mapping[Entrant, float]
"""Seconds that a bot thinks in a deal. One that has not finished a deal has none."""


def cost_of(table: Table, pace: Pace) -> float:
    return _OWN_COST + sum(pace.get(bot, 0.0) for bot in table.lineup)


def goals(tables: Sequence[Progress], standings: Standings, deepest: int) -> dict[int, int]:
    """By id, the tables that can still change a place in doubt, and how deep each should go.

    A bot's tables go deeper together, but none waits for a table that is much slower than itself.
    """
    stored = {one.table.id: one.stored for one in tables}
    class_of = {one.table.id: bisect(_CLASSES, one.cost) for one in tables}
    wanted: dict[int, int] = {}
    for level in set(class_of.values()):
        as_quick = [one.table for one in tables if class_of[one.table.id] <= level]
        more = settle.deeper(as_quick, stored, standings)
        wanted |= {id: min(deals, deepest) for id, deals in more.items() if class_of[id] == level}
    return {id: deals for id, deals in wanted.items() if deals > stored[id]}


def newcomers_wait(tables: Sequence[Progress], pace: Pace, *, untried_too: bool) -> bool:
    """Whether a quick table lacks its first deals, or else one with a bot of unknown pace.

    No table should go deeper meanwhile. Workers serve the longest queues first, so a few deals
    never finish while thousands of others keep coming.
    """
    return any(
        one.cost < _QUICK if all(bot in pace for bot in one.table.lineup) else untried_too
        for one in tables
        if one.stored < FEWEST_DEALS
    )


class FairQueue:
    """Start-time fair queueing: the next deals go to the entrant who has had the least time.

    A table is charged to its slowest bot.
    """

    def __init__(self) -> None:
        self._spent: dict[Entrant, float] = {}
        self._clock = 0.0  # what the entrant who was served last had spent

    def forget(self, bot: Entrant) -> None:
        self._spent.pop(bot, None)

    def orders(
        self,
        tables: Sequence[Progress],
        pace: Pace,
        wanted: Mapping[int, int],
        workers: int,
        slow_workers: int,
    ) -> dict[int, int]:
        """By table id, the depths to ask for now.

        Slow deals may tie up `slow_workers`, and those of one bot half of all workers.
        """
        new = _trial_deals(tables, pace, wanted)
        waiting: defaultdict[Entrant, list[Progress]] = defaultdict(list)
        for one in tables:
            if one.asked < _goal(one, wanted) and all(bot in pace for bot in one.table.lineup):
                if one.asked < FEWEST_DEALS and one.cost < _QUICK:
                    new[one.table.id] = FEWEST_DEALS
                else:
                    waiting[_slowest(one, pace)].append(one)
        room = _AHEAD * workers - sum(one.out * one.cost for one in tables if one.cost < _SLOW)
        slow_out = Counter[Entrant]()
        for one in tables:
            if one.cost >= _SLOW:
                slow_out[_slowest(one, pace)] += one.out
        turns = []
        for bot, own in waiting.items():
            own.sort(key=_precedence, reverse=True)
            least = self._clock - _HEAD_START  # nobody saves up more by resting
            turns.append((max(self._spent.get(bot, least), least), bot))
        heapq.heapify(turns)
        while turns and room > 0:
            spent, bot = heapq.heappop(turns)
            one = waiting[bot].pop()
            full = slow_out.total() >= slow_workers or slow_out[bot] >= max(1, workers // 2)
            if one.cost >= _SLOW and full:
                continue
            goal = _goal(one, wanted)
            more = min(goal - one.asked, max(1, int(_TURN / one.cost)))
            new[one.table.id] = one.asked + more
            if one.cost >= _SLOW:
                slow_out[bot] += more
            else:
                room -= more * one.cost
            self._clock = max(self._clock, spent)
            self._spent[bot] = spent + more * one.cost
            if one.asked + more < goal:
                waiting[bot].append(one._replace(asked=one.asked + more))
            if waiting[bot]:
                heapq.heappush(turns, (self._spent[bot], bot))
        return new


def _slowest(one: Progress, pace: Pace) -> Entrant:
    return max(one.table.lineup, key=lambda bot: pace.get(bot, 0.0))


def _goal(one: Progress, wanted: Mapping[int, int]) -> int:
    return FEWEST_DEALS if one.asked < FEWEST_DEALS else wanted.get(one.table.id, 0)


def _precedence(one: Progress) -> tuple[float, ...]:
    """Tables come to count one by one, so that even a very slow bot is soon rated."""
    return (0, -one.asked, one.cost) if one.asked < FEWEST_DEALS else (1, one.asked)


def _trial_deals(
    tables: Sequence[Progress], pace: Pace, wanted: Mapping[int, int]
) -> dict[int, int]:
    """One deal for each bot of unknown pace, in the quickest company."""
    unknown = [one for one in tables if not all(bot in pace for bot in one.table.lineup)]
    tried = {bot for one in unknown if one.out for bot in one.table.lineup}

    def strangers(one: Progress) -> set[Entrant]:
        return {bot for bot in one.table.lineup if bot not in pace}

    new = {}
    for one in sorted(unknown, key=lambda one: (len(strangers(one)), one.cost)):
        if one.asked < _goal(one, wanted) and tried.isdisjoint(strangers(one)):
            tried |= strangers(one)
            new[one.table.id] = one.asked + 1
    return new
