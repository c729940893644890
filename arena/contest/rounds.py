"""Keeps a contest's run playing where its ranks are in doubt. The ladder and the final both do."""

from collections import Counter
from time import monotonic, sleep
from typing import Any, Final

from sqlite_utils import Database

from arena.contest import steering
from arena.contest.steering import Progress
from arena.records.bots import Entrant
from arena.results.leaderboard import refresh_ratings
from arena.results.ratings import Standings
from arena.results.store import runs
from arena.runs.coordinator import Coordinator

_POLL: Final = 0.05  # seconds
_FOR_THE_UNTRIED: Final = 10.0  # seconds, and then as long for the others: it may be very slow
_REST: Final = 8  # times as long as a piece of bookkeeping took, before it is done again


def run_options(part: str) -> dict[str, Any]:
    return {"contest": part, "alone": True, "fewest_deals": steering.FEWEST_DEALS}


class Rounds:
    """Its run has `deals` 0, since each table gets a depth of its own."""

    def __init__(
        self, db: Database, coordinator: Coordinator, deals_each: int, *, spare_workers: int
    ) -> None:
        """A bot's tables share `deals_each`. Slow bots leave `spare_workers` to the others."""
        self.standings: Standings | None = None
        self.at_rest = False  # nothing is being played, and the games show that nothing need be
        self._db, self._coordinator = db, coordinator
        self._deals_each, self._spare_workers = deals_each, spare_workers
        self._queue = steering.FairQueue()
        self._wanted: dict[int, int] = {}
        self._rated_at: int | None = None  # the count of games
        self._next_order = self._next_look = 0.0
        self._changed = monotonic()  # when the field last did
        # What a pace is worked out from starts at zero, as a bot's earlier tables may have gone.
        self._stored, self._deals = runs.deals_by_table(db, coordinator.run), Counter[Entrant]()
        self._seconds_before = self._seconds()

    @property
    def settled(self) -> bool:
        """Whether every bot is rated, and the places that the run asks about are beyond doubt."""
        if self.standings is None or self._rated_at != self._coordinator.games:
            return False
        rated = {row.entrant for row in self.standings.rows}
        return self.standings.settled and rated.issuperset(self._coordinator.playing)

    def field_changed(self) -> None:
        self.at_rest, self._rated_at, self._next_order = False, None, 0.0
        self._changed = monotonic()
        for gone in (self._deals.keys() | self._seconds_before) - {*self._coordinator.playing}:
            del self._deals[gone]
            self._seconds_before.pop(gone, None)
            self._queue.forget(gone)

    def step(self) -> None:
        """Returns within a moment."""
        if not self.at_rest and monotonic() >= self._next_order:
            self._order()
        began = monotonic()
        if not self._coordinator.step(_POLL):
            sleep(max(0.0, began + _POLL - monotonic()))

    def look(self) -> Standings | None:
        run = self._coordinator.run
        if self._rated_at != self._coordinator.games:
            rated = refresh_ratings(self._db, run.rules, run.players)
            self.standings, self._rated_at = rated and rated[1], self._coordinator.games
        return self.standings

    def _order(self) -> None:
        coordinator, began = self._coordinator, monotonic()
        tables, pace = self._progress()
        self._next_order = monotonic() + _REST * (monotonic() - began)
        idle = not any(one.out for one in tables)
        rates = (began := monotonic()) >= self._next_look
        if rates and (standings := self.look()):
            tables_each = len(tables) * coordinator.run.players / max(len(coordinator.playing), 1)
            deepest = int(self._deals_each / max(tables_each, 1))
            self._wanted = steering.goals(tables, standings, deepest)
            self._next_look = monotonic() + _REST * (monotonic() - began)
        workers = coordinator.slots
        untried_too = (began - self._changed) % (2 * _FOR_THE_UNTRIED) < _FOR_THE_UNTRIED
        holds = not idle and steering.newcomers_wait(tables, pace, untried_too=untried_too)
        wanted = {} if holds else self._wanted
        slow_workers = 0 if holds else max(1, workers - self._spare_workers)
        if new := self._queue.orders(tables, pace, wanted, workers, slow_workers):
            coordinator.want(new)
        elif idle:
            self.at_rest, self._next_look = rates, 0.0  # there is no play to make room for

    def _progress(self) -> tuple[list[Progress], steering.Pace]:
        tables = self._coordinator.tables_in_play
        before, stored = self._stored, runs.deals_by_table(self._db, self._coordinator.run)
        self._stored = stored
        for table in tables:
            if more := stored.get(table.id, 0) - before.get(table.id, 0):
                self._deals.update(dict.fromkeys(table.lineup, more))
        pace = {
            bot: (seconds - self._seconds_before.get(bot, 0.0)) / self._deals[bot]
            for bot, seconds in self._seconds().items()
            if self._deals[bot]
        }
        asked = runs.depths_of(self._db, self._coordinator.run)
        return [
            Progress(table, stored.get(table.id, 0), asked[table.id], steering.cost_of(table, pace))
            for table in tables
        ], pace

    def _seconds(self) -> dict[Entrant, float]:
        entries = runs.entries_of(self._db, self._coordinator.run)
        return {entry.entrant: entry.time.seconds for entry in entries if entry.entrant}
