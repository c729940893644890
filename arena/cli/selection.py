"""The options that choose which stored games a command reads."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from arena.cli import options
from arena.results.leaderboard import Board, current_board
from arena.runs.field import Field

_OPTIONS = (
    options.run,
    options.option(
        "--rules",
        type=options.RuleSet(),
        metavar="NAME-or-FILE",
        help="The latest tournament under these rules.",
    ),
    options.option(
        "--players", type=options.PLAYERS, metavar="N", help="The latest at this table size."
    ),
    options.option("--all-versions", is_flag=True, help="Every version that ever played."),
    options.option(
        "--without", multiple=True, metavar="BOT", help="Leave out this bot's games. Repeatable."
    ),
    options.bots,
    options.db,
)


def board_options(function: Callable[..., None]) -> Callable[..., None]:
    for decorate in reversed(_OPTIONS):
        function = decorate(function)
    return function


def chosen_board(db: Database, *, bots: Path, without: tuple[str, ...], **choice: Any) -> Board:
    """Takes the values of `board_options`, less `db`."""
    field = Field(bots, db)
    left_out = [bot for name in without for bot in field.stored_versions(name)]
    return current_board(db, without=left_out, **choice)
