"""`arena tournament`."""

from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command, given
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_json
from arena.cli.standings import print_standings
from arena.runs.conditions import MAX_BOTS, MAX_DEALS, Conditions
from arena.runs.interrupt import Interrupted
from arena.runs.schedule import DEFAULT_TABLES, MAX_TABLES
from arena.runs.tournament import (
    DEFAULT_DEALS,
    DEFAULT_DEALS_WITH_TOP,
    Outcome,
    Plan,
    continue_tournament,
    fixed_options,
    play_tournament,
)
from arena.text import counted


@click.command("tournament", cls=Command)
@click.argument("names", nargs=-1, metavar="[BOT]...")
@options.option(
    "--deals",
    type=click.IntRange(1, MAX_DEALS),
    metavar="N",
    help="Deals a table. Each is played once for every seat.  "
    f"[default: {DEFAULT_DEALS}, or {DEFAULT_DEALS_WITH_TOP} with --top]",
)
@options.option(
    "--tables",
    type=click.IntRange(1, MAX_TABLES),
    metavar="N",
    help=f"Past this many, play a balanced sample.  [default: {DEFAULT_TABLES}]",
)
@options.seed
@options.label
@options.option("--gauntlet", metavar="BOT", help="Play only this bot's tables.")
@options.option(
    "--until-settled", is_flag=True, help="Play on until neighbours are parted or equal."
)
@options.option(
    "--top",
    type=click.IntRange(1, MAX_BOTS),
    metavar="K",
    help="With --until-settled: settle only the first K places.",
)
@options.margin
@options.option("--alone", is_flag=True, help="Rate this run by itself, apart from all others.")
@options.option("--resume", is_flag=True, help="Finish the latest tournament as it was set up.")
@options.option("--update", is_flag=True, help="The same, with the bots as they are now.")
@options.option("--run", metavar="ID-or-LABEL", help="The tournament to resume or update.")
@options.output_format
@options.conditions
def command(
    conditions: Conditions,
    names: tuple[str, ...],
    resume: bool,
    update: bool,
    run: str | None,
    output_format: str,
    **plan: Any,
) -> None:
    """Play a round robin of all bots, or those named, and rate them."""
    _check_usage(names, resume, update, run)
    if plan["top"] and not (plan["until_settled"] or resume or update):
        raise click.UsageError("--top says which places to settle, so add --until-settled.")
    try:
        with Console() as console:
            if resume or update:
                outcome = continue_tournament(
                    conditions,
                    console,
                    run=run,
                    update=update,
                    bots=names,
                    label=plan["label"] if given("label") else None,
                    sandbox=conditions.sandbox if given("sandbox") else None,
                    folder=conditions.bots if given("bots") else None,
                )
            else:
                outcome = play_tournament(conditions, Plan(bots=names, **plan), console)
    except Interrupted as stop:
        resuming = _how_to_resume(stop.run_id, conditions)
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. {resuming}")
        raise
    _report(outcome, conditions, output_format)


def _check_usage(names: tuple[str, ...], resume: bool, update: bool, run: str | None) -> None:
    if resume and update:
        raise click.UsageError("Give --resume or --update, not both.")
    if not (resume or update):
        if run is not None:
            raise click.UsageError("--run goes with --resume or --update. To name a run: --label.")
        return
    fixed = [f"--{name.replace('_', '-')}" for name in fixed_options(given, update=update)]
    if resume:
        fixed += names
    if fixed:
        raise click.UsageError(
            f"--{'resume' if resume else 'update'} keeps the run's own settings, so leave out "
            f"{', '.join(fixed)}. To add deals, start a tournament with the run's --seed."
        )


def _report(outcome: Outcome, conditions: Conditions, output_format: str) -> None:
    say(f"Played {counted(outcome.games, 'game')} in {outcome.seconds:.1f} s.")
    if outcome.run.finished is None:
        say(f"Stopped at --max-time. {_how_to_resume(outcome.run.id, conditions)}")
    faulty = [row for row in outcome.standings.rows if row.faults]
    if faulty:
        count = counted(len(faulty), "bot")
        why = command_line("games", "--faults", "--bot", faulty[0].bot)
        say(f"{count} lost games by faults. To see why: {why}")
    if output_format == "json":
        print_json(outcome.summary())
    else:
        print_standings(outcome.board, outcome.standings, output_format)


def _how_to_resume(run_id: int, conditions: Conditions) -> str:
    cluster = ("--cluster", conditions.cluster) if conditions.cluster else ()
    return f"To go on: {command_line('tournament', '--resume', '--run', run_id, *cluster)}"
