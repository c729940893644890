"""The `arena compare` command, which finds out which of two bots is better."""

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
    """Play bot NEW against bot OLD until it is clear which is better.

    To see whether an edit helped, run `arena compare mybot mybot@prev`. With more than two players,
    copies of OLD fill the other seats. The games are stored, but do not count for ratings. If you
    repeat a --seed, its stored games are reused.
    """
    seed = new_seed() if seed is None else seed
    how_to_continue = f"To continue, run the command again with --seed {shlex.quote(seed)}"
    try:
        with Console() as console:
            outcome = compare(conditions, ComparePlan(seed=seed, **plan), console)
    except Interrupted as stop:
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. {how_to_continue}")
        raise
    say(f"Played {counted(outcome.played, 'game')} in {outcome.seconds:.1f} s.")
    duel = outcome.duel
    if duel.result.verdict == "undecided":
        limit = "--max-deals" if duel.run.finished else "--max-time"
        higher = " and a higher --max-deals" if duel.run.finished else ""
        say(f"Stopped at {limit}. {how_to_continue}{higher}")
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
        f"{side.label} lost {side.fault_count:,} of its {counted(side.games, 'game')} because of "
        f"errors ({kinds}). For an example, run `{command_line('replay', first.game)}`: "
        f"{gist(first.detail)}"
    )
