"""`arena compare`."""

import shlex
from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_csv, print_json, print_paragraph
from arena.records.seeds import new_seed
from arena.results.comparison import Side
from arena.runs.compare import ComparePlan, compare
from arena.runs.conditions import Conditions
from arena.runs.interrupt import Interrupted
from arena.text import counted, gist


@click.command("compare", cls=Command)
@click.argument("new")
@click.argument("old")
@options.declared(ComparePlan)
@options.output_format
@options.conditions
def command(conditions: Conditions, seed: str | None, output_format: str, **plan: Any) -> None:
    """Play NEW against OLD until the games say which is better.

    At larger tables NEW sits among copies of OLD. After an edit, try `arena compare mybot
    mybot@prev`. The games are stored but not rated, and a seed's stored games are not played again.
    """
    seed = new_seed() if seed is None else seed
    going_on = f"To go on, run the command again with --seed {shlex.quote(seed)}"
    try:
        with Console() as console:
            outcome = compare(conditions, ComparePlan(seed=seed, **plan), console)
    except Interrupted as stop:
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. {going_on}")
        raise
    say(f"Played {counted(outcome.played, 'game')} in {outcome.seconds:.1f} s.")
    duel = outcome.duel
    if duel.result.verdict == "undecided":
        limit = "--max-deals" if duel.run.finished else "--max-time"
        say(f"Stopped at {limit}. {going_on}" + " and more deals" * bool(duel.run.finished))
    faults = [_faults(side) for side in (duel.new, duel.old) if side.faults]
    if output_format == "table":
        for paragraph in (duel.verdict_text(), duel.figures_text(), *faults):
            print_paragraph(paragraph)
        return
    for text in faults:
        say(f"Warning: {text}")
    summary = outcome.summary()
    if output_format == "json":
        print_json(summary)
    else:
        print_csv(list(summary), [summary])


def _faults(side: Side) -> str:
    kinds = ", ".join(f"{fault.count:,} {fault.kind}" for fault in side.faults)
    first = side.faults[0]
    return (
        f"{side.label} lost {side.fault_count:,} of its {counted(side.games, 'game')} by faults "
        f"({kinds}), as in `{command_line('replay', first.game)}`: {gist(first.detail)}"
    )
