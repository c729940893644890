"""The `arena tournament` command, which plays bots against each other and rates them."""

from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_json
from arena.cli.standings import print_standings
from arena.runs.conditions import Conditions
from arena.runs.interrupt import Interrupted
from arena.runs.tournament import (
    Outcome,
    Plan,
    play_tournament,
)
from arena.text import counted


@click.command("tournament", cls=Command)
@click.argument("names", nargs=-1, metavar="[BOT]...")
@options.declared(Plan)
@options.output_format
@options.conditions
def command(
    conditions: Conditions, names: tuple[str, ...], output_format: str, **plan: Any
) -> None:
    """Play all bots, or the named ones, against each other and rate them."""
    try:
        with Console() as console:
            outcome = play_tournament(conditions, Plan(bots=names, **plan), console)
    except Interrupted as stop:
        resuming = _how_to_resume(stop.run_id, conditions)
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. {resuming}")
        raise
    _report(outcome, conditions, output_format)


def _report(outcome: Outcome, conditions: Conditions, output_format: str) -> None:
    say(f"Played {counted(outcome.games, 'game')} in {outcome.seconds:.1f} s.")
    if outcome.run.finished is None:
        say(f"Stopped at --max-time. {_how_to_resume(outcome.run.id, conditions)}")
    faulty = [row for row in outcome.standings.rows if row.faults]
    if faulty:
        count = counted(len(faulty), "bot")
        why = command_line("games", "--faults", "--bot", faulty[0].bot)
        say(f"{count} lost games because of errors. To see the errors: {why}")
    if output_format == "json":
        print_json(outcome.summary())
    else:
        print_standings(outcome.board, outcome.standings, output_format)


def _how_to_resume(run_id: int, conditions: Conditions) -> str:
    cluster = ("--cluster", conditions.cluster) if conditions.cluster else ()
    return f"To continue: {command_line('tournament', '--resume', '--run', run_id, *cluster)}"
