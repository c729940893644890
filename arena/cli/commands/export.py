"""The `arena export` command, which prints the stored games as JSON Lines."""

import sys
from pathlib import Path
from typing import get_args

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.streams import output_is_unread
from arena.results.store.database import open_database
from arena.results.store.search import Order
from arena.workbench.lookup import all_games


@click.command("export", cls=Command)
@options.run
@options.option(
    "--order",
    type=click.Choice(get_args(Order), case_sensitive=False),
    default="finished",
    help="Print the games in the order in which they finished, or by deal number.",
)
@options.db
def command(run: str | None, order: Order, db: Path) -> None:
    """Print every stored game as one line of JSON.

    By default, games are printed in the order in which they finished, so short games come first. If
    you will read only the start of the output, use --order deals to get an unbiased sample.
    """
    with open_database(db) as results:
        for game in all_games(results, run=run, order=order):
            sys.stdout.buffer.write(game.export() + b"\n")
            if output_is_unread():
                break
