"""The `arena diff` command, which shows where two compared bots choose different moves."""

from pathlib import Path
from typing import Final

import click
from msgspec import structs

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.cli.output import print_csv, print_json, print_paragraph, print_table, print_text
from arena.results.kinds import ComparisonKind
from arena.text import counted
from arena.workbench.diff import CAUTION, Diff, Group, diff

_SHOWN: Final = 8  # groups
_FEW: Final = 100  # differing deals


@click.command("diff", cls=Command)
@options.run
@options.output_format
@options.db
def command(run: str | None, output_format: str, db: Path) -> None:
    """Show where the two bots of a comparison choose different moves.

    This reads the latest `arena compare` or `arena tune` run. For each deal in which the bots
    scored differently, it finds the first move on which they disagreed. It then groups those moves
    by situation.
    """
    found = diff(db, run)
    if output_format == "json":
        print_json(found.summary())
    elif output_format == "csv":
        print_csv(Group.__struct_fields__, map(structs.asdict, found.groups))
        say(CAUTION)
    else:
        _print(found)
    if 0 < found.differing < _FEW and isinstance(found.run.kind, ComparisonKind):
        say(
            "Too few deals differ for a reliable result. To get more, compare again with "
            "--min-deals 5000."
        )


def _print(found: Diff) -> None:
    new, old = found.labels[found.new], found.labels[found.old]
    heading = f"Run {found.run.id}: {new} and {old} score"
    if not found.groups:
        print_paragraph(f"{heading} the same on all of {counted(found.deals, 'deal')}.")
        return
    print_paragraph(
        f"{heading} differently on {found.differing:,} of {counted(found.deals, 'deal')}, a "
        f"difference of {found.difference:+.3f} points per game for {new}. The table groups those "
        "deals by the first move on which the two bots disagreed:"
    )
    shown, rest = found.groups[:_SHOWN], found.groups[_SHOWN:]
    rows = [
        [
            group.situation,
            *(f"{count:,}" for count in (group.won, group.lost)),
            f"{group.difference:+.3f}",
            f"{group.low:+.3f} to {group.high:+.3f}",
            str(group.game),
        ]
        for group in shown
    ]
    print()
    print_table((f"situation: what {new} does", "won", "lost", "gain", "95% range", "game"), rows)
    if rest:
        gain = sum(group.difference for group in rest)
        print_text(f"and {counted(len(rest), 'smaller group')}, together {gain:+.3f}")
    print()
    first = shown[0]
    print_paragraph(
        f"For an example of the first row, see trick {first.trick} of "
        f"`{command_line('replay', first.game)}`. There {new} holds {' '.join(first.hand)} in "
        f"seat {first.seat} and chooses {first.new_move}. In the same position in game "
        f"{first.other_game}, {old} chooses {first.old_move}."
    )
    print_paragraph(CAUTION)
