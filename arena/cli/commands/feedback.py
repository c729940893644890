"""`arena feedback`."""

from pathlib import Path
from typing import Any

import click
from msgspec import structs

from arena.classroom.feedback import BY_HAND, Delivery, FeedbackOptions, write_feedback
from arena.cli import options
from arena.cli.commands.grade import ManyValues
from arena.cli.console import say
from arena.cli.output import print_rows
from arena.text import counted


@click.command("feedback", cls=ManyValues)
@options.option(
    "--out", type=options.PATH, required=True, metavar="FILE.zip", help="Write the reports here."
)
@options.declared(FeedbackOptions, "assignment", "points", "late_penalty", "run")
@options.output_format
@options.bots
@options.db
def command(out: Path, output_format: str, bots: Path, db: Path, **chosen: Any) -> None:
    """Write each student a private report, packed for the course site.

    A report explains the student's mark, says what failed and how to fix it, and shows one or two
    lost games. Run this after `arena marks`.
    """
    done = write_feedback(out, bots, db, FeedbackOptions(**chosen))
    say(f"Assignment: {done.assignment}.")
    print_rows(output_format, Delivery.__struct_fields__, [*map(structs.asdict, done.deliveries)])
    for warning in done.warnings:
        say(f"Warning: {warning}")
    say(f"Wrote {counted(len(done.deliveries), 'report')} to {out}.")
    if by_hand := sum(bool(delivery.by_hand) for delivery in done.deliveries):
        say(
            f"The course site cannot deliver {by_hand:,} of them. Send those yourself, from the "
            f"zip's folder {BY_HAND}."
        )
