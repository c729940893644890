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
from arena.results.store.games import Order, deal_of, find_games, is_of_run, load_game
from arena.results.store.runs import find_run, list_runs
from arena.runs.finder import BotFinder


def all_games(
    db: Database, *, run: str | None, order: Order, bots: Collection[Entrant] | None = None
) -> Iterator[StoredGame]:
    if order not in get_args(Order):
        raise ArenaError(f"order must be finished or deals, not {order!r}.")
    return find_games(db, run=None if run is None else find_run(db, run), bots=bots, order=order)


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
    """`folder` holds the bots' present files, which `NAME@prev` is told from."""
    games = find_games(
        db,
        run=None if run is None else find_run(db, run),
        bots=None if bot is None else BotFinder(folder, db).stored_versions(bot),
        lost=lost,
        faults=faults,
        order="newest",
    )
    return (game for game in games if max_tricks is None or game.tricks <= max_tricks)


class Decision(Struct, frozen=True):
    """A stored choice. `move` is as a bot returns it, and `points` is what its seat got."""

    view: View
    move: str | Move
    points: float
    game_id: int
    bot: str
    version: str


def decisions(
    db: Database, folder: Path, *, run: str | None, bot: str | None
) -> Iterator[Decision]:
    """In the order of the deals, so that any start of them is a fair sample. A fault is none."""
    bots = None if bot is None else BotFinder(folder, db).stored_versions(bot)
    limits = {one.id: one.limits for one in list_runs(db)}
    for game in all_games(db, run=run, order="deals", bots=bots):
        points, seeds = game.points, deal_of(db, game).seeds
        move_time = limits.get(game.run, Limits()).move_time
        for state, move in choices(game.rules, game.hands, game.upcard, game.log):
            seat, who = state.turn, game.seats[state.turn]
            if move is not None and (bots is None or who in bots):
                own = game.id * MAX_PLAYERS + seat  # as in play, where each seat's game is its own
                view = view_of(state, seat, seed=seeds[seat], move_time=move_time, game=own)
                yield Decision(view, move, points[seat], game.id, who.name, who.version)


def stored_game(db: Database, game_id: int, run: str | None = None) -> StoredGame:
    """With `run`, it has to be one that this run played or took over."""
    game = load_game(db, game_id)
    if run is not None:
        wanted = find_run(db, run)
        if not is_of_run(db, game, wanted):
            raise ArenaError(
                f"Game {game.id} is of run {game.run}, not of run {wanted.id}. Leave out --run, or "
                f"find another with `arena games --run {wanted.id}`."
            )
    return game


def check_seat(game: StoredGame, seat: int) -> None:
    if not 0 <= seat < len(game.seats):
        raise ArenaError(
            f"Game {game.id} has no seat {seat}. Give --seat 0 to {len(game.seats) - 1}."
        )
