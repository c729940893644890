"""Builds the results that `arena versus` shows: all pairs of bots, or one bot in detail."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from msgspec import Struct, structs
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant, labels
from arena.records.limits import TimeUsed
from arena.results.leaderboard import Board
from arena.results.ratings import HeadToHead, Matchup, Profile
from arena.results.store import runs, usage
from arena.results.store.usage import FaultsOfKind

MATCHUP_COLUMNS = (
    *("bot", "version", "opponent", "opponent_version"),
    *("score", "score_low", "score_high", "games"),
)


class Matrix(Struct, frozen=True):
    """The result of every bot against every other bot."""

    board: Board
    labels: dict[Entrant, str]  # best first
    results: HeadToHead

    def rows(self) -> list[dict[str, Any]]:
        met = self.results.matchups
        return [matchup_row(met[a, b]) for a in self.labels for b in self.labels if (a, b) in met]

    def summary(self) -> dict[str, Any]:
        """Return the data that `arena versus --format json` prints."""
        return {
            "bots": [{"bot": bot.name, "version": bot.version} for bot in self.labels],
            "matchups": self.rows(),
            "cycles": [[self.labels[bot] for bot in cycle] for cycle in self.results.cycles],
            "basis": self.board.basis.summary(),
        }


class BotRecord(Struct, frozen=True):
    """One bot's results, thinking time and faults."""

    board: Board
    results: Profile
    labels: dict[Entrant, str]
    time: TimeUsed
    faults: list[FaultsOfKind]

    def summary(self) -> dict[str, Any]:
        """Return the data that `arena versus BOT --format json` prints."""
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
            "basis": self.board.basis.summary(),
        }


def matrix(board: Board) -> Matrix:
    results = board.head_to_head()
    if board.run.kind.is_rated:
        return Matrix(board, labels(row.entrant for row in board.standings().rows), results)
    shares: defaultdict[Entrant, list[float]] = defaultdict(list)
    for matchup in results.matchups.values():
        shares[matchup.bot].append(matchup.score)
    return Matrix(board, labels(sorted(shares, key=lambda bot: -fmean(shares[bot]))), results)


def record(db: Database, board: Board, versions: list[Entrant]) -> BotRecord:
    """Return the results, thinking time and faults of one bot in the set of games `board`.

    The bot is the first of `versions` that played in those games. Raise `ArenaError` if none did.
    """
    on_board = board.bots
    bot = next((version for version in versions if version in on_board), None)
    if bot is None:
        raise _absent(db, board, versions)
    deals = {id: sample.tally.deals for id, sample in board.samples.items() if bot in sample.lineup}
    return BotRecord(
        board,
        board.profile(bot),
        labels(on_board),
        usage.time_at(db, bot, deals),
        usage.faults_at(db, bot, deals),
    )


def matchup_row(matchup: Matchup) -> dict[str, Any]:
    names = (*structs.astuple(matchup.bot), *structs.astuple(matchup.opponent))
    figures = (matchup.score, matchup.low, matchup.high, matchup.games)
    return dict(zip(MATCHUP_COLUMNS, (*names, *figures), strict=True))


def _absent(db: Database, board: Board, versions: list[Entrant]) -> ArenaError:
    """Return an error that says why a bot's `versions` are in none of the games in `board`."""
    name = str(versions[0]) if len(versions) == 1 else versions[0].name
    run = board.run
    again = "tournament --update" if run.kind.is_rated else run.kind.family
    for entry in runs.entries_of(db, run):
        if entry.benched and entry.entrant in versions:
            return ArenaError(
                f"{name} has no rated games, because it failed and was removed from run {run.id}. "
                f"Fix the bot, then run `arena {again}`. The cause:\n{entry.benched}"
            )
    if run.finished is None and not board.entrants.isdisjoint(versions):
        return ArenaError(f"{name} has no results yet, because run {run.id} is not finished.")
    return ArenaError(
        f"{name} has no rated games against the bots of run {run.id}. Look in other runs with "
        f"--all-versions or --run, or play some games with `arena {again}`."
    )
