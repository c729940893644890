"""`arena adjust`."""

from pathlib import Path
from typing import Any

import click
from msgspec import structs

from arena.classroom.adjust import Adjusted, AdjustOptions, adjust
from arena.classroom.rubric import points_text
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_rows, print_table


@click.command("adjust", cls=Command)
@click.argument("student", required=False)
@options.declared(AdjustOptions)
@options.output_format
@options.bots
@options.db
def command(student: str | None, output_format: str, bots: Path, db: Path, **chosen: Any) -> None:
    """Make a lasting exception for one student, or list the exceptions.

    STUDENT is a bot's name, or a name, number or email from the class list. A group's bot stands
    for all of its members. `arena marks` and `arena feedback` respect the exception from then on.
    """
    assignment, rows = adjust(student, bots, db, AdjustOptions(**chosen))
    say(f"Assignment: {assignment}.")
    if output_format != "table":
        print_rows(output_format, Adjusted.__struct_fields__, [*map(structs.asdict, rows)])
    elif rows:
        cells = ([row.student or "", row.bot or "", _in_words(row)] for row in rows)
        print_table(("student", "bot", "exception"), cells)
    else:
        say("This assignment has no exceptions.")
    if student:
        say("To pass a change on to the course site, run `arena marks` and `arena feedback` again.")


def _in_words(row: Adjusted) -> str:
    parts = (
        row.mark is not None and f"mark {points_text(row.mark)}",
        row.excused and "excused",
        row.on_time and "no late penalty",
        row.accepted and "accepted",
        row.belongs_to and f"belongs to {row.belongs_to}",
        row.reason,
    )
    return "; ".join(part for part in parts if part)
