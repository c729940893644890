"""`arena import`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click
from msgspec import structs

from arena.classroom.submissions.importer import (
    Imported,
    ImportOptions,
    ImportOutcome,
    import_submissions,
)
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.output import print_json, print_rows, print_table
from arena.errors import ArenaError
from arena.text import clipped, counted, printable


@click.command("import", cls=Command)
@click.argument("source", type=options.PATH, metavar="ZIP-or-FOLDER")
@options.option(
    "--roster",
    type=options.PATH,
    metavar="FILE",
    help="The class list: Canvas's gradebook, Moodle's grading worksheet or a CSV of your own.",
)
@options.option(
    "--pattern",
    metavar="REGEX",
    help="For any other site: (?P<student>...) says whose each path is.",
)
@options.option("--groups", is_flag=True, help="Each submission is a group's.")
@options.option(
    "--add", is_flag=True, help="It adds to the last download, so nobody is missing from it."
)
@options.option(
    "--encoding", metavar="NAME", help="The encoding of file names that are not UTF-8, as in cp866."
)
@options.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@options.output_format
@options.bots
@options.db
def command(source: Path, output_format: str, bots: Path, db: Path, **chosen: Any) -> None:
    """Turn a course site's download into one bot for each student.

    It reads Canvas and Moodle downloads of up to 512 MB, and plain ones with a file, zip or folder
    for each student. A bot that it replaces is stored first. What it cannot use, it lists.
    """
    done = import_submissions(source, bots, db, ImportOptions(**chosen))
    if output_format == "json":
        print_json(done)
    elif output_format == "csv":
        print_rows("csv", Imported.__struct_fields__, [*map(structs.asdict, done.students)])
    else:
        print_table(("bot", "student", "late", "status", "version"), map(_cells, done.students))
    _say_the_rest(done)
    counts = Counter(row.status for row in done.students)
    tally = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    ending = " Nothing was changed, as this is a dry run." * chosen["dry_run"]
    say(f"{counted(len(done.students), 'student')} for {bots}: {tally}.{ending}")
    if counts["unusable"] == len(done.students):
        raise ArenaError("No submission could be used. The reasons are above.")


def _cells(row: Imported) -> list[str]:
    return [row.bot, clipped(row.student, 50), "late" * row.late, row.status, row.version or ""]


def _say_the_rest(done: ImportOutcome) -> None:
    for left in done.unused:
        say(f"Not used: {printable(clipped(left.file, 300))}: {left.reason}.")
    for row in done.students:
        if row.note:
            say(f"Warning: {row.bot}: {row.note}")
    if done.absent and not done.added:
        say(
            f"Warning: not in this download: {', '.join(done.absent)}. Their earlier bots stay, "
            "and earn no marks. If this download only adds to the last, import it with --add."
        )
    if done.missing:
        say(f"Warning: on the class list, with no submission: {'; '.join(done.missing)}.")
    if done.unlisted:
        say(f"Warning: matched to nobody on the class list: {', '.join(done.unlisted)}.")
