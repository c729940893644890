"""The `arena check` command, which tests one bot and explains its errors."""

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console
from arena.cli.output import print_rows, print_text
from arena.cli.steps import print_step
from arena.errors import ArenaError
from arena.records.limits import Limits
from arena.referee.check import GAMES
from arena.runs.check import check_bot
from arena.runs.conditions import Conditions


@click.command("check", cls=Command)
@click.argument("name", metavar="BOT")
@options.option(
    "--games",
    type=click.IntRange(1, 1000),
    metavar="N",
    help=f"The number of test games for each number of players.  [default: {GAMES}, or fewer for a "
    "slow bot]",
)
@options.output_format
@options.some_conditions("rules", "players", *Limits.__struct_fields__, "sandbox", "bots", "db")
def command(conditions: Conditions, name: str, games: int | None, output_format: str) -> None:
    """Test a bot step by step, and explain any errors. Nothing is stored.

    The bot is tested with both rule sets and every number of players, unless you give --rules or
    --players.
    """
    steps = []
    with Console() as console:
        for step in check_bot(conditions, name, console, games):
            steps.append(step)
            if output_format == "table":
                print_step(step.row())
    if output_format != "table":
        rows = [step.row() for step in steps]
        print_rows(output_format, list(rows[0]), rows)
    if failed := [step.name for step in steps if step.status == "failed"]:
        raise ArenaError(f"{name} failed at: {', '.join(failed)}. Fix the bot, and check it again.")
    if output_format == "table":
        print_text(f"{name} passed every step.")
