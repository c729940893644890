"""Finds stored games by the names that a user gives."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import get_args

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.results.store.games import Order, find_games, is_of_run, load_game
from arena.results.store.runs import find_run
from arena.runs.field import Field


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
        bots=None if bot is None else Field(folder, db).stored_versions(bot),
        lost=lost,
        faults=faults,
        order="newest",
    )
    return (game for game in games if max_tricks is None or game.tricks <= max_tricks)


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
