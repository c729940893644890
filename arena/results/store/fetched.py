"""Stores the games that an entrant has fetched from a contest."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct
from sqlite_utils import Database

from arena.game.rules import Rules
from arena.records.games import PlayedGame, StoredGame, digits, pack_hands, pack_log
from arena.records.limits import Limits
from arena.records.matches import MatchResult, Played, Table
from arena.records.seating import seating
from arena.records.tally import Tally
from arena.results.kinds import FetchedKind
from arena.results.store import runs
from arena.results.store.database import now, writing
from arena.results.store.deals import first_gap, seats_that_missed_a_call, stored_deals
from arena.results.store.runs import Entry, Run
from arena.results.store.versions import save_without_files
from arena.results.store.writer import Writer


class OwnGame(Struct, frozen=True):
    """A contest game as one contestant may see it, with the random seed that their bot had in it.

    The game does not include what other bots printed.
    """

    game: StoredGame
    seed: int


class GamesPage(Struct, frozen=True):
    """One page of games from a contest's `GET /api/games`: complete deals, sorted by id."""

    contest: str
    entrant: str
    rules: Rules
    players: int
    limits: Limits
    games: list[OwnGame]


def run_for(db: Database, page: GamesPage) -> Run:
    """Return the local run in which to store `page`, games downloaded from a contest's website.

    There is one run for each contest and contestant. It is created if it does not exist yet.
    """
    for run in runs.list_runs(db):
        kind = run.kind
        same = isinstance(kind, FetchedKind) and (kind.contest, kind.entrant) == (
            page.contest,
            page.entrant,
        )
        if same and run.fits(page.rules, page.players):
            return run
    run = Run(
        kind=FetchedKind(contest=page.contest, entrant=page.entrant),
        label="contest",
        finished=now(),
        seed="",
        rules=page.rules,
        players=page.players,
        deals=0,
        limits=page.limits,
        sandbox=(),
    )
    return runs.add_run(db, run)


def add_games(db: Database, run: Run, games: Sequence[OwnGame]) -> None:
    """Store `games` downloaded from a contest in `run`, and record the id of the last one.

    `games` must include every game of each of their deals.
    """
    kind, bots = run.kind_as(FetchedKind), {bot for own in games for bot in own.game.seats}
    with writing(db):
        save_without_files(db, bots)
        runs.add_entries(db, run, (Entry(bot.name, bot) for bot in bots))
        writer = Writer(db, run)
        for _, group in groupby(sorted(games, key=_table_of), key=_table_of):
            at_table = list(group)
            table = _table(db, run, at_table[0].game)
            played = [_as_played(own.game, table) for own in at_table]
            tally = Tally.of(played, run.players)
            for game in played:
                for seat in seats_that_missed_a_call(game):
                    tally.missed_calls[int(game.seating[seat])] += 1
            result = MatchResult(played=[Played(table.id, played, tally)])
            writer.add(result, {table.id: table})
            db.conn.executemany(
                "INSERT INTO fetched_seeds SELECT id, ?, ? FROM games "
                "WHERE table_id = ? AND deal = ? AND rotation = ?",
                [
                    (_own_seat(own.game, kind), own.seed, table.id, game.deal, game.rotation)
                    for own, game in zip(at_table, played, strict=True)
                ],
            )
            runs.set_depths(db, run, {table.id: first_gap(stored_deals(db, [table])[table.id])})
        kind.last_game = games[-1].game.id
        runs.update_run(db, run)


def _table_of(own: OwnGame) -> str:
    return own.game.deal.rpartition("-")[0]


def _table(db: Database, run: Run, game: StoredGame) -> Table:
    lineup = tuple(sorted(game.seats))
    key = f"run{run.id}-{game.deal.rpartition('-')[0]}"
    return Table(runs.add_table(db, run, key, lineup, b""), lineup, b"")


def _own_seat(game: StoredGame, kind: FetchedKind) -> int:
    return [bot.name for bot in game.seats].index(kind.entrant)


def _as_played(game: StoredGame, table: Table) -> PlayedGame:
    places, players = tuple(map(table.lineup.index, game.seats)), len(game.seats)
    rotations = [seating(players, game.deal_number, rotation) for rotation in range(players)]
    return PlayedGame(
        game.deal_number,
        rotations.index(places),
        digits(places),
        pack_hands(game.hands),
        game.upcard,
        pack_log(game.log),
        game.end,
        digits(game.winners),
        game.tricks,
        game.faults,
        game.output,
    )
