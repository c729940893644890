"""`arena export`."""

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
    help="By id, as the games finished, or deal by deal.",
)
@options.db
def command(run: str | None, order: Order, db: Path) -> None:
    """Print every stored game as JSON Lines.

    Ids follow the order of finishing, and short games finish first. To read only a part of the
    export, give --order deals, of which any start is a fair sample.
    """
    with open_database(db) as results:
        for game in all_games(results, run=run, order=order):
            sys.stdout.buffer.write(game.export() + b"\n")
            if output_is_unread():
                break
