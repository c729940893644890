"""`arena marks`."""

from pathlib import Path
from typing import Any

import click
from msgspec import structs

from arena.classroom.marks import Marked, MarksOptions, fill_marks
from arena.classroom.rubric import points_text
from arena.cli import options
from arena.cli.commands.grade import ManyValues
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.cli.output import print_rows
from arena.text import counted


@click.command("marks", cls=ManyValues)
@click.argument("sheet", type=options.PATH)
@options.option(
    "--out", type=options.PATH, required=True, metavar="FILE", help="Write the filled sheet here."
)
@options.declared(MarksOptions)
@click.option(
    "--count-earlier/--no-count-earlier",
    default=None,
    help="Whether a student's earlier bot stands in for missing or unusable work.  [default: no]",
)
@options.output_format
@options.bots
@options.db
def command(
    sheet: Path, out: Path, output_format: str, bots: Path, db: Path, **chosen: Any
) -> None:
    """Fill an assignment's marks into the course site's own sheet.

    SHEET is Canvas's gradebook, Moodle's grading worksheet or a class list, as CSV. It is never
    overwritten. A mark that you set by hand stays. Anyone who cannot be matched for certain is
    listed, and gets no mark.
    """
    done = fill_marks(sheet, out, bots, db, MarksOptions(**chosen))
    say(f"Assignment: {done.assignment}.")
    rows = [structs.asdict(row) for row in done.rows]
    if output_format == "table":
        rows = [
            row | {"points": None if (n := row["points"]) is None else points_text(n)}
            for row in rows
        ]
    print_rows(output_format, Marked.__struct_fields__, rows)
    left = [row for row in done.rows if row.points is None]
    for row in left:
        say(f"No mark: {row.student}: {row.note}.")
    if done.held:
        accept = command_line("adjust", done.held[0], "--assignment", done.assignment, "--accept")
        say(f"To mark held work like any other, run: {accept}. Or give it a mark with --mark N.")
    for warning in done.warnings:
        say(f"Warning: {warning}")
    if done.gradebook:
        say(f"Updated the marks in the gradebook {done.gradebook}.")
    say(f"Wrote {out}, with {counted(len(rows) - len(left), 'mark')} under {done.column}.")
