"""The `arena games` command, which searches the stored games."""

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
from arena.text import counted, gist
from arena.workbench.lookup import newest_games

_IN_A_TABLE: Final = 20
_MOST: Final = 100_000
_SHORT: Final = ("id", "run", "rules", "bots", "winners", "end", "tricks")


@click.command("games", cls=Command)
@options.option(
    "--bot",
    metavar="BOT",
    help="List only this bot's games. A name without @VERSION matches all its versions.",
)
@options.option("--lost", is_flag=True, help="List only games that the bot named by --bot lost.")
@options.option(
    "--faults",
    is_flag=True,
    help="List only games in which a bot made an error. With --bot, only that bot's errors count.",
)
@options.option(
    "--max-tricks",
    type=click.IntRange(0),
    metavar="N",
    help="List only games with at most N tricks. Short games are the easiest to study.",
)
@options.run
@options.option(
    "--limit",
    type=click.IntRange(1, _MOST),
    metavar="N",
    help=f"The most games to list.  [default: {_IN_A_TABLE} in a table, {_MOST:,} in JSON or CSV]",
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
        raise click.UsageError("--lost needs --bot, to say which bot's lost games to list.")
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
        say(
            f"The list stops after the newest {counted(limit, 'game')}. Raise --limit to see "
            "more, or run "
            "`arena export` to get them all."
        )
    if not rows:
        say("No stored game matches.")
    elif table:
        say(f"To replay a game: {command_line('replay', rows[0]['id'])}")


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
