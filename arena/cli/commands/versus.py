"""`arena versus`."""

from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.matchups import print_matrix, print_record
from arena.cli.output import print_csv, print_json
from arena.cli.selection import board_options, chosen_board
from arena.results.store.database import open_database, snapshot
from arena.results.versus import MATCHUP_COLUMNS, Matrix, Record, matrix, record
from arena.runs.field import Field


@click.command("versus", cls=Command)
@click.argument("name", required=False, metavar="[BOT]")
@board_options
@options.output_format
def command(name: str | None, db: Path, output_format: str, **choice: Any) -> None:
    """Show who beats whom, or one bot's results, time and faults.

    It reads the same games as `arena ratings`.
    """
    with open_database(db) as results, snapshot(results):
        board = chosen_board(results, **choice)
        if name is None:
            found: Matrix | Record = matrix(board)
        else:
            versions = Field(choice["bots"], results).stored_versions(name)
            found = record(results, board, versions, one_run=choice["run"] is not None)
    if output_format == "json":
        print_json(found.summary())
    elif output_format == "csv":
        _print_as_csv(found)
    elif isinstance(found, Matrix):
        print_matrix(board, found)
    else:
        print_record(board, found)


def _print_as_csv(found: Matrix | Record) -> None:
    if isinstance(found, Matrix):
        print_csv(MATCHUP_COLUMNS, found.rows())
        return
    summary = found.summary()
    columns = (*MATCHUP_COLUMNS, "seat")
    blank = dict.fromkeys(columns) | {key: summary[key] for key in ("bot", "version")}
    print_csv(columns, [blank | row for row in (*summary["opponents"], *summary["seats"])])
