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
from arena.cli.hints import command_line
from arena.cli.output import print_json, print_rows, print_table
from arena.errors import ArenaError
from arena.text import clipped, counted, printable


@click.command("import", cls=Command)
@click.argument("source", type=options.PATH, metavar="ZIP-or-FOLDER")
@options.declared(ImportOptions)
@options.output_format
@options.bots
@options.db
def command(source: Path, output_format: str, bots: Path, db: Path, **chosen: Any) -> None:
    """Turn a course site's download into one bot for each student.

    It reads Canvas and Moodle downloads of up to 512 MB, and plain ones with a file, zip or folder
    for each student. The bots are stored with their assignment. Files that cannot be used are
    listed. For each new assignment, give --assignment a new name.
    """
    done = import_submissions(source, bots, db, ImportOptions(**chosen))
    say(f"Assignment: {done.assignment}{'' if done.added else ' (first download)'}.")
    if output_format == "json":
        print_json(done)
    elif output_format == "csv":
        print_rows("csv", Imported.__struct_fields__, [*map(structs.asdict, done.students)])
    else:
        print_table(("bot", "student", "late", "status", "version"), map(_cells, done.students))
    _say_the_rest(done)
    counts = Counter(row.status for row in done.students)
    tally = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    ending = " Nothing was changed, because this is a dry run." * chosen["dry_run"]
    say(f"Found {counted(len(done.students), 'submission')}: {tally}.{ending}")
    if counts["unusable"] == len(done.students):
        raise ArenaError("No submission could be used. The reasons are above.")
    if not chosen["dry_run"]:
        say(f"Next: {command_line('grade', '--assignment', done.assignment)}")


def _cells(row: Imported) -> list[str]:
    return [row.bot, clipped(row.student, 50), "late" * row.late, row.status, row.version or ""]


def _say_the_rest(done: ImportOutcome) -> None:
    for left in done.unused:
        say(f"Not used: {printable(clipped(left.file, 300))}: {left.reason}.")
    for row in done.students:
        if row.note:
            say(f"Warning: {row.bot}: {row.note}")
    if done.absent and not done.missing:
        say(f"Warning: nothing was handed in for this assignment by: {', '.join(done.absent)}.")
    if done.missing:
        say(f"Warning: on the class list, with no submission: {'; '.join(done.missing)}.")
    if done.unlisted:
        say(
            f"Warning: these bots match nobody on the class list: {', '.join(done.unlisted)}. To "
            "say who wrote a bot, use `arena adjust BOT --belongs-to PERSON`."
        )
