"""`arena games`."""

from itertools import islice
from pathlib import Path
from typing import Any, Final

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.cli.output import print_rows
from arena.records.games import StoredGame
from arena.results.store.database import open_database
from arena.text import gist
from arena.workbench.lookup import newest_games

_IN_A_TABLE: Final = 20
_MOST: Final = 100_000
_SHORT: Final = ("id", "run", "rules", "bots", "winners", "end", "tricks")


@click.command("games", cls=Command)
@options.option("--bot", metavar="BOT", help="Only this bot's games; NAME covers all its versions.")
@options.option("--lost", is_flag=True, help="Only those in which --bot got no points.")
@options.option("--faults", is_flag=True, help="Only those with a fault; with --bot, its own.")
@options.option(
    "--max-tricks",
    type=click.IntRange(0),
    metavar="N",
    help="Only games this short, which are the easiest to learn from.",
)
@options.run
@options.option(
    "--limit",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help=f"List this many at most.  [default: {_IN_A_TABLE} in a table, else {_MOST:,}]",
)
@options.output_format
@options.bots
@options.db
def command(
    bot: str | None,
    lost: bool,
    faults: bool,
    max_tricks: int | None,
    run: str | None,
    limit: int | None,
    output_format: str,
    bots: Path,
    db: Path,
) -> None:
    """Find stored games, newest first."""
    if lost and bot is None:
        raise click.UsageError("--lost needs --bot: whose lost games?")
    table = output_format == "table"
    limit = limit or (_IN_A_TABLE if table else _MOST)
    with open_database(db) as results:
        games = newest_games(
            results, bots, run=run, bot=bot, lost=lost, faults=faults, max_tricks=max_tricks
        )
        rows = [*map(_row, islice(games, limit))]
        more = next(games, None) is not None
    if not table:
        print_rows(output_format, (*_SHORT, "faults", "versions", "points", "deal"), rows)
    elif rows:
        any_faults = any(row["faults"] for row in rows)
        print_rows(output_format, (*_SHORT, "faults") if any_faults else _SHORT, rows)
    if more:
        say(f"These are the newest {limit:,}. --limit lists more, and `arena export` gives all.")
    if not rows:
        say("No stored game matches.")
    elif table:
        say(f"To see one: {command_line('replay', rows[0]['id'])}")


def _row(game: StoredGame) -> dict[str, Any]:
    names = game.names
    return {
        "id": game.id,
        "run": game.run,
        "rules": game.rules.name,
        "bots": names,
        "winners": [names[seat] for seat in game.winners],
        "end": game.end,
        "tricks": game.tricks,
        "faults": [f"{names[f.seat]} {f.kind}: {gist(f.detail, 100)}" for f in game.faults],
        "versions": [bot.version for bot in game.seats],
        "points": game.points,
        "deal": game.deal,
    }
