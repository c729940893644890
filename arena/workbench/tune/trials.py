"""Scores versions of one bot against the same opponents on the same deals, and stores nothing."""

from collections.abc import Sequence
from contextlib import nullcontext
from time import monotonic

import numpy as np
from msgspec import structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records import seeds
from arena.records.bots import Entrant, Lineup
from arena.records.matches import Table
from arena.referee.workers import Workers
from arena.results.kinds import ComparisonKind
from arena.results.ratings.paired import Scores
from arena.results.store.deals import points_by_deal
from arena.results.store.tuning import scratch_database
from arena.roster.bundle import Bundle
from arena.runs.conditions import Conditions
from arena.runs.driver import Goal, NewRun, drive
from arena.runs.field import Field
from arena.runs.hosts import Host
from arena.runs.listener import Listener, Progress


class Reporter(Listener):
    """Forwards the messages of `arena tune` to `listener`, each once, and its total of games."""

    def __init__(self, listener: Listener) -> None:
        self.games = 0  # of the coordinators that are done
        self.status = ""
        self._listener = listener
        self._said: set[str] = set()

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._listener.notice(text)

    def warning(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._listener.warning(text)

    def progress(self, progress: Progress) -> None:
        self._listener.progress(Progress(self.games + progress.games, None, self.status))


class _OnlyProgress(Listener):
    """Forwards the progress of `arena tune` to `listener`, but drops notices and warnings.

    Those would name candidates by version hashes that are not stored, so the user could not look
    them up.
    """

    def __init__(self, listener: Listener) -> None:
        self._listener = listener

    def progress(self, progress: Progress) -> None:
        self._listener.progress(progress)


def seatings(
    bot: Entrant, opponents: Sequence[Entrant], players: int, seed: str, purpose: str
) -> list[tuple[Lineup, bytes]]:
    """Return one table for each opponent, at which copies of that opponent play against `bot`.

    A table is its `players` bots and the seed of its deals. That seed comes from `seed` and the
    text `purpose`, so each step of a tuning can have its own deals.
    """
    return [
        (
            tuple(sorted([bot, *[opponent] * (players - 1)])),
            seeds.stream(seed, "tune", [f"{purpose}, opponent {number}"]),
        )
        for number, opponent in enumerate(opponents)
    ]


def scores_at(db: Database, bot: Entrant, tables: Sequence[Table], deals: int) -> Scores:
    """Return the bot's score on each of the first `deals` deals, averaged over these tables."""
    points = [points_by_deal(db, table, range(deals), table.lineup.index(bot)) for table in tables]
    scores: Scores = np.array(points, dtype=float).mean(axis=0)
    return scores


def until(conditions: Conditions, deadline: float | None) -> Conditions:
    """Return the options `conditions` with `max_time` set to the seconds left until `deadline`.

    `deadline` is a `time.monotonic` value, or None for no time limit.
    """
    left = None if deadline is None else max(deadline - monotonic(), 1e-3)
    return structs.replace(conditions, max_time=left)


class Trials:
    """Scores versions of a bot with different parameter values, by playing fixed opponents."""

    def __init__(
        self,
        workers: Workers,
        conditions: Conditions,
        field: Field,
        opponents: Sequence[Entrant],
        seed: str,
        reporter: Reporter,
    ) -> None:
        """Prepare to play versions of a tuned bot against `opponents`, on deals made from `seed`.

        `workers` must have been opened for `field`, which holds the opponents' files.
        """
        self._workers = workers
        self._conditions = conditions
        self._field = field
        self._opponents = opponents
        self._seed = seed
        self._reporter = reporter

    def play(
        self, bundles: Sequence[Bundle], purpose: str, deals: int, deadline: float | None
    ) -> list[Scores] | None:
        """Play each bot version in `bundles` for `deals` deals, and return its score on each deal.

        `purpose` is text that seeds the deals, so another text gives other deals. A version that is
        removed for failing scores 0. Return None if `deadline` passed, after which the workers
        cannot be used again.
        """
        guests = {b.entrant: b for b in bundles if b.entrant not in self._field.bundles}
        self._workers.admit(guests.values())
        seats = {
            bot: seatings(bot, self._opponents, self._conditions.players, self._seed, purpose)
            for bot in (bundle.entrant for bundle in bundles)
        }
        new_run = NewRun(
            kind=ComparisonKind(new=bundles[0].entrant, old=self._opponents[0]),
            seed=self._seed,
            deals=deals,
            tables=[seat for own in seats.values() for seat in own],
        )
        with scratch_database() as db:
            field = Field(self._field.folder, db)
            field.bundles = self._field.bundles | guests
            conditions, listener = until(self._conditions, deadline), _OnlyProgress(self._reporter)
            host = Host(lambda *_: nullcontext(self._workers))
            with drive(db, conditions, field, listener, lambda: new_run, host) as driver:
                try:
                    in_time = driver.play([Goal()])
                finally:
                    self._reporter.games += driver.coordinator.games
            self._check(field, bundles)
            if not in_time:
                return None
            tables = {(table.lineup, table.stream): table for table in driver.coordinator.tables}
            scores = {
                bot: scores_at(db, bot, [tables[seat] for seat in own], deals)
                for bot, own in seats.items()
                if bot not in field.benched
            }
        for bot in guests:
            self._workers.dismiss(bot)
        return [scores.get(bundle.entrant, np.zeros(deals)) for bundle in bundles]

    def _check(self, field: Field, bundles: Sequence[Bundle]) -> None:
        for bot, cause in field.benched.items():
            if bot in self._opponents:
                raise ArenaError(f"The opponent {bot.name} is benched, so tuning stops: {cause}")
            if all(bundle.entrant in field.benched for bundle in bundles):
                raise ArenaError(f"No candidate of {bot.name} could play. One of them: {cause}")
            self._reporter.warning(f"Some values get {bot.name} benched, and score 0: {cause}")
