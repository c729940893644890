"""Who beats whom on a board, and one bot's record on it."""

from typing import Any

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant, labels
from arena.records.limits import TimeUsed
from arena.results.leaderboard import Board
from arena.results.ratings import HeadToHead, Matchup, Profile, head_to_head, profile
from arena.results.store import runs, usage
from arena.results.store.usage import FaultsOfKind

MATCHUP_COLUMNS = (
    *("bot", "version", "opponent", "opponent_version"),
    *("score", "score_low", "score_high", "games"),
)


class Matrix(Struct, frozen=True):
    labels: dict[Entrant, str]  # best first
    results: HeadToHead

    def rows(self) -> list[dict[str, Any]]:
        met = self.results.matchups
        return [matchup_row(met[a, b]) for a in self.labels for b in self.labels if (a, b) in met]

    def summary(self) -> dict[str, Any]:
        """What `arena versus --format json` prints."""
        return {
            "bots": [{"bot": bot.name, "version": bot.version} for bot in self.labels],
            "matchups": self.rows(),
            "cycles": [[self.labels[bot] for bot in cycle] for cycle in self.results.cycles],
        }


class Record(Struct, frozen=True):
    results: Profile
    labels: dict[Entrant, str]
    time: TimeUsed
    faults: list[FaultsOfKind]

    def summary(self) -> dict[str, Any]:
        """What `arena versus BOT --format json` prints."""
        results = self.results
        seats = [
            {
                "seat": seat.seat,
                "score": seat.score,
                "score_low": seat.low,
                "score_high": seat.high,
                "games": seat.games,
            }
            for seat in results.seats
        ]
        return structs.asdict(results) | {
            "bot": results.bot.name,
            "version": results.bot.version,
            "opponents": [*map(matchup_row, results.opponents)],
            "seats": seats,
            "decisions": self.time.decisions,
            "mean_move_time": self.time.mean,
            "slowest_move_time": self.time.slowest,
            "fault_kinds": self.faults,
        }


def matrix(board: Board) -> Matrix:
    return Matrix(
        labels(row.entrant for row in board.standings().rows), head_to_head(board.evidence)
    )


def record(db: Database, board: Board, versions: list[Entrant], *, one_run: bool) -> Record:
    """Of the first of a bot's `versions` that is on the board.

    `one_run` says that the board holds only its run's games.
    """
    on_board = board.bots
    bot = next((version for version in versions if version in on_board), None)
    if bot is None:
        raise _absent(db, board, versions)
    alike = usage.tables_like(db, board.run)
    tables = [
        table
        for table, lineup in runs.lineups(db, board.run if one_run else None).items()
        if table in alike and bot in lineup and lineup in board.evidence
    ]
    return Record(
        profile(board.evidence, bot),
        labels(on_board),
        usage.time_at(db, bot, tables),
        usage.faults_at(db, bot, tables),
    )


def matchup_row(matchup: Matchup) -> dict[str, Any]:
    names = (*structs.astuple(matchup.bot), *structs.astuple(matchup.opponent))
    figures = (matchup.score, matchup.low, matchup.high, matchup.games)
    return dict(zip(MATCHUP_COLUMNS, (*names, *figures), strict=True))


def _absent(db: Database, board: Board, versions: list[Entrant]) -> ArenaError:
    name = str(versions[0]) if len(versions) == 1 else versions[0].name
    for entry in runs.entries_of(db, board.run):
        if entry.benched and entry.entrant in versions:
            return ArenaError(
                f"{name} has no rated games, as run {board.run.id} benched it. Mend it, and run "
                f"`arena tournament --update`. The cause:\n{entry.benched}"
            )
    return ArenaError(
        f"{name} has no rated games against the bots of run {board.run.id}. Try --all-versions or "
        "--run, or let it play with `arena tournament --update`."
    )
