"""The `arena tune` command, which searches for better values of a bot's parameters."""

from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_csv, print_json, print_paragraph, print_table, print_text
from arena.records.params import as_text, spelled_out
from arena.runs.conditions import Conditions
from arena.runs.interrupt import Interrupted
from arena.text import counted
from arena.workbench.tune import tune
from arena.workbench.tune.outcome import TuneOutcome
from arena.workbench.tune.plan import (
    TunePlan,
)


@click.command("tune", cls=Command)
@click.argument("names", nargs=-1, metavar="[BOT]")
@options.declared(TunePlan)
@options.output_format
@options.conditions
def command(
    conditions: Conditions,
    names: tuple[str, ...],
    against: tuple[str, ...],
    output_format: str,
    **settings: Any,
) -> None:
    """Search for values of a bot's parameters that score higher.

    A bot declares its parameters with arena.param, or in its bot.toml. After the search, the best
    values are tested against the starting values on new deals. --max-time covers both steps.
    """
    if len(names) > 1 and "against" not in conditions.given:
        raise click.UsageError("Name one bot to tune, and put --against before its opponents.")
    plan = TunePlan(bot=names[0] if names else None, against=against + names[1:], **settings)
    try:
        with Console() as console:
            outcome = tune(conditions, plan, console)
    except Interrupted as stop:
        say(f"To continue: {_resuming(stop.run_id)}")
        raise
    say(f"Played {counted(outcome.played, 'game')} in {outcome.seconds:.1f} s.")
    summary = outcome.summary()
    if output_format == "table":
        _print_outcome(outcome)
    elif output_format == "json":
        print_json(summary)
    else:
        del summary["effects"]
        summary |= {key: spelled_out(summary[key]) for key in ("params", "start_params")}
        print_csv(list(summary), [summary])
    say(_next_step(outcome, asked_to_apply=plan.apply))


def _resuming(run_id: int, *more: object) -> str:
    return command_line("tune", "--resume", "--run", run_id, *more)


def _print_outcome(outcome: TuneOutcome) -> None:
    for sentence in outcome.confirmation.sentences():
        print_paragraph(sentence)
    effects = {
        effect.param: [
            f"{effect.gain:+.3f}",
            f"{effect.low:+.3f} to {effect.high:+.3f}",
            "helps"
            if effect.mattered
            else "harms"
            if effect.high < 0
            else "not proven (too few games)",
        ]
        for effect in outcome.saved.effects or ()
    }
    rows = []
    for name in dict.fromkeys([*effects, *outcome.params]):
        start, tuned = outcome.start_params[name], outcome.params[name]
        unknown = ["", "", "unchanged" if start == tuned else "no time to measure"]
        rows.append([name, as_text(start), as_text(tuned), *effects.get(name, unknown)])
    print()
    print_table(("parameter", "start", "tuned", "gain", "95% range", "effect"), rows)
    print()
    if effects:
        print_paragraph(
            "The gain is the score that the tuned bot loses if only that parameter is set back "
            "to its starting value."
        )
    print_text(f"Best: {outcome.best}")


def _next_step(outcome: TuneOutcome, *, asked_to_apply: bool) -> str:
    run, saved = outcome.run, outcome.saved
    if outcome.applied:
        return (
            f"{outcome.applied} now has these values. To undo that: "
            f"{command_line('restore', f'{saved.search.start.name}@prev')}"
        )
    if outcome.confirmation.result.verdict == "better" and outcome.edited:
        start = saved.search.start
        edited = f"{start.name}:{spelled_out(outcome.params)}"
        return (
            f"These values were tuned on {start}, and your files now differ from that version. "
            "To write the values into your files and keep your edit: "
            f"{command_line('restore', edited)}"
        )
    if outcome.confirmation.result.verdict == "better":
        return f"To keep these values: {command_line('restore', outcome.best)}"
    kept = (
        "The new values were not shown to be better, so the bot was not changed. " * asked_to_apply
    )
    if run.finished is None:
        command = _resuming(run.id, "--rounds", saved.rounds)
        return f"{kept}Stopped at --max-time. To finish testing the values: {command}"
    return f"{kept}To search for longer: {_resuming(run.id, '--rounds', 2 * saved.rounds)}"
