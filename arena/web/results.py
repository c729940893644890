"""The results at one moment: all that the pages share, worked out once from the tallies."""

from collections.abc import Iterator
from functools import cached_property
from typing import Final

from msgspec import Struct
from sqlite_utils import Database

from arena.records.bots import Entrant, Lineup, labels
from arena.results.leaderboard import Board, current_board
from arena.results.ratings import HeadToHead, Row, head_to_head
from arena.results.store import highlights, runs
from arena.results.store.database import snapshot
from arena.results.store.runs import Entry, Run
from arena.runs.field import Field
from arena.web.addresses import bot_path
from arena.web.baselines import grade_run_to_show, graded
from arena.web.settings import Settings

HISTORY: Final = 12
"""The most tournaments that a bot's page looks back on."""


class Bot(Struct, frozen=True):
    """A bot that has a page. It has no `row` if it is benched, or has not played yet."""

    label: str
    entry: Entry
    row: Row | None

    @property
    def path(self) -> str:
        return bot_path(self.label)


class Band(Struct, frozen=True):
    """Neighbours in the table that the games do not part, or one bot that stands alone."""

    bots: list[Bot]
    equal: bool  # each is shown to be within the margin of the next


class Past(Struct, frozen=True):
    """One tournament's own table. `state` tells whether that has changed since."""

    run: Run
    state: object
    rows: list[Row]


class Results:
    """It keeps no connection, so the live server's threads can share it."""

    def __init__(self, db: Database, settings: Settings, earlier: "Results | None" = None) -> None:
        """`earlier` saves rating again the tournaments that have not changed."""
        self.settings = settings
        with snapshot(db):
            field = Field(settings.bots, db)
            self.left_out = {b for name in settings.without for b in field.stored_versions(name)}
            self.fingerprint = highlights.fingerprint(db)
            grade_run = grade_run_to_show(db, settings)
            self.graded = graded(db, grade_run, self.left_out) if grade_run else None
            self.board = Board(grade_run, {}) if grade_run else self._rated_board(db)
            self.run = self.board.run
            self.runs = runs.list_runs(db)
            self.entries = {
                run.id: [e for e in runs.entries_of(db, run) if e.entrant not in self.left_out]
                for run in self.runs
            }
            self.games_by_run = runs.games_by_run(db)
            self.stored, self.scheduled = highlights.progress(db, self.run)
            self._find_tables(db)
            self.standings = self.board.standings()
            self.history: list[Past] = list(self._history(db, earlier.history if earlier else []))
        self.bots = self._bots()
        self.by_entrant = {bot.entry.entrant: bot for bot in self.bots if bot.entry.entrant}

    @property
    def ranked(self) -> list[Bot]:
        return self.bots[: len(self.standings.rows)]

    @property
    def unranked(self) -> list[Bot]:
        return self.bots[len(self.standings.rows) :]

    @cached_property
    def versus(self) -> HeadToHead:
        return head_to_head(self.board.evidence)

    def bands(self) -> Iterator[Band]:
        together = {group.start: group for group in self.standings.close_groups}
        equal = {call.index for call in self.standings.close_calls if call.equal}
        start = 0
        while start < len(self.standings.rows):
            group = together.get(start, range(start, start + 1))
            yield Band(self.bots[start : group.stop], equal.issuperset(group[:-1]))
            start = group.stop

    def _rated_board(self, db: Database) -> Board:
        return current_board(
            db,
            run=self.settings.run,
            rules=self.settings.rules,
            players=self.settings.players,
            all_versions=self.settings.all_versions,
            without=self.left_out,
        )

    def _find_tables(self, db: Database) -> None:
        seated = runs.lineups(db)
        played = highlights.rated_tables(db, self.run, pooled=self.settings.run is None)
        self.rated_tables: dict[int, Lineup] = {
            id: seated[id] for id in sorted(played) if seated[id] in self.board.evidence
        }
        self.counted_runs = {run for id in self.rated_tables for run in played[id]}
        self.own_tables = {
            id: lineup
            for id, lineup in runs.lineups(db, self.run).items()
            if self.left_out.isdisjoint(lineup)
        }

    def _history(self, db: Database, known: list[Past]) -> Iterator[Past]:
        pool = ("tournament", self.run.rules, self.run.players)
        alike = [
            run
            for run in self.runs
            if (run.kind, run.rules, run.players) == pool and run.id <= self.run.id
        ]
        for run in alike[-HISTORY:]:
            state = (highlights.progress(db, run), self.entries[run.id])
            same = [past for past in known if (past.run, past.state) == (run, state)]
            yield same[0] if same else Past(run, state, self._rows_of(db, run))

    def _rows_of(self, db: Database, run: Run) -> list[Row]:
        board = current_board(db, run=str(run.id), without=self.left_out)
        return (self.standings if board == self.board else board.standings()).rows

    def _bots(self) -> list[Bot]:
        rows = self.standings.rows
        rated = {row.entrant for row in rows}
        others = [entry for entry in self.entries[self.run.id] if entry.entrant not in rated]
        everyone = [*rated, *(entry.entrant or Entrant(entry.name, "") for entry in others)]
        label = labels(everyone)
        return [Bot(label[row.entrant], Entry(row.bot, row.entrant), row) for row in rows] + [
            Bot(label[entry.entrant] if entry.entrant else entry.name, entry, None)
            for entry in others
        ]
