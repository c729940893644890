"""`arena fetch`."""

import os
from contextlib import closing
from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_rows
from arena.results.kinds import FetchedKind
from arena.text import counted


@click.command("fetch", cls=Command)
@options.option("--from", "url", required=True, metavar="URL", help="The contest's address.")
@options.output_format
@options.db
def command(url: str, output_format: str, db: Path) -> None:
    """Copy your own games from a contest, to study them here.

    Put your token in the environment variable ARENA_TOKEN. Only new games are copied, and the
    command continues where it was stopped. `arena games`, `replay` and `debug` then work on them.
    """
    from arena.contest.client import Client, fetch_games

    token = os.environ.get("ARENA_TOKEN", "")
    with closing(Client(url, token, "--from")) as client, Console() as console:
        run, games = fetch_games(client, db, console)
    entrant = run.kind_as(FetchedKind).entrant
    say(f"Copied {counted(games, 'new game')} of {entrant} into run {run.id}.")
    if output_format != "table":
        row = {"run": run.id, "entrant": entrant, "games": games}
        print_rows(output_format, list(row), [row])
    elif games:
        say(f"To see the lost ones: {command_line('games', '--bot', entrant, '--lost')}")
