"""`arena estimate`."""

import click

from arena.classroom import handout
from arena.classroom.points import earned_mark, held_because
from arena.classroom.rubric import points_text
from arena.classroom.settings import AssignmentSettings
from arena.classroom.student_report import score_lines
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.output import print_rows, print_text
from arena.cli.steps import print_step
from arena.errors import ArenaError
from arena.runs.check import check_bot
from arena.runs.conditions import Conditions


@click.command("estimate", cls=Command)
@click.argument("name", metavar="BOT")
@options.declared(AssignmentSettings, "deals")
@options.seed
@options.output_format
@options.some_conditions("workers", "max_time", "sandbox", "bots", "db")
def command(
    conditions: Conditions, name: str, deals: int | None, seed: str | None, output_format: str
) -> None:
    """Check your bot under an assignment's rules, and estimate its mark.

    Run this in the folder of your teacher's handout. Your bot plays the assignment's opponents on
    other deals than your teacher uses, so the real mark can differ a little. Nothing is stored.
    """
    settings = handout.read_settings(handout.SETTINGS_FILE)
    conditions = handout.conditions_for(settings, conditions)
    say(f"Assignment: {settings.name}.")
    with Console() as console:
        failed = []
        for step in check_bot(conditions, name, console):
            failed += [step.name] * (step.status == "failed")
            if output_format == "table":
                print_step(step.row())
        if failed:
            raise ArenaError(f"{name} failed at: {', '.join(failed)}. Fix the bot, and try again.")
        if not settings.setup.baselines:
            say("Your teacher keeps all the opponents private, so the mark cannot be estimated.")
            return
        book = handout.estimate(settings, conditions, name, deals, seed, console)
    (grade,) = book.grades
    held = held_because(book, grade)
    book.assignment.accepted.add(str(grade.entry.entrant))
    mark = earned_mark(book, grade)
    if output_format != "table":
        row = book.rows()[0] | {"mark": mark.points if book.rubric.total else None}
        print_rows(output_format, list(row), [row])
    else:
        for paragraph in score_lines(book, grade, mark, {b: b for b in book.baselines}):
            print()
            for line in paragraph.splitlines():
                print_text(line)
        if book.rubric.total and mark.points is not None:
            print()
            print_text(f"Estimated mark: {mark.points:.0f} of {points_text(book.rubric.total)}")
    if settings.private_points:
        more = points_text(settings.private_points)
        say(f"Another {more} points depend on opponents that your teacher keeps private.")
    if held:
        say(f"Warning: your teacher would have to decide on this bot, because {held}.")
