"""`arena export`."""

import sys
from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.results.store.database import open_database
from arena.results.store.games import find_games
from arena.results.store.runs import find_run


@click.command("export", cls=Command)
@options.run
@options.db
def command(run: str | None, db: Path) -> None:
    """Print every stored game as JSON Lines."""
    with open_database(db) as results:
        for game in find_games(results, run=None if run is None else find_run(results, run)):
            sys.stdout.buffer.write(game.export() + b"\n")
    sys.stdout.buffer.flush()
