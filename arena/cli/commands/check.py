"""`arena check`."""

from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console
from arena.cli.output import print_rows, print_text
from arena.cli.steps import print_step
from arena.errors import ArenaError
from arena.records.limits import Limits
from arena.runs.conditions import Conditions
from arena.sandbox.layers import Mode
from arena.workbench.check import GAMES, check_bot


@click.command("check", cls=Command)
@click.argument("name", metavar="BOT")
@options.option(
    "--games",
    type=click.IntRange(1, 1000),
    metavar="N",
    help=f"Games at each table size.  [default: {GAMES}, or fewer for a slow bot]",
)
@options.limits
@options.sandbox
@options.output_format
@options.bots
@options.db
def command(
    name: str,
    games: int | None,
    limits: Limits,
    sandbox: Mode,
    output_format: str,
    bots: Path,
    db: Path,
) -> None:
    """Try a bot step by step, and explain what fails. Nothing is stored."""
    conditions = Conditions(bots=bots, db=db, limits=limits, sandbox=sandbox)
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
        raise ArenaError(f"{name} failed at: {', '.join(failed)}. Mend it, and check it again.")
    if output_format == "table":
        print_text(f"{name} passed every step.")
