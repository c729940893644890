"""Plays the ladder, which is one run without an end among the active submissions."""

import secrets
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from sqlite_utils import Database

from arena.contest import store
from arena.contest.store import accounts, news, retention, submissions
from arena.records import seeds
from arena.records.bots import Entrant
from arena.referee.pool.share import BotTooLarge
from arena.results.kinds import LadderKind
from arena.results.leaderboard import rate_and_save, run_board
from arena.results.ratings import Row, Standings
from arena.results.store import pruning, runs
from arena.results.store.database import now, writing
from arena.results.store.versions import load_bundle, version_ids
from arena.runs import schedule, settle
from arena.runs.conditions import Conditions
from arena.runs.driver import Driver, Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.hosts import REAL_HOST, Host
from arena.runs.listener import Listener
from arena.runs.planner import TableState

FIRST_DEALS: Final = 24
"""Every table gets this many deals, even if the ranks are already clear."""
DEALS_EACH: Final = 50_000
"""The most deals of one version, over all of its tables. This bounds the database."""
GIVE_UP_AFTER: Final = 12
"""After the host has failed to check an upload this many times, the final starts without it."""

_POLL: Final = 0.05  # seconds
_REST: Final = 8  # after rating, wait this many times as long as the rating took
_SWEEP_EVERY: Final = 5.0  # seconds
_SWEEP_FOR: Final = 0.1  # seconds at a time, since uploads wait for the database meanwhile
_SNAPSHOT_EVERY: Final = 10.0  # seconds


def play_ladder(db: Database, path: Path, listener: Listener, host: Host = REAL_HOST) -> None:
    """Play the games of a contest's live ranking, the ladder, until the final can start.

    That is when uploads have closed, and the last ones have been checked. `path` is the file of
    `db`. `host` stands for the computer that plays, and supplies the clock.
    """
    while not _close_if_due(db):
        conditions, run = store.load(db).settings.conditions(path), store.ladder_run(db)
        if run and not (
            run.fits(conditions.rules, conditions.players)
            and run.limits.same_games(conditions.limits)
        ):
            runs.forget_run(db, run)  # the organiser changed the game before anyone had played it
            run = None
        new_run = NewRun(kind=LadderKind(), seed=seeds.new_seed(), label="ladder")
        field = Field(conditions.bots, db)
        start = run or (lambda: new_run)  # noqa: B023
        try:
            with drive(db, conditions, field, listener, start, host) as driver:
                driver.play(Ladder(driver, conditions).goals())
        except BotTooLarge as error:
            reject_large_bot(db, error, listener)


def reject_large_bot(db: Database, error: BotTooLarge, listener: Listener) -> None:
    """Take the bot that `error` names out of the contest, so that the other bots can play."""
    submissions.bench(db, error.bot, error.cause)
    listener.warning(f"{error.bot.name} is benched (taken off the ladder): {error.cause}")


def next_depths(tables: Sequence[TableState], standings: Standings, deepest: int) -> dict[int, int]:
    """Return the number of deals to reach at each of `tables` that needs more, by table id.

    A table is a group of bots that play each other, and gets at most `deepest` deals.

    Every table gets its first deals. After that, a table gets more only if it can change an
    uncertain rank. A bot's tables advance together, but no table waits for a much slower table.
    """
    stored = {state.table.id: state.stored for state in tables}
    wanted = dict.fromkeys(stored, FIRST_DEALS)
    for tier in {state.tier for state in tables}:
        as_quick = [state.table for state in tables if state.tier <= tier]
        more = settle.deeper(as_quick, stored, standings)
        own = (state.table.id for state in tables if state.tier == tier)
        wanted |= {id: min(more[id], deepest) for id in own if id in more}
    return {s.table.id: wanted[s.table.id] for s in tables if wanted[s.table.id] > s.wanted}


