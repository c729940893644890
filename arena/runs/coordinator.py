"""Gets one run's deals played and stored. What to play, and when to stop, is its caller's job.

with open_workers(conditions, field, listener) as workers:
    coordinator = Coordinator(db, workers, conditions, field, listener)
    coordinator.try_out()                   # nothing is stored yet
    coordinator.begin(run, tables)          # or take_up(run), for a stored one
    coordinator.play(deals)                 # as often as needed, with more deals each time
    coordinator.finish()
"""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import count
from time import monotonic
from typing import Any, Final

from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup, labels
from arena.records.causes import Cause
from arena.records.limits import TimeUsed
from arena.records.matches import MatchResult, MatchSpec, Piece, Strikes, Table
from arena.records.seeds import RunKind
from arena.referee import bench
from arena.referee.workers import Workers
from arena.results.store import runs
from arena.results.store.database import now, writing
from arena.results.store.runs import Entry, Run
from arena.results.store.writer import Writer
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.interrupt import Interrupted, deferred_interrupt
from arena.runs.listener import Listener, Progress
from arena.runs.planner import MATCH_SECONDS, Planner
from arena.runs.schedule import in_blocks

log = logging.getLogger(__name__)

SLOW: Final = 0.02
"""Mean seconds a decision from which a bot is named as slow."""
_POLL: Final = 0.1  # seconds
_LAST_RESULTS: Final = 0.7  # seconds to wait for cancelled matches
_TRIED_TOGETHER: Final = 4


