"""Reads stored results for `arena ratings` and `arena versus`."""

from pathlib import Path
from typing import Any

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.game.rules import Rules
from arena.records.bots import Entrant
from arena.results.leaderboard import Board, board_of, chosen_run, current_board, run_board
from arena.results.ratings import Standings
from arena.results.store import runs
from arena.results.store.database import open_database, snapshot
from arena.results.versus import BotRecord, Matrix, matrix, record
from arena.runs.conditions import DEFAULT_BOTS, DEFAULT_DB
from arena.runs.finder import BotFinder


class Selection(Struct, frozen=True, kw_only=True):
    """The options that choose which stored games to read.

    By default, these are all games among the bots of the latest tournament.
    """

    db: Path = DEFAULT_DB
    bots: Path = DEFAULT_BOTS
    run: str | None = None
    rules: Rules | None = None
    players: int | None = None
    all_versions: bool = False
    without: tuple[str, ...] = ()


class RatingTable(Struct, frozen=True):
    board: Board
    standings: Standings

    def summary(self) -> list[dict[str, Any]]:
        """Return the data that `arena ratings --format json` prints."""
        return [*map(structs.asdict, self.standings.rows)]


def ratings(selection: Selection) -> RatingTable:
    with open_database(selection.db) as db, snapshot(db):
        board = current_board(
            db,
            run=selection.run,
            rules=selection.rules,
            players=selection.players,
            all_versions=selection.all_versions,
            without=_left_out(db, selection),
        )
    return RatingTable(board, board.standings())


def versus(selection: Selection, bot: str | None = None) -> Matrix | BotRecord:
    """Return the results of all pairs of bots, or the detailed results of `bot` if it is given."""
    with open_database(selection.db) as db, snapshot(db):
        versions = [] if bot is None else BotFinder(selection.bots, db).stored_versions(bot)
        board = _board_for(db, selection, versions).without(_left_out(db, selection))
        return matrix(board) if bot is None else record(db, board, versions)


def _left_out(db: Database, selection: Selection) -> list[Entrant]:
    finder = BotFinder(selection.bots, db)
    return [bot for name in selection.without for bot in finder.stored_versions(name)]


def _board_for(db: Database, selection: Selection, versions: list[Entrant]) -> Board:
    """Return the games for `arena versus` to use, which are normally those of `arena ratings`.

    `versions` are the versions of the bot that the user asked about, if any. If there is no
    tournament, or that bot is not in it, the latest comparison or grading run is used.
    """
    rules, players = selection.rules, selection.players
    if selection.run is not None:
        return run_board(db, chosen_run(db, selection.run, rules, players))
    fitting = [run for run in reversed(runs.list_runs(db)) if run.fits(rules, players)]

    def entered(run: runs.Run) -> bool:
        return not versions or any(e.entrant in versions for e in runs.entries_of(db, run))

    other = next((run for run in fitting if not run.kind.is_rated and entered(run)), None)
    if other and not any(run.kind.is_rated for run in fitting):
        return run_board(db, other)
    board = board_of(db, runs.latest_tournament(db, rules, players), selection.all_versions)
    if other and board.bots.isdisjoint(versions) and not entered(board.run):
        return run_board(db, other)
    return board