class Ladder:
    """Runs a contest's live ranking: enters each entrant's current bot, and chooses the games."""

    def __init__(self, driver: Driver, conditions: Conditions) -> None:
        self._driver, self._conditions = driver, conditions
        self._db, self._coordinator, self._clock = driver.db, driver.coordinator, driver.host.clock
        self._standings: Standings | None = None
        self._rated_at = -1  # the number of games when `_standings` was computed
        self._snapshot: list[Row] = []
        self._next_rating = self._next_sweep = self._next_snapshot = 0.0

    def goals(self) -> Iterator[Goal]:
        """Yield, again and again, how many deals each table of the live ranking should reach.

        Stop when the contest's final can start, or the organiser changes how games are played.
        """
        db, driver = self._db, self._driver
        for entry in runs.entries_of(db, driver.run):
            if entry.dismissed and entry.entrant:  # revoked while the ladder was not running
                with writing(db):
                    pruning.unschedule(db, driver.run.id, version_ids(db)[entry.entrant])
        self._seat_all()  # in case the process was stopped between a bot's entry and its tables
        path = self._conditions.db
        while store.load(db).settings.conditions(path) == self._conditions and not _is_due(db):
            self._follow_submissions()
            yield Goal(depths=self._next_depths(), look_after=_POLL)
            self._do_upkeep()
            if driver.is_idle:
                driver.host.sleep(_POLL)
        self._rate()
        self._take_snapshot()

    def _follow_submissions(self) -> None:
        db, field = self._db, self._driver.field
        for bot, cause in list(field.benched.items()):
            with writing(db):
                submissions.bench(db, bot, cause)
                self._retire(bot)
        active, playing = submissions.active_bots(db), set(field.playing)
        if active == playing:
            return
        leaving = playing - active
        rows = self._rate().rows if leaving else []
        with writing(db):
            for row in rows:
                if row.entrant in leaving:
                    submissions.keep_last_row(db, row)
            for bot in leaving:
                self._retire(bot)
        self._coordinator.admit([load_bundle(db, bot) for bot in sorted(active - playing)])
        self._seat_all()

    def _retire(self, bot: Entrant) -> None:
        self._coordinator.dismiss(bot)
        pruning.unschedule(self._db, self._driver.run.id, version_ids(self._db)[bot])
        self._rated_at = -1

    def _seat_all(self) -> None:
        """Schedule the missing tables (groups of bots that meet) in the contest's live ranking.

        Each table gets random deals, so a version that becomes active again does not replay old
        deals.
        """
        coordinator, run = self._coordinator, self._driver.run
        run.kind = LadderKind(house=accounts.house_names(self._db))
        runs.update_run(self._db, run)
        bot_of = {bot.name: bot for bot in self._driver.field.playing}
        if len(bot_of) < run.players:
            return
        seated = {tuple(bot.name for bot in table.lineup) for table in coordinator.tables}
        wanted = schedule.extend(seated, list(bot_of), run.players, None, run.seed)
        added = coordinator.add_tables(
            (tuple(bot_of[name] for name in names), secrets.token_bytes(32))
            for names in wanted
            if names not in seated
        )
        coordinator.want({table.id: FIRST_DEALS for table in added})
        coordinator.planner.hurry(FIRST_DEALS)
        self._rated_at = -1

    def _next_depths(self) -> dict[int, int]:
        began, is_current = self._clock(), self._rated_at == self._coordinator.games
        if is_current or (began < self._next_rating and not self._driver.is_idle):
            return {}
        tables, run = self._coordinator.planner.states(), self._driver.run
        tables_each = len(tables) * run.players / max(len(self._driver.field.playing), 1)
        depths = next_depths(tables, self._rate(), int(DEALS_EACH / max(tables_each, 1)))
        self._next_rating = self._clock() + _REST * (self._clock() - began)
        return depths

    def _rate(self) -> Standings:
        self._standings = rate_and_save(self._db, run_board(self._db, self._driver.run))
        self._rated_at = self._coordinator.games
        return self._standings

    def _do_upkeep(self) -> None:
        """Save the current ranking for the history charts, and delete old games, each when due."""
        began = self._clock()
        if began >= self._next_snapshot:
            self._take_snapshot()
        if began >= self._next_sweep:
            done = retention.sweep(self._db, lambda: self._clock() < began + _SWEEP_FOR)
            self._next_sweep = self._clock() + (_SWEEP_EVERY if done else 3 * _SWEEP_FOR)

    def _take_snapshot(self) -> None:
        rows = (
            [row for row in self._standings.rows if not row.provisional] if self._standings else []
        )
        if rows and rows != self._snapshot:
            news.add_snapshot(self._db, int(time.time()), rows)
            self._snapshot, self._next_snapshot = rows, self._clock() + _SNAPSHOT_EVERY


def _is_due(db: Database) -> bool:
    """Return whether the contest's final can start.

    The final can start once uploads have closed, and no upload still waits for its check. An upload
    whose check has failed to run `GIVE_UP_AFTER` times is not waited for.
    """
    if not store.load(db).settings.closed:
        return False
    return all(one.report.host_failures >= GIVE_UP_AFTER for one in submissions.waiting(db))


def _close_if_due(db: Database) -> bool:
    with writing(db):  # an upload is either stored before this, or refused after it
        if not _is_due(db):
            return False
        store.close_entries(db)
        for too_late in submissions.waiting(db):  # or it would replace a finalist in mid-play
            submissions.add_to_report(db, too_late, overtaken=True)
        if (run := store.ladder_run(db)) and not run.finished:
            run.finished = now()
            runs.update_run(db, run)
    return True
