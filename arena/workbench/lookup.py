"""Finds stored games by the names that a user gives."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import get_args

from msgspec import Struct
from sqlite_utils import Database

from arena.errors import ArenaError
from arena.game.cards import Move
from arena.game.replay import choices
from arena.game.rules import MAX_PLAYERS
from arena.game.view import View, view_of
from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.records.limits import Limits
from arena.results.store.games import load_game, seat_seeds
from arena.results.store.runs import find_run, list_runs
from arena.results.store.search import GameResult, GameSearch, Order, find_games, matching_ids
from arena.runs.finder import BotFinder


def all_games(
    db: Database, *, run: str | None, order: Order, bots: Collection[Entrant] | None = None
) -> Iterator[StoredGame]:
    if order not in get_args(Order):
        raise ArenaError(f"order must be finished or deals, not {order!r}.")
    return find_games(
        db, GameSearch(run=None if run is None else find_run(db, run), bots=bots), order
    )


def newest_games(
    db: Database,
    folder: Path,
    *,
    run: str | None = None,
    bot: str | None = None,
    lost: bool = False,
    faults: bool = False,
    max_tricks: int | None = None,
) -> Iterator[StoredGame]:
    """Yield the matching games, the newest first. `folder` is needed to resolve `NAME@prev`."""
    wanted: dict[GameResult, bool] = {"lost": lost, "fault": faults}
    search = GameSearch(
        run=None if run is None else find_run(db, run),
        bots=None if bot is None else BotFinder(folder, db).stored_versions(bot),
        results=tuple(result for result, asked in wanted.items() if asked),
        longest=max_tricks,
    )
    return find_games(db, search, "newest")


class Decision(Struct, frozen=True):
    """A stored choice. `move` is what the bot returned, and `points` is what its seat scored."""

    view: View
    move: str | Move
    points: float
    game_id: int
    bot: str
    version: str


def decisions(
    db: Database, folder: Path, *, run: str | None, bot: str | None
) -> Iterator[Decision]:
    """Yield the stored choices in the order of the deals, so any first part is a fair sample."""
    bots = None if bot is None else BotFinder(folder, db).stored_versions(bot)
    limits = {one.id: one.limits for one in list_runs(db)}
    for game in all_games(db, run=run, order="deals", bots=bots):
        points, seeds = game.points, seat_seeds(db, game)
        move_time = limits.get(game.run, Limits()).move_time
        for state, move in choices(game.rules, game.hands, game.upcard, game.log):
            seat, who = state.turn, game.seats[state.turn]
            if move is not None and (bots is None or who in bots):
                own = game.id * MAX_PLAYERS + seat  # as in play, where each seat's game is its own
                view = view_of(state, seat, seed=seeds[seat], move_time=move_time, game=own)
                yield Decision(view, move, points[seat], game.id, who.name, who.version)


def stored_game(db: Database, game_id: int, run: str | None = None) -> StoredGame:
    """Return one game. If `run` is given, the game has to belong to that run."""
    game = load_game(db, game_id)
    if run is not None:
        wanted = find_run(db, run)
        if not matching_ids(db, GameSearch(run=wanted, ids=[game.id])):
            raise ArenaError(
                f"Game {game.id} belongs to run {game.run}, not to run {wanted.id}. Leave "
                "out --run, or "
                f"find another with `arena games --run {wanted.id}`."
            )
    return game


def check_seat(game: StoredGame, seat: int) -> None:
    if not 0 <= seat < len(game.seats):
        raise ArenaError(
            f"Game {game.id} has no seat {seat}. Give --seat 0 to {len(game.seats) - 1}."
        )
