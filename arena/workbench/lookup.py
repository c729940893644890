"""Finds stored games by the names that a user gives."""

from collections.abc import Iterator
from pathlib import Path

from sqlite_utils import Database

from arena.errors import ArenaError
from arena.records.games import StoredGame
from arena.results.store.games import find_games, load_game
from arena.results.store.runs import find_run, lineups
from arena.runs.field import Field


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
        newest_first=True,
    )
    return (game for game in games if max_tricks is None or game.tricks <= max_tricks)


def stored_game(db: Database, game_id: int, run: str | None = None) -> StoredGame:
    """With `run`, it has to be one that this run played or took over."""
    game = load_game(db, game_id)
    if run is not None:
        wanted = find_run(db, run)
        taken_over = game.deal_number < wanted.deals and game.table in lineups(db, wanted)
        if game.run != wanted.id and not taken_over:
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
