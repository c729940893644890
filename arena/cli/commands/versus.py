"""The `arena versus` command, which shows how bots did against each other."""

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.matchups import print_matrix, print_record
from arena.cli.output import print_csv, print_json
from arena.cli.selection import selection_options
from arena.cli.standings import say_basis
from arena.results.versus import MATCHUP_COLUMNS, BotRecord, Matrix
from arena.runs.queries import Selection, versus


@click.command("versus", cls=Command)
@click.argument("name", required=False, metavar="[BOT]")
@selection_options
@options.output_format
def command(name: str | None, selection: Selection, output_format: str) -> None:
    """Show which bot beats which, or one bot's results in detail.

    This uses the same games as `arena ratings`. To see a comparison or a grading run, name it with
    --run. If BOT has played in no tournament, its latest such run is used.
    """
    found = versus(selection, name)
    if output_format == "json":
        print_json(found.summary())
    elif output_format == "csv":
        _print_as_csv(found)
        say_basis(found.board)
    elif isinstance(found, Matrix):
        print_matrix(found)
    else:
        print_record(found)


def _print_as_csv(found: Matrix | BotRecord) -> None:
    if isinstance(found, Matrix):
        print_csv(MATCHUP_COLUMNS, found.rows())
        return
    summary = found.summary()
    columns = (*MATCHUP_COLUMNS, "seat")
    blank = dict.fromkeys(columns) | {key: summary[key] for key in ("bot", "version")}
    print_csv(columns, [blank | row for row in (*summary["opponents"], *summary["seats"])])