class Coordinator:
    run: Run

    def __init__(
        self,
        db: Database,
        workers: Workers,
        conditions: Conditions,
        field: Field,
        listener: Listener,
    ) -> None:
        self.benched: dict[Entrant, Cause] = {}
        self.games = 0
        self.decisions = 0
        self.status = ""  # shown beside the progress
        self._db = db
        self._workers = workers
        self._field = field
        self._listener = listener
        self._conditions = conditions
        self._max_time = conditions.max_time
        self._began = monotonic()
        self._labels = labels(field.bundles)
        self._match_ids = count(1)
        self._pace: dict[Entrant, TimeUsed] = {}
        self._strikes: dict[Entrant, Strikes] = {}
        self._tables: dict[int, Table] = {}
        self._writer: Writer | None = None
        self._dealt = 0
        self._said: set[str] = set()

    @property
    def playing(self) -> list[Entrant]:
        return sorted(bot for bot in self._field.bundles if bot not in self.benched)

    @property
    def layers(self) -> tuple[str, ...]:
        return self._workers.layers

    @property
    def tables(self) -> int:
        return len(self._tables_in_play())

    @property
    def causes(self) -> dict[str, Cause]:
        """By label, why each bot that does not play is out."""
        return self._field.unreadable | {self._labels[b]: why for b, why in self.benched.items()}

    def try_out(self) -> None:
        """Start every bot once, and bench those that do not load."""
        waiting = self.playing
        together = max(1, min(_TRIED_TOGETHER, len(waiting) // self._workers.slots))
        while (waiting or self._workers.in_flight) and not self._out_of_time():
            while waiting and self._workers.in_flight < self._workers.slots:
                self._submit([], try_out=waiting[:together])
                del waiting[:together]
            for result in self._workers.collect(_POLL):
                self.benched.update(result.benched)

    def new_run(
        self, *, kind: RunKind, label: str | None, seed: str, deals: int, options: dict[str, Any]
    ) -> Run:
        """A run under this coordinator's conditions, for `begin` to store."""
        return Run(
            kind=kind,
            label=label,
            seed=seed,
            rules=self._conditions.rules,
            players=self._conditions.players,
            deals=deals,
            limits=self._conditions.limits,
            sandbox=self.layers,
            options=options,
        )

    def begin(self, run: Run, tables: Iterable[tuple[Lineup, bytes]]) -> None:
        """Store a new run, with each table's lineup and stream."""
        entries = [Entry(bot.name, bot, self.benched.get(bot)) for bot in self._field.bundles]
        entries += [Entry(name, None, why) for name, why in self._field.unreadable.items()]
        with writing(self._db):
            self._field.save()
            run = runs.add_run(self._db, run, entries, tables)
        self.take_up(run)

    def take_up(self, run: Run) -> None:
        self.run = run
        self._note_layers()
        log.info("run %d: %s, sandbox %s", run.id, run.kind, ", ".join(run.sandbox) or "off")
        for label, cause in self.causes.items():
            self._listener.warning(f"{label} is benched: {cause}")
        tables = runs.tables_of(self._db, run)
        order = in_blocks([table.lineup for table in tables])
        self._tables = {tables[index].id: tables[index] for index in order}
        self._writer = Writer(self._db, run, tables)
        places = Counter(bot for table in tables for bot in table.lineup)
        self._strikes = {bot: Strikes(n * run.players, []) for bot, n in places.items()}
        for bot, deal, kind, detail in self._writer.stored_strikes():
            self._strike(bot, deal, kind, detail)

    def announce(self, plan: str, stored: int) -> None:
        """Say what the run is about to play, how much of that is stored, and how it is confined."""
        already = f" ({stored:,} already stored)" if stored else ""
        layers = ", ".join(self.run.sandbox) or "none"
        self._listener.notice(f"Run {self.run.id}: {plan}{already}. Sandbox: {layers}.")

    def games_to_play(self, deals: int) -> int:
        return self._planner(deals).games_left()

    def play(self, deals: int, *, open_ended: bool = False) -> bool:
        """Play until each table has `deals` deals stored. False if time ran out first.

        Raises `Interrupted` on Ctrl-C. Either way the finished deals are stored.
        """
        planner = self._planner(deals)
        total = self.games + planner.games_left()
        with deferred_interrupt() as interrupted:
            results: list[MatchResult] = []
            while not (interrupted.is_set() or self._out_of_time()):
                benched = len(self.benched)
                for result in results:
                    planner.put_back(result.unplayed)
                    self._note(result)
                if len(self.benched) > benched:
                    planner.drop(self.benched)
                self._fill(planner)  # first, so that the workers play while we write
                self._store(results)
                if len(self.benched) > benched:
                    total = self.games + self.games_to_play(deals)
                self._report(None if open_ended else total)
                if not self._workers.in_flight:
                    self._dealt = deals
                    return True
                results = self._workers.collect(_POLL)
            self._stop(results)
            if interrupted.is_set():
                raise Interrupted(self.run.id, self.games)
        return not self.games_to_play(deals)

    def finish(self) -> None:
        """Mark the run as complete, at the number of deals last played."""
        self.run.deals = self._dealt or self.run.deals
        self.run.finished = self.run.finished or now()
        runs.update_run(self._db, self.run)

    def _note_layers(self) -> None:
        self.run.sandbox = tuple(layer for layer in self.run.sandbox if layer in self.layers)
        runs.update_run(self._db, self.run)

    def _tables_in_play(self) -> list[Table]:
        return [t for t in self._tables.values() if self.benched.keys().isdisjoint(t.lineup)]

    def _planner(self, deals: int) -> Planner:
        assert self._writer is not None
        tables = self._tables_in_play()
        limit = self._max_time and self._max_time * self._workers.slots
        stored = self._writer.stored_deals()
        return Planner(tables, stored, range(self._dealt, deals), self._pace, limit)

    def _time_left(self) -> float | None:
        return None if self._max_time is None else self._max_time - (monotonic() - self._began)

    def _out_of_time(self) -> bool:
        left = self._time_left()
        return left is not None and left <= 0

    def _fill(self, planner: Planner) -> None:
        slots, elapsed = self._workers.slots, monotonic() - self._began
        while self._workers.in_flight < slots and (pieces := planner.next_match(slots, elapsed)):
            self._submit(pieces, try_out=[])
        self._workers.play_out()

    def _submit(self, pieces: list[Piece], try_out: list[Entrant]) -> None:
        bots = {bot for piece in pieces for bot in piece.table.lineup}
        spec = MatchSpec(
            id=next(self._match_ids),
            pieces=pieces,
            strikes=[(bot, self._strikes[bot]) for bot in bots],
            try_out=try_out,
            budget=2 * MATCH_SECONDS,
            deadline=self._time_left(),
        )
        self._workers.submit(spec)

    def _stop(self, results: list[MatchResult]) -> None:
        self._workers.cancel()
        deadline = monotonic() + _LAST_RESULTS
        while self._workers.in_flight and monotonic() < deadline:
            results += self._workers.collect(_POLL)
        for result in results:
            self._note(result)
        self._store(results)
        self._report(None)

    def _note(self, result: MatchResult) -> None:
        for bot, used in result.time_used:
            self._pace.setdefault(bot, TimeUsed()).add(used)
            self.decisions += used.decisions
        for played in result.played:
            if any(played.tally.faults):
                for place, deal, fault in bench.strikes_in(played.games):
                    bot = self._tables[played.table].lineup[place]
                    self._strike(bot, deal, fault.kind, fault.detail)
        for bot, reason in result.benched:
            self._bench(bot, reason)
        for warning in result.warnings:
            self._say_once(warning)

    def _store(self, results: list[MatchResult]) -> None:
        assert self._writer is not None
        if not set(self.run.sandbox) <= set(self.layers):  # a weaker worker has joined
            self._note_layers()
        for result in results:
            self._writer.add(result)
            self.games += sum(len(played.games) for played in result.played)

    def _strike(self, bot: Entrant, deal: int, kind: str, detail: str) -> None:
        self._strikes[bot].deals.append(deal)
        if bot not in self.benched and bench.is_out(self._strikes[bot]):
            self._bench(bot, bench.reason(kind, detail))

    def _bench(self, bot: Entrant, reason: Cause) -> None:
        assert self._writer is not None
        if bot not in self.benched:
            self.benched[bot] = reason
            self._writer.bench(bot, reason)
            log.warning("benched %s", bot)
            self._listener.warning(f"{self._labels[bot]} is benched: {reason}")

    def _report(self, total: int | None) -> None:
        status = [self.status] if self.status else []
        slow = {b: t.mean for b, t in self._pace.items() if t.mean > SLOW and b not in self.benched}
        for bot in slow:
            self._say_once(f"{self._labels[bot]} is slow. --max-time can bound the run.")
        if slow:
            slowest = max(slow, key=slow.__getitem__)
            status.append(f"slow: {self._labels[slowest]}, {slow[slowest]:.2f} s a move")
        self._listener.progress(Progress(self.games, total, "; ".join(status)))

    def _say_once(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            self._listener.warning(warning)
