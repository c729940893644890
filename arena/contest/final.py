"""Plays a contest's final. Each round is a run of its own, on deals derived from one seed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from sqlite_utils import Database

from arena.contest import rounds, store
from arena.contest.ladder import reject_large_bot
from arena.contest.rounds import PlayOn, RoundResult, RoundState
from arena.contest.store import accounts, submissions
from arena.records import seeds
from arena.records.bots import Entrant
from arena.referee.pool.share import BotTooLarge
from arena.results.kinds import FinalKind
from arena.results.leaderboard import rate_and_save, run_board
from arena.results.store import runs
from arena.results.store.deals import first_gap, stored_deals
from arena.results.store.runs import Run
from arena.runs import schedule
from arena.runs.driver import Driver, Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.hosts import REAL_HOST, Host
from arena.runs.listener import Listener
from arena.text import counted

_TICK: Final = 2.0  # seconds between looks at the time, the settings and the revoked entrants


def play_final(db: Database, path: Path, listener: Listener, host: Host = REAL_HOST) -> None:
    """Play a contest's final tournament to its end, or continue one that was stopped.

    The contest must be closed to uploads. `path` is the file of `db`. `host` stands for the
    computer that plays, and supplies the clock.
    """
    if store.final_is_over(db):
        return
    while not store.final_is_over(db):
        try:
            _play_round(db, path, listener, host)
        except BotTooLarge as error:
            if store.final_rounds(db):  # it has fitted before, so the computer is at fault
                raise
            reject_large_bot(db, error, listener)
    listener.notice(f"The final is over. Its seed is {store.load(db).seed}.")


def seed_of_round(seed: str, number: int) -> str:
    return seed if number == 1 else f"{seed}-{number}"


def _play_round(db: Database, path: Path, listener: Listener, host: Host) -> None:
    earlier = store.final_rounds(db)
    contest = store.load(db) if earlier else store.change(db, final_seconds=0.0)
    conditions = contest.settings.conditions(path)
    field, house = Field(conditions.bots, db), accounts.house_names(db)

    def new_round() -> NewRun:
        number = len(earlier) + 1
        kind = FinalKind(
            top=rounds.PODIUM, round=number, began_at=contest.final_seconds, house=house
        )
        # These are the tables and deals that `arena tournament --seed` gives the same bots.
        seed, bot_of = seed_of_round(contest.seed, number), {b.name: b for b in field.playing}
        enough = len(bot_of) >= conditions.players
        tables = [
            (tuple(bot_of[name] for name in names), seeds.stream(seed, kind.family, names))
            for names in (
                schedule.tables(list(bot_of), conditions.players, None, seed) if enough else ()
            )
        ]
        return NewRun(kind=kind, seed=seed, label="final", tables=tables)

    unfinished = earlier[-1] if earlier and not earlier[-1].finished else None
    if not unfinished:
        field.add_stored(_bots_of_next_round(db, earlier, house, conditions.players))
    with drive(db, conditions, field, listener, unfinished or new_round, host) as driver:
        bots = counted(len(field.playing), "bot")
        listener.notice(f"{driver.run.kind.title} is being played, with {bots}.")
        driver.play(_Round(driver).goals())


def _bots_of_next_round(
    db: Database, earlier: Sequence[Run], house: Sequence[str], players: int
) -> list[Entrant]:
    active = sorted(submissions.active_bots(db))
    if not earlier:
        return active
    advancing = [bot for bot in earlier[-1].kind_as(FinalKind).advancing or () if bot in active]
    played = (entry.entrant for entry in runs.entries_of(db, earlier[-1]) if entry.plays)
    fillers = [bot for bot in played if bot and bot in active and bot.name in house]
    return advancing + fillers[: max(0, players - len(advancing))]


class _Round:
    """Plays one round of the final, in batches of deals that `rounds.next_step` chooses."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self._db, self._coordinator = driver, driver.db, driver.coordinator
        self._kind = driver.run.kind_as(FinalKind)
        self._contest = store.load(self._db)
        self._started = driver.host.clock() - self._contest.final_seconds

    def goals(self) -> Iterator[Goal]:
        coordinator = self._coordinator
        stored_depth = min((state.wanted for state in coordinator.planner.states()), default=0)
        least = rounds.first_deals(self._tables_each() or 1)
        step: PlayOn | RoundResult = PlayOn(max(least, stored_depth), self._seconds_left())
        while isinstance(step, PlayOn):
            cut_at = self._contest.final_seconds + 1.1 * step.seconds + _TICK
            yield Goal(depths={table.id: step.deals for table in coordinator.tables}, look_after=0)
            while not self._driver.is_idle:
                self._catch_up()
                late = self._contest.final_seconds > cut_at or self._seconds_left() < -_TICK
                if late and self._deals_everywhere() >= least:
                    break
                yield Goal(look_after=_TICK)
            self._catch_up()
            step = rounds.next_step(self._state(min(step.deals, self._deals_everywhere())))
        self._kind.advancing, self._kind.out_of_time = list(step.advancing), list(step.out_of_time)
        self._driver.finish()

    def _catch_up(self) -> None:
        """Store how long the final has run, and apply the organiser's latest changes.

        The contest's settings are read again, and the bots of revoked entrants stop playing.
        """
        seconds = self._driver.host.clock() - self._started
        self._contest = store.change(self._db, final_seconds=seconds)
        for revoked in set(self._driver.field.playing) - submissions.active_bots(self._db):
            self._coordinator.dismiss(revoked)

    def _state(self, deals: int) -> RoundState:
        """Rank the bots in this round of the final, from the first `deals` deals of each table.

        Games of later deals do not count yet.
        """
        coordinator, run, playing = self._coordinator, self._driver.run, self._driver.field.playing
        coordinator.want({table.id: deals for table in coordinator.tables})
        entries = runs.entries_of(self._db, run)
        return RoundState(
            standings=rate_and_save(self._db, run_board(self._db, run)),
            entrants=frozenset(bot for bot in playing if bot.name not in self._kind.house),
            bots=len(playing),
            players=run.players,
            tables=len(coordinator.tables),
            deals=deals,
            seconds=self._contest.final_seconds - self._kind.began_at,
            seconds_left=self._seconds_left(),
            pace={entry.entrant: entry.time.mean for entry in entries if entry.entrant},
        )

    def _seconds_left(self) -> float:
        return self._contest.settings.max_time - self._contest.final_seconds

    def _tables_each(self) -> float:
        seats = len(self._coordinator.tables) * self._driver.run.players
        return seats / max(len(self._driver.field.playing), 1)

    def _deals_everywhere(self) -> int:
        stored = stored_deals(self._db, self._coordinator.tables)
        return min(map(first_gap, stored.values()), default=0)
