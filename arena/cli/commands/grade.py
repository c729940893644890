"""`arena grade`."""

from typing import Any

import click

from arena.classroom.assignment import PassMark, check_pass_mark
from arena.classroom.grade import DEFAULT_DEALS, GradeOptions, grade
from arena.classroom.gradebook import Grade, Gradebook
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_paragraph, print_rows, print_table
from arena.errors import ArenaError
from arena.runs.conditions import MAX_DEALS, Conditions
from arena.runs.interrupt import Interrupted
from arena.text import clipped, counted


class ManyValues(Command):
    """Lets `--baseline a b` stand for `--baseline a --baseline b`, which click does not."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = [p.opts[0] for p in self.params if isinstance(p, click.Option) and p.multiple]
        spelt_out: list[str] = []
        for index, word in enumerate(args):
            if word == "--":
                spelt_out += args[index:]
                break
            if spelt_out[1:] and spelt_out[-2] in flags and not word.startswith("-"):
                spelt_out.append(spelt_out[-2])
            spelt_out += word.split("=", 1) if word.partition("=")[0] in flags else [word]
        return super().parse_args(ctx, spelt_out)


def _mark(text: str) -> PassMark:
    try:
        mark: Any = text.lower() if text.lower() in ("beats", "matches") else float(text)
        check_pass_mark(mark)
    except (ValueError, ArenaError):
        raise ValueError(f"{text!r} is not beats, matches or a score from 0 to 1.") from None
    return mark  # type: ignore[no-any-return]


@click.command("grade", cls=ManyValues)
@click.argument("names", nargs=-1, metavar="[BOT]...")
@options.option(
    "--baseline",
    "baselines",
    multiple=True,
    metavar="BOT...",
    help="The bots to play against; `starter` is the one that `arena new` writes. Name the bots "
    "to grade before this option.",
)
@options.option(
    "--deals",
    type=click.IntRange(1, MAX_DEALS),
    metavar="N",
    help=f"Deals against each baseline, each played in every seat.  [default: {DEFAULT_DEALS}]",
)
@options.option(
    "--pass",
    "pass_mark",
    type=_mark,
    metavar="beats|matches|SCORE",
    help="To pass: be surely better than the baseline, not surely worse, or score this much."
    "  [default: beats]",
)
@options.option("--out", type=options.PATH, metavar="FILE", help="Also write the gradebook as CSV.")
@options.seed
@options.label
@options.output_format
@options.conditions
def command(
    conditions: Conditions, names: tuple[str, ...], output_format: str, **chosen: Any
) -> None:
    """Play every bot against fixed baselines, and print the gradebook.

    All bots meet the same deals, so a grade depends on neither classmates nor names. The games are
    stored but not rated. Without --baseline it updates the last gradebook, with the settings that
    it had: only new and edited bots play.
    """
    try:
        with Console() as console:
            asked = GradeOptions(bots=names, **chosen)
            graded = grade(conditions, asked, console)
    except Interrupted as stop:
        stored = counted(stop.games, "game")
        say(f"Interrupted, with {stored} stored. To go on: {command_line('grade', *names)}")
        raise
    book = graded.book
    say(f"Played {counted(graded.games, 'game')} in {graded.seconds:.1f} s.")
    for change in graded.changes:
        say(f"Changed: {change}")
    again = command_line("grade", "--seed", book.run.seed)
    if book.run.finished:
        say(f"For a site of these scores: {command_line('report', '--run', book.run.id)}")
        say(f"To grade late work on the same deals: {again}")
    else:
        say(f"Warning: --max-time left some grades unfinished. To go on: {again}")
    if graded.out is not None:
        say(f"Wrote the gradebook to {graded.out}.")
    if output_format == "table":
        _print_book(book)
    else:
        print_rows(output_format, book.columns, book.rows())


def _print_book(book: Gradebook) -> None:
    headings = [f"vs {name}" for name in book.baselines]
    print_table(
        ("bot", *headings, "passed", "faults", "status"), (_cells(g, book) for g in book.grades)
    )
    print()
    passed = sum(grade.passed is True for grade in book.grades)
    print_paragraph(f"{passed:,} of {len(book.grades):,} passed. {book.pass_rule}")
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
    return [
        clipped(grade.label, 40),
        *(f"{s.score:.3f} ({s.low:.3f} to {s.high:.3f})" if s else "" for s in scores),
        {True: "yes", False: "no", None: ""}[grade.passed],
        f"{grade.faults:,}",
        grade.status + " (earlier bot)" * (grade.handed_in == "earlier"),
    ]
