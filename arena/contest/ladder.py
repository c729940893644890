"""The ladder: one run without an end, whose field is the active submissions."""

import secrets
from pathlib import Path
from typing import Final

from msgspec import structs
from sqlite_utils import Database

from arena import system
from arena.contest import retention, store, submissions
from arena.contest.rounds import Rounds, run_options
from arena.records import seeds
from arena.records.bots import Entrant
from arena.results.store import pruning, runs
from arena.results.store.database import now, writing
from arena.results.store.versions import load_bundle, version_ids
from arena.runs import schedule
from arena.runs.coordinator import Coordinator
from arena.runs.field import Field
from arena.runs.hosts import open_workers
from arena.runs.listener import Listener

DEALS_EACH: Final = 50_000
"""Over all of a version's tables, which bounds the database."""


def play_ladder(db: Database, path: Path, listener: Listener) -> None:
    """Returns when entries have closed, and those that came in time are checked."""
    if _close_if_due(db):
        return
    conditions = store.load(db).settings.conditions(path)
    if conditions.workers is None and conditions.cluster is None:
        conditions = structs.replace(conditions, workers=system.usable_cores() + 1)  # one is spare
    run, field = store.ladder_run(db), Field(conditions.bots, db)
    entries = runs.entries_of(db, run) if run else []
    field.add_stored(entry.entrant for entry in entries if entry.entrant)
    with open_workers(conditions, field, listener) as workers:
        coordinator = Coordinator(db, workers, conditions, field, listener)
        coordinator.benched = {e.entrant: e.benched for e in entries if e.entrant and e.benched}
        if run:
            coordinator.take_up(run)
        else:
            options, seed = run_options("ladder"), seeds.new_seed()
            run = coordinator.new_run(
                kind="tournament", label="ladder", seed=seed, deals=0, options=options
            )
            coordinator.begin(run, [])
        ladder = Ladder(db, coordinator)
        while not _close_if_due(db):
            ladder.step()
        ladder.rounds.look()


class Ladder:
    def __init__(self, db: Database, coordinator: Coordinator) -> None:
        self.rounds = Rounds(db, coordinator, DEALS_EACH, spare_workers=1)
        self._db, self._coordinator = db, coordinator
        self._sweeper = retention.Sweeper(db)
        self._seat_all()  # in case it was stopped between a bot's entry and its tables

    def step(self) -> None:
        db, coordinator = self._db, self._coordinator
        for bot, cause in list(coordinator.benched.items()):
            with writing(db):
                submissions.bench(db, bot, cause)
                self._retire(bot)
            self.rounds.field_changed()
        active, playing = submissions.active_bots(db), set(coordinator.playing)
        if active != playing:
            self._replace(playing - active, active - playing)
        self.rounds.step()
        self._sweeper.step()

    def _replace(self, leaving: set[Entrant], coming: set[Entrant]) -> None:
        db, standings = self._db, self.rounds.look() if leaving else None
        with writing(db):
            for row in standings.rows if standings else ():
                if row.entrant in leaving:
                    submissions.keep_last_row(db, row)
            for bot in leaving:
                self._retire(bot)
        self._coordinator.admit([load_bundle(db, bot) for bot in coming])
        self._seat_all()
        self.rounds.field_changed()

    def _retire(self, bot: Entrant) -> None:
        self._coordinator.dismiss(bot)
        pruning.unschedule(self._db, self._coordinator.run.id, version_ids(self._db)[bot])

    def _seat_all(self) -> None:
        """Each table's deals come from chance, so they are new even to a version that returns."""
        coordinator, run = self._coordinator, self._coordinator.run
        bot_of = {bot.name: bot for bot in coordinator.playing}
        if len(bot_of) < run.players:
            return
        seated = {tuple(bot.name for bot in table.lineup) for table in coordinator.tables_in_play}
        wanted = schedule.extend(seated, list(bot_of), run.players, None, run.seed)
        coordinator.add_tables(
            (tuple(bot_of[name] for name in names), secrets.token_bytes(32))
            for names in wanted
            if names not in seated
        )


def _close_if_due(db: Database) -> bool:
    if not store.load(db).settings.closed:
        return False
    with writing(db):  # an upload is either in before this, or refused after it
        if not store.load(db).settings.closed or submissions.waiting(db):
            return False
        store.close_entries(db)
        if (run := store.ladder_run(db)) and not run.finished:
            runs.update_run(db, structs.replace(run, finished=now()))
    return True
