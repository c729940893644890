"""`arena ratings`."""

from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.selection import board_options, chosen_board
from arena.cli.standings import print_standings
from arena.results.store.database import open_database


@click.command("ratings", cls=Command)
@board_options
@options.output_format
def command(db: Path, output_format: str, **choice: Any) -> None:
    """Show the rating table of the latest tournament's bots."""
    with open_database(db) as results:
        board = chosen_board(results, **choice)
    print_standings(board, board.standings(), output_format)
