"""`arena compare`."""

import math
import shlex
from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_csv, print_json, print_paragraph
from arena.records.seeds import new_seed
from arena.results.ratings import DEFAULT_MAX_DEALS
from arena.runs.compare import CompareOutcome, ComparePlan, Side, compare
from arena.runs.conditions import MAX_DEALS, Conditions
from arena.runs.interrupt import Interrupted
from arena.text import counted, gist


@click.command("compare", cls=Command)
@click.argument("new")
@click.argument("old")
@options.margin
@options.option(
    "--max-deals",
    type=click.IntRange(1, MAX_DEALS),
    default=DEFAULT_MAX_DEALS,
    metavar="N",
    help="Stop undecided after this many deals.",
)
@options.seed
@options.label
@options.output_format
@options.conditions
def command(conditions: Conditions, seed: str | None, output_format: str, **question: Any) -> None:
    """Play NEW against OLD until the games say which is better.

    At larger tables NEW sits among copies of OLD. After an edit, try `arena compare mybot
    mybot@prev`. The games are stored but not rated, and a seed's stored games are not played again.
    """
    seed = new_seed() if seed is None else seed
    going_on = f"To go on, run the command again with --seed {shlex.quote(seed)}"
    try:
        with Console() as console:
            answer = compare(conditions, ComparePlan(seed=seed, **question), console)
    except Interrupted as stop:
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. {going_on}")
        raise
    say(f"Played {counted(answer.played, 'game')} in {answer.seconds:.1f} s.")
    if answer.result.verdict == "undecided":
        limit = "--max-deals" if answer.run.finished else "--max-time"
        say(f"Stopped at {limit}. {going_on}" + " and more deals" * bool(answer.run.finished))
    faults = [_faults(side) for side in (answer.new, answer.old) if side.faults]
    if output_format == "table":
        for paragraph in (_verdict(answer), _figures(answer), *faults):
            print_paragraph(paragraph)
        return
    for text in faults:
        say(f"Warning: {text}")
    summary = answer.summary()
    if output_format == "json":
        print_json(summary)
    else:
        print_csv(list(summary), [summary])


def _verdict(answer: CompareOutcome) -> str:
    new, old, result = answer.new.label, answer.old.label, answer.result
    if answer.by_faults:
        faulty = old if result.verdict == "better" else new
        return (
            f"{new} scores {result.verdict} than {old}, but largely through the faults of "
            f"{faulty}. This does not show which plays its cards better."
        )
    if result.verdict == "equal":
        return f"{new} and {old} are equal, to within {answer.margin:g} points a game."
    if result.verdict == "undecided":
        return f"Undecided: these games do not show whether {new} is better than {old}."
    slight = max(-result.low, result.high) <= answer.margin
    return f"{new} is {result.verdict} than {old}{', by less than the margin' * slight}."


def _figures(answer: CompareOutcome) -> str:
    result, players = answer.result, answer.run.players
    if not result.games:
        return "No deal was finished."
    # Enough digits that the end of the range which gave the verdict does not print as zero.
    nearest = min(abs(result.low), abs(result.high), answer.margin) or 1
    digits = min(max(3, math.ceil(-math.log10(nearest))), 6)
    difference, low, high = (
        f"{x:+.{digits}f}" for x in (result.difference, result.low, result.high)
    )
    return (
        f"Over {counted(result.games, 'game')}, {answer.new.label} scores "
        f"{1 / players + result.difference:.{digits}f} where a fair share is "
        f"{1 / players:.{digits}f}: {difference} (95% range {low} to {high})."
    )


def _faults(side: Side) -> str:
    kinds = ", ".join(f"{fault.count:,} {fault.kind}" for fault in side.faults)
    first = side.faults[0]
    return (
        f"{side.label} lost {side.fault_count:,} of its {counted(side.games, 'game')} by faults "
        f"({kinds}), as in `{command_line('replay', first.game)}`: {gist(first.detail)}"
    )
