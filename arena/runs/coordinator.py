"""Sends one run's deals to the workers, stores the results, and benches bots that keep failing.

To bench a bot is to remove it from the run. Only `arena.runs.driver` builds a coordinator. While
the run goes on, `admit` and `dismiss` add and remove bots, `add_tables` seats them, and `want` sets
the number of deals at each table.
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import Final

from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup, labels
from arena.records.causes import Cause, shared_notes_advice
from arena.records.matches import MatchResult, MatchSpec, Piece, Strikes, Table
from arena.referee import bench
from arena.referee.workers import Workers
from arena.results.store import runs, versions
from arena.results.store.database import writing
from arena.results.store.deals import stored_deals
from arena.results.store.runs import Entry, Run
from arena.results.store.writer import Writer
from arena.roster.bundle import Bundle
from arena.runs.field import Field
from arena.runs.listener import Listener, Progress
from arena.runs.planner import MATCH_SECONDS, Planner
from arena.runs.schedule import in_blocks

log = logging.getLogger(__name__)

_POLL: Final = 0.1  # seconds
_LAST_RESULTS: Final = 0.7  # seconds to wait for cancelled matches
_TRIED_TOGETHER: Final = 4


class Coordinator:
    """Sends a run's deals to the worker processes that play them, and stores the finished games."""

    run: Run

    def __init__(
        self,
        db: Database,
        workers: Workers,
        field: Field,
        listener: Listener,
        clock: Callable[[], float],
        max_time: float | None,
    ) -> None:
        self.games = 0  # played since this coordinator was built
        self.decisions = 0
        self.planner = Planner(max_time and max_time * workers.slots)
        self._db, self._workers, self._field, self._listener = db, workers, field, listener
        self._clock, self._began, self._max_time = clock, clock(), max_time
        self._match_ids = count(1)
        self._strikes: dict[Entrant, Strikes] = {}
        # Includes benched bots' tables, whose games may still arrive.
        self._tables: dict[int, Table] = {}
        self._untried: list[Entrant] = []
        self._dismissed: set[Entrant] = set()  # removed bots that a running match may still have
        self._warned_of_notes: set[Entrant] = set()
        self._writer: Writer | None = None
        self._said: set[str] = set()
        self._shared_notes = versions.shared_notes(db)

    @property
    def tables(self) -> list[Table]:
        """The run's tables, except those with a bot that was benched (removed for failing)."""
        benched = self._field.benched.keys()
        return [table for table in self._tables.values() if benched.isdisjoint(table.lineup)]

    @property
    def out_of_time(self) -> bool:
        left = self._time_left()
        return left is not None and left <= 0

    def try_out(self) -> None:
        """Start every bot once, and remove from the run any that fail to load.

        Nothing is stored.
        """
        self._untried = self._field.playing
        total = len(self._untried)
        while not self.out_of_time and self.step():
            loaded = max(0, total - len(self._untried) - self._workers.in_flight)
            self._listener.progress(Progress(0, None, f"loading bots: {loaded} of {total}"))
        self._untried = []

    def take_up(self, run: Run) -> None:
        """Prepare to play the missing deals of the stored `run`.

        A table (group of bots) is played only if all its bots are available.
        """
        self.run = run
        self._note_layers()
        log.info("run %d: %s, sandbox %s", run.id, run.kind.title, ", ".join(run.sandbox) or "off")
        for label, cause in self._field.causes.items():
            self._listener.warning(f"{label} is benched (left out of this run): {cause}")
        self._writer = Writer(self._db, run)
        bots = self._field.bundles.keys()
        self._seat([table for table in runs.tables_of(self._db, run) if bots >= set(table.lineup)])

    def admit(self, bundles: Iterable[Bundle]) -> None:
        """Store these bot versions and add them to the run.

        A bot that fails to load is removed from the run (benched) when it is first started.
        """
        assert self._writer is not None
        new = {b.entrant: b for b in bundles if b.entrant not in self._field.bundles}
        # Wait, so that old results do not arrive after new ones.
        if not self._dismissed.isdisjoint(new):
            while self._workers.in_flight:
                self._take(self._workers.collect(_POLL), refill=False)
            self._dismissed.clear()
        with writing(self._db):
            for bundle in new.values():
                versions.save_version(self._db, bundle, present=False)
            runs.add_entries(self._db, self.run, (Entry(bot.name, bot) for bot in new))
        self._workers.admit(new.values())
        self._field.bundles.update(new)
        self._writer.read_entries()

    def dismiss(self, bot: Entrant) -> None:
        """Take a bot and its tables out of the run. Its games stay stored, but are not rated."""
        runs.set_dismissed(self._db, self.run, bot, dismissed=True)
        self._workers.dismiss(bot)
        self.planner.drop(bot)
        for table in [table for table in self._tables.values() if bot in table.lineup]:
            del self._tables[table.id]
            for other in table.lineup:
                self._strikes[other].games_per_deal -= self.run.players
        for by_bot in (self._field.bundles, self._field.benched, self._strikes):
            by_bot.pop(bot, None)
        self._dismissed.add(bot)

    def add_tables(self, tables: Iterable[tuple[Lineup, bytes]]) -> list[Table]:
        """Add tables to the run. Each is given as its bots and the secret seed of its deals.

        A new table is scheduled for `run.deals` deals. A table that was in the run before keeps its
        number of deals. Add tables that share a seed in one call, so that each gets its own bot
        processes.
        """
        added = runs.add_tables(self._db, self.run, tables)
        self._seat([table for table in added if table.id not in self._tables])
        return added

    def want(self, depths: Mapping[int, int]) -> None:
        """Set how many deals each table should have, by table id, and store that with the run."""
        runs.set_depths(self._db, self.run, depths)
        self.planner.want(depths)

    def want_everywhere(self, deals: int) -> None:
        """Set the number of deals that every table should have, and store it with the run."""
        self.run.deals = deals
        runs.update_run(self._db, self.run)
        self.planner.want(dict.fromkeys(self._tables, deals))

    def step(self) -> bool:
        """Send deals to the worker processes, and store the games that they have finished.

        Return False if no deals are being played.
        """
        self._fill()
        if self._workers.in_flight:
            self._take(self._workers.collect(_POLL), refill=True)
        return bool(self._workers.in_flight)

    def stop(self) -> None:
        """Cancel the run's unplayed deals, and store those that the workers have finished."""
        self._workers.cancel()
        deadline = self._clock() + _LAST_RESULTS
        results: list[MatchResult] = []
        while self._workers.in_flight and self._clock() < deadline:
            results += self._workers.collect(_POLL)
        self._take(results, refill=False)

    def say_once(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            self._listener.warning(warning)

    def label(self, bot: Entrant) -> str:
        return labels(self._field.bundles)[bot]

    def _note_layers(self) -> None:
        layers = self._workers.layers
        self.run.sandbox = tuple(layer for layer in self.run.sandbox if layer in layers)
        runs.update_run(self._db, self.run)

    def _seat(self, tables: list[Table]) -> None:
        assert self._writer is not None
        stored = stored_deals(self._db, tables)
        for index in in_blocks([table.lineup for table in tables]):
            table = self._tables[tables[index].id] = tables[index]
            for bot in table.lineup:
                self._strikes.setdefault(bot, Strikes(0, [])).games_per_deal += self.run.players
            if self._field.benched.keys().isdisjoint(table.lineup):
                self.planner.add(table, stored[table.id])
        for bot, deal, kind, detail in self._writer.stored_strikes(tables):
            self._strike(bot, deal, kind, detail)
        self.planner.want(runs.depths_of(self._db, self.run))

    def _time_left(self) -> float | None:
        return None if self._max_time is None else self._max_time - (self._clock() - self._began)

    def _fill(self) -> None:
        slots, elapsed = self._workers.slots, self._clock() - self._began
        together = max(1, min(_TRIED_TOGETHER, len(self._untried) // slots))
        while self._workers.in_flight < slots and not self.out_of_time:
            if self._untried:
                self._submit([], try_out=self._untried[:together])
                del self._untried[:together]
            elif pieces := self.planner.next_match(slots, elapsed, self._workers.held):
                self._submit(pieces, try_out=[])
            else:
                break
        self._workers.play_out()

    def _submit(self, pieces: list[Piece], try_out: list[Entrant]) -> None:
        bots = {bot for piece in pieces for bot in piece.table.lineup}
        spec = MatchSpec(
            id=next(self._match_ids),
            pieces=pieces,
            strikes=[(bot, self._strikes[bot]) for bot in bots],
            try_out=try_out,
            shared_notes=[(b, self._shared_notes[b]) for b in bots if b in self._shared_notes],
            built_in_samples=bool(pieces) and not self.run.kind.is_rated,
            budget=2 * MATCH_SECONDS,
            deadline=self._time_left(),
        )
        self._workers.submit(spec)

    def _take(self, results: list[MatchResult], *, refill: bool) -> None:
        for result in results:
            self._note(result)
        if refill:
            self._fill()  # first, so that the workers play while we write
        if self._writer is None:  # these were try-outs
            return
        # A worker with a weaker sandbox has joined.
        if not set(self.run.sandbox) <= set(self._workers.layers):
            self._note_layers()
        for result in results:
            self._writer.add(result, self._tables)

    def _note(self, result: MatchResult) -> None:
        result.played = [played for played in result.played if played.table in self._tables]
        result.time_used = [pair for pair in result.time_used if pair[0] in self._field.bundles]
        self.planner.put_back(result.unplayed)
        for bot, used in result.time_used:
            self.planner.note_time(bot, used)
            self.decisions += used.decisions
        for played in result.played:
            self.planner.note_played(played.table, played.tally.deals)
            self.games += played.tally.games
            if any(played.tally.faults):
                for place, deal, fault in bench.strikes_in(played.games):
                    bot = self._tables[played.table].lineup[place]
                    self._strike(bot, deal, fault.kind, fault.detail)
        for bot, reason in result.benched:
            self._bench(bot, reason)
        for bot, where in result.shared_notes:
            if bot in self._field.bundles and bot not in self._warned_of_notes:
                self._warned_of_notes.add(bot)
                self._shared_notes[bot] = where
                versions.set_shared_notes(self._db, bot, where)
                self._listener.warning(f"{self.label(bot)} {shared_notes_advice(where)}")
        for warning in result.warnings:
            self.say_once(warning)

    def _strike(self, bot: Entrant, deal: int, kind: str, detail: str) -> None:
        self._strikes[bot].deals.append(deal)
        if bot not in self._field.benched and bench.is_out(self._strikes[bot]):
            self._bench(bot, bench.reason(kind, detail))

    def _bench(self, bot: Entrant, reason: Cause) -> None:
        if bot in self._field.benched or bot not in self._field.bundles:
            return
        self._field.benched[bot] = reason
        self.planner.drop(bot)
        if self._writer is not None:  # otherwise the new run will store it, and say so
            self._writer.bench(bot, reason)
            log.warning("benched %s", bot)
            self._listener.warning(f"{self.label(bot)} is benched (left out of this run): {reason}")
