"""`arena grade`."""

from typing import Any

import click

from arena.classroom.grade import GradeOptions, grade
from arena.classroom.gradebook import Grade, Gradebook
from arena.classroom.points import mark_of, rows_with_marks
from arena.classroom.rubric import points_text
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_paragraph, print_rows, print_table
from arena.runs.conditions import Conditions
from arena.runs.interrupt import Interrupted
from arena.text import clipped, counted


class ManyValues(Command):
    """A command that accepts `--baseline a b` for `--baseline a --baseline b`, unlike plain click.

    An option that takes [BASELINE=]VALUE accepts further values only in the form NAME=VALUE, so
    that a bot's name after that option is still read as an argument."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        repeatable = {
            p.opts[0]: p.metavar or ""
            for p in self.params
            if isinstance(p, click.Option) and p.multiple
        }
        spelt_out: list[str] = []
        for index, word in enumerate(args):
            if word == "--":
                spelt_out += args[index:]
                break
            flag = spelt_out[-2] if spelt_out[1:] else ""
            if flag in repeatable and not word.startswith("-"):
                is_pair = "=" in word and ":" not in word
                spelt_out += [flag] * (is_pair or not repeatable[flag].startswith("["))
            spelt_out += word.split("=", 1) if word.partition("=")[0] in repeatable else [word]
        return super().parse_args(ctx, spelt_out)


@click.command("grade", cls=ManyValues)
@click.argument("names", nargs=-1, metavar="[BOT]...")
@options.declared(GradeOptions)
@options.output_format
@options.conditions
def command(
    conditions: Conditions, names: tuple[str, ...], output_format: str, **chosen: Any
) -> None:
    """Play an assignment's bots against fixed baselines, and print the gradebook.

    All bots meet the same deals, so a grade depends on neither classmates nor names. The games are
    stored but not rated. The assignment keeps its settings, so a regrade needs no options, and only
    new and edited bots play. To grade only some bots, name them before --baseline.
    """
    try:
        with Console() as console:
            graded = grade(conditions, GradeOptions(bots=names, **chosen), console)
    except Interrupted as stop:
        name = chosen["assignment"] or chosen["label"]
        again = command_line("grade", *names, *["--assignment", name] * bool(name))
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. To continue, run: {again}")
        raise
    book = graded.book
    say(f"Played {counted(graded.games, 'game')} in {graded.seconds:.1f} s.")
    for change in graded.changes:
        say(f"Changed: {change}")
    again = command_line("grade", "--assignment", book.assignment.name)
    if book.run.finished:
        say(f"For a site of these scores: {command_line('report', '--run', book.run.id)}")
        say(f"To grade late work on the same deals: {again}")
    else:
        say(f"Warning: --max-time left some grades unfinished. To continue, run: {again}")
    if graded.out is not None:
        say(f"Wrote the gradebook to {graded.out}.")
    if output_format == "table":
        _print_book(book)
    else:
        print_rows(output_format, [*book.columns, "mark"], rows_with_marks(book))


def _print_book(book: Gradebook) -> None:
    headings = [f"vs {name}" for name in book.baselines]
    verdict = "mark" if book.rubric.total else "passed"
    print_table(
        ("bot", *headings, verdict, "faults", "status"), (_cells(g, book) for g in book.grades)
    )
    print()
    if not book.rubric.total:
        passed = sum(grade.passed is True for grade in book.grades)
        print_paragraph(f"{passed:,} of {len(book.grades):,} passed against every baseline.")
    for line in book.rubric_lines:
        print_paragraph(line)
    notes = [f"{grade.label}: {grade.cause}" for grade in book.grades if grade.cause]
    code = {tuple(sorted([g.label, *g.same_code])) for g in book.grades if g.same_code}
    choices = {tuple(sorted([g.label, *g.same_choices])) for g in book.grades if g.same_choices}
    notes += (f"Same code: {', '.join(group)}." for group in sorted(code))
    notes += (f"Same choices in every game: {', '.join(g)}." for g in sorted(choices - code))
    if notes:
        print()
    for note in notes:
        print_paragraph(note)


def _cells(grade: Grade, book: Gradebook) -> list[str]:
    scores = (grade.results.get(name) for name in book.baselines)
    verdict = {True: "yes", False: "no", None: ""}[grade.passed]
    if book.rubric.total:
        student = grade.student
        mark = mark_of(book, grade, student.people[0] if student and not student.group else None)
        words = {"held": "held", "excused": "excused"}
        verdict = words.get(mark.basis, "") if mark.points is None else points_text(mark.points)
    return [
        clipped(grade.label, 40),
        *(f"{s.score:.3f} ({s.low:.3f} to {s.high:.3f})" if s else "" for s in scores),
        verdict,
        f"{grade.faults:,}",
        grade.status + " (earlier bot)" * (grade.handed_in == "earlier"),
    ]
