"""The `arena ratings` command, which shows the rating table."""

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.selection import selection_options
from arena.cli.standings import print_standings
from arena.runs.queries import Selection, ratings


@click.command("ratings", cls=Command)
@selection_options
@options.output_format
def command(selection: Selection, output_format: str) -> None:
    """Show the rating table of the latest tournament's bots."""
    table = ratings(selection)
    print_standings(table.board, table.standings, output_format)
