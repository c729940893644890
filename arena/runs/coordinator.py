"""Gets one run's deals played and stored. What to play, and when to stop, is its caller's job.

    with open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, conditions, field, listener)
        coordinator.try_out()                   # nothing is stored yet
        coordinator.begin(run, tables)          # or take_up(run), for a stored one
        coordinator.play(deals)                 # as often as needed, with more deals each time
        coordinator.finish()

The field is open. At any time after `begin`, `admit` and `dismiss` change the bots, `add_tables`
seats them, and `want` gives each table a depth of its own. `play()` then returns when all that is
stored. A caller with other work to do calls `step` in a loop of its own instead, and `stop` last.
"""

import logging
from collections.abc import Iterable, Mapping
from itertools import count
from time import monotonic
from typing import Any, Final

from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup, labels
from arena.records.causes import Cause
from arena.records.matches import MatchResult, MatchSpec, Piece, Strikes, Table
from arena.records.seeds import RunKind
from arena.referee import bench
from arena.referee.workers import Workers
from arena.results.store import runs
from arena.results.store.database import now, writing
from arena.results.store.deals import stored_deals
from arena.results.store.runs import Entry, Run
from arena.results.store.versions import save_version
from arena.results.store.writer import Writer
from arena.roster.bundle import Bundle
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
        self._planner = Planner(self._max_time and self._max_time * workers.slots)
        self._strikes: dict[Entrant, Strikes] = {}
        self._tables: dict[int, Table] = {}  # those of benched bots too, whose last games may come
        self._untried: list[Entrant] = []
        self._dismissed: set[Entrant] = set()  # that a match in flight may still have
        self._writer: Writer | None = None
        self._dealt = 0
        self._total: int | None = None
        self._said: set[str] = set()

    @property
    def playing(self) -> list[Entrant]:
        return sorted(bot for bot in self._field.bundles if bot not in self.benched)

    @property
    def layers(self) -> tuple[str, ...]:
        return self._workers.layers

    @property
    def slots(self) -> int:
        return self._workers.slots

    @property
    def tables(self) -> int:
        return len(self.tables_in_play)

    @property
    def tables_in_play(self) -> list[Table]:
        return [t for t in self._tables.values() if self.benched.keys().isdisjoint(t.lineup)]

    @property
    def causes(self) -> dict[str, Cause]:
        """By label, why each bot that does not play is out."""
        return self._field.unreadable | {self._labels[b]: why for b, why in self.benched.items()}

    def try_out(self) -> None:
        """Start every bot once, and bench those that do not load."""
        self._untried = self.playing
        while not self._out_of_time() and self.step():
            pass
        self._untried = []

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
            run = runs.add_run(self._db, run)
            runs.add_entries(self._db, run, entries)
            runs.add_tables(self._db, run, tables)
        self.take_up(run)

    def take_up(self, run: Run) -> None:
        """Go on with a stored run. Of its tables, those whose bots are all in the field play."""
        self.run = run
        self._note_layers()
        log.info("run %d: %s, sandbox %s", run.id, run.kind, ", ".join(run.sandbox) or "off")
        for label, cause in self.causes.items():
            self._listener.warning(f"{label} is benched: {cause}")
        self._writer = Writer(self._db, run)
        bots = self._field.bundles.keys()
        self._seat([table for table in runs.tables_of(self._db, run) if bots >= set(table.lineup)])
        self._planner.want(runs.depths_of(self._db, run))

    def admit(self, bundles: Iterable[Bundle]) -> None:
        """Store these versions and enter them. One that does not load is soon benched."""
        assert self._writer is not None
        new = {b.entrant: b for b in bundles if b.entrant not in self._field.bundles}
        if not self._dismissed.isdisjoint(new):  # its old deals must not come back after the new
            while self._workers.in_flight:
                self._take(self._workers.collect(_POLL), refill=False)
            self._dismissed.clear()
        with writing(self._db):
            for bundle in new.values():
                save_version(self._db, bundle, present=False)
            runs.add_entries(self._db, self.run, (Entry(bot.name, bot) for bot in new))
        self._workers.admit(new.values())
        self._field.bundles.update(new)
        self._labels = labels(self._field.bundles)
        self._writer.read_entries()
        self._untried += new

    def dismiss(self, bot: Entrant) -> None:
        """Take a bot and its tables out of the run. Its games stay stored, but are not rated."""
        runs.dismiss_entry(self._db, self.run, bot)
        self._workers.dismiss(bot)
        self._planner.drop(bot)
        for table in [table for table in self._tables.values() if bot in table.lineup]:
            del self._tables[table.id]
            for other in table.lineup:
                self._strikes[other].games_per_deal -= self.run.players
        for by_bot in (self._field.bundles, self._strikes, self.benched):
            by_bot.pop(bot, None)
        self._untried = [other for other in self._untried if other != bot]
        self._dismissed.add(bot)

    def add_tables(self, tables: Iterable[tuple[Lineup, bytes]]) -> list[Table]:
        """Schedule each lineup with its stream of deals, to `run.deals` or the depth it had before.

        Tables that share a stream are best added together: each then has processes of its own.
        """
        added = runs.add_tables(self._db, self.run, tables)
        new = [table for table in added if table.id not in self._tables]
        self._seat(new)
        self._planner.want(runs.depths_of(self._db, self.run))
        return added

    def want(self, depths: Mapping[int, int]) -> None:
        """By table id, how many deals to have. It is stored with the run."""
        runs.set_depths(self._db, self.run, depths)
        self._planner.want(depths)

    def announce(self, plan: str, stored: int) -> None:
        """Say what the run is about to play, how much of that is stored, and how it is confined."""
        already = f" ({stored:,} already stored)" if stored else ""
        layers = ", ".join(self.run.sandbox) or "none"
        self._listener.notice(f"Run {self.run.id}: {plan}{already}. Sandbox: {layers}.")

    def games_to_play(self, deals: int | None = None) -> int:
        """Until each table has its own depth, or `deals` deals."""
        return self._planner.games_left(deals)

    def play(self, deals: int | None = None, *, open_ended: bool = False) -> bool:
        """Play until each table has its own depth, or `deals` deals. False if time ran out first.

        Raises `Interrupted` on Ctrl-C. Either way the finished deals are stored.
        """
        if deals is not None:
            self._planner.want(dict.fromkeys(self._tables, deals))
        self._total = None if open_ended else self.games + self.games_to_play()
        with deferred_interrupt() as interrupted:
            while not (interrupted.is_set() or self._out_of_time()):
                if not self.step():
                    break
            else:
                self.stop()
            if interrupted.is_set():
                raise Interrupted(self.run.id, self.games)
        if self.games_to_play():
            return False
        self._dealt = deals or self._dealt
        return True

    def step(self, timeout: float = _POLL) -> bool:
        """Keep the workers busy, and store what comes back in time. False when they are idle."""
        self._fill()
        self._report()
        if self._workers.in_flight:
            self._take(self._workers.collect(timeout), refill=True)
        return bool(self._workers.in_flight)

    def stop(self) -> None:
        """End play for good, and store the deals that the workers have finished."""
        self._workers.cancel()
        deadline = monotonic() + _LAST_RESULTS
        results: list[MatchResult] = []
        while self._workers.in_flight and monotonic() < deadline:
            results += self._workers.collect(_POLL)
        self._take(results, refill=False)

    def finish(self) -> None:
        """Mark the run as complete, at the number of deals last played."""
        self.run.deals = self._dealt or self.run.deals
        self.run.finished = self.run.finished or now()
        runs.update_run(self._db, self.run)

    def _note_layers(self) -> None:
        self.run.sandbox = tuple(layer for layer in self.run.sandbox if layer in self.layers)
        runs.update_run(self._db, self.run)

    def _seat(self, tables: list[Table]) -> None:
        assert self._writer is not None
        stored = stored_deals(self._db, tables)
        for index in in_blocks([table.lineup for table in tables]):
            table = self._tables[tables[index].id] = tables[index]
            for bot in table.lineup:
                self._strikes.setdefault(bot, Strikes(0, [])).games_per_deal += self.run.players
            if self.benched.keys().isdisjoint(table.lineup):
                self._planner.add(table, stored[table.id])
        for bot, deal, kind, detail in self._writer.stored_strikes(tables):
            self._strike(bot, deal, kind, detail)

    def _time_left(self) -> float | None:
        return None if self._max_time is None else self._max_time - (monotonic() - self._began)

    def _out_of_time(self) -> bool:
        left = self._time_left()
        return left is not None and left <= 0

    def _fill(self) -> None:
        slots, elapsed = self._workers.slots, monotonic() - self._began
        together = max(1, min(_TRIED_TOGETHER, len(self._untried) // slots))
        while self._workers.in_flight < slots and not self._out_of_time():
            if self._untried:
                self._submit([], try_out=self._untried[:together])
                del self._untried[:together]
            elif pieces := self._planner.next_match(slots, elapsed, self._workers.held):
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
        if not set(self.run.sandbox) <= set(self.layers):  # a weaker worker has joined
            self._note_layers()
        for result in results:
            self._writer.add(result, self._tables)

    def _note(self, result: MatchResult) -> None:
        result.played = [played for played in result.played if played.table in self._tables]
        result.time_used = [pair for pair in result.time_used if pair[0] in self._field.bundles]
        self._planner.put_back(result.unplayed)
        for bot, used in result.time_used:
            self._planner.note_time(bot, used)
            self.decisions += used.decisions
        for played in result.played:
            self._planner.note_played(played.table, played.tally.deals)
            self.games += played.tally.games
            if any(played.tally.faults):
                for place, deal, fault in bench.strikes_in(played.games):
                    bot = self._tables[played.table].lineup[place]
                    self._strike(bot, deal, fault.kind, fault.detail)
        for bot, reason in result.benched:
            self._bench(bot, reason)
        for warning in result.warnings:
            self._say_once(warning)

    def _strike(self, bot: Entrant, deal: int, kind: str, detail: str) -> None:
        self._strikes[bot].deals.append(deal)
        if bot not in self.benched and bench.is_out(self._strikes[bot]):
            self._bench(bot, bench.reason(kind, detail))

    def _bench(self, bot: Entrant, reason: Cause) -> None:
        if bot in self.benched or bot not in self._field.bundles:
            return
        self.benched[bot] = reason
        self._planner.drop(bot)
        if self._total is not None:
            self._total = self.games + self.games_to_play()
        if self._writer is not None:  # or `begin` will store it, and say so
            self._writer.bench(bot, reason)
            log.warning("benched %s", bot)
            self._listener.warning(f"{self._labels[bot]} is benched: {reason}")

    def _report(self) -> None:
        if self._writer is None:
            return
        status = [self.status] if self.status else []
        pace = self._planner.pace.items()
        slow = {
            bot: used.mean for bot, used in pace if used.mean > SLOW and bot not in self.benched
        }
        for bot in () if "contest" in self.run.options else slow:
            self._say_once(f"{self._labels[bot]} is slow. --max-time can bound the run.")
        if slow:
            slowest = max(slow, key=slow.__getitem__)
            status.append(f"slow: {self._labels[slowest]}, {slow[slowest]:.2f} s a move")
        self._listener.progress(Progress(self.games, self._total, "; ".join(status)))

    def _say_once(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            self._listener.warning(warning)
