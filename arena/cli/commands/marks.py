"""`arena marks`."""

from pathlib import Path
from typing import Any

import click
from msgspec import structs

from arena.classroom.marks import Marked, MarksOptions, fill_marks
from arena.classroom.points import MAX_POINTS, points_text
from arena.cli import options
from arena.cli.commands.grade import ManyValues
from arena.cli.console import say
from arena.cli.output import print_rows
from arena.text import counted


def _points(ctx: click.Context, param: Any, words: tuple[str, ...]) -> dict[str, float] | None:
    found = {}
    for word in words:
        name, _, number = word.rpartition("=")
        if not name or name in found:
            raise click.BadParameter(f"{word!r}: give each baseline once, as in counter=40.")
        found[name] = options.Number(0, MAX_POINTS).convert(number, param, ctx)
    return found or None


points = options.option(
    "--points",
    multiple=True,
    callback=_points,
    metavar="BASELINE=N...",
    help="What passing each baseline is worth.  [default: as the assignment was last marked]",
)
late_penalty = options.option(
    "--late-penalty",
    type=options.Number(0, 100),
    metavar="PERCENT",
    help="Take this off work that Canvas calls late.",
)
assignment = options.option(
    "--run", metavar="ID-or-LABEL", help="A run of the assignment.  [default: the latest]"
)


@click.command("marks", cls=ManyValues)
@click.argument("sheet", type=options.PATH)
@options.option(
    "--out", type=options.PATH, required=True, metavar="FILE", help="Write the filled sheet here."
)
@points
@late_penalty
@options.option(
    "--missing",
    type=options.Number(0, MAX_POINTS),
    metavar="N",
    help="Points for handing nothing in.  [default: the cell is left as it is]",
)
@click.option(
    "--count-earlier/--no-count-earlier",
    default=None,
    help="Whether a bot from an earlier download earns points.  [default: no]",
)
@options.option("--column", metavar="NAME", help="The column to fill, where there is a choice.")
@options.option("--encoding", metavar="NAME", help="That of a sheet not in UTF-8, as in cp1251.")
@assignment
@options.output_format
@options.bots
@options.db
def command(
    sheet: Path, out: Path, output_format: str, bots: Path, db: Path, **chosen: Any
) -> None:
    """Fill the points into the course site's own sheet.

    SHEET is Canvas's gradebook, Moodle's grading worksheet or a class list, as CSV. It is never
    overwritten. Whoever cannot be matched beyond doubt is listed, and gets no points.
    """
    done = fill_marks(sheet, out, bots, db, MarksOptions(**chosen))
    rows = [structs.asdict(row) for row in done.rows]
    if output_format == "table":
        rows = [
            row | {"points": None if (n := row["points"]) is None else points_text(n)}
            for row in rows
        ]
    print_rows(output_format, Marked.__struct_fields__, rows)
    left = [row for row in done.rows if row.points is None]
    for row in left:
        say(f"Not filled: {row.student}: {row.note}.")
    for warning in done.warnings:
        say(f"Warning: {warning}")
    say(f"Wrote {out}, with {counted(len(rows) - len(left), 'mark')} under {done.column}.")
