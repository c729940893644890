"""`arena grade`."""

import io
import shlex
from pathlib import Path
from typing import Any

import click

from arena.classroom.grade import DEFAULT_DEALS, Exam, grade
from arena.classroom.gradebook import Grade, Gradebook, Mark, check_mark
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.hints import command_line
from arena.cli.output import print_csv, print_paragraph, print_rows, print_table
from arena.errors import ArenaError
from arena.records.seeds import new_seed
from arena.runs.conditions import MAX_DEALS, Conditions
from arena.runs.interrupt import Interrupted
from arena.text import clipped, counted


class _ManyBaselines(Command):
    """Lets `--baseline a b` stand for `--baseline a --baseline b`, which click does not."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelt_out: list[str] = []
        for index, word in enumerate(args):
            if word == "--":
                spelt_out += args[index:]
                break
            if spelt_out[-2:-1] == ["--baseline"] and not word.startswith("-"):
                spelt_out.append("--baseline")
            spelt_out += word.split("=", 1) if word.startswith("--baseline=") else [word]
        return super().parse_args(ctx, spelt_out)


def _mark(text: str) -> Mark:
    try:
        mark: Any = text.lower() if text.lower() in ("beats", "matches") else float(text)
        check_mark(mark)
    except (ValueError, ArenaError):
        raise ValueError(f"{text!r} is not beats, matches or a score from 0 to 1.") from None
    return mark  # type: ignore[no-any-return]


@click.command("grade", cls=_ManyBaselines)
@click.argument("names", nargs=-1, metavar="[BOT]...")
@options.option(
    "--baseline",
    "baselines",
    multiple=True,
    required=True,
    metavar="BOT...",
    help="The bots to play against. Name the bots to grade before this option.",
)
@options.option(
    "--deals",
    type=click.IntRange(1, MAX_DEALS),
    default=DEFAULT_DEALS,
    metavar="N",
    help="Deals against each baseline. Each is played once for every seat.",
)
@options.option(
    "--pass",
    "mark",
    type=_mark,
    default="beats",
    metavar="beats|matches|SCORE",
    help="To pass: be surely better than the baseline, not surely worse, or score this much.",
)
@options.option("--out", type=options.PATH, metavar="FILE", help="Also write the gradebook as CSV.")
@options.seed
@options.label
@options.output_format
@options.conditions
def command(
    conditions: Conditions,
    names: tuple[str, ...],
    seed: str | None,
    out: Path | None,
    output_format: str,
    **exam: Any,
) -> None:
    """Play every bot against fixed baselines, and print the gradebook.

    All bots meet the same deals, so a grade depends on neither classmates nor names. The games are
    stored but not rated. With the same --seed, only new and edited bots play again.
    """
    if out is not None:
        _check_out(out, conditions)
    seed = new_seed() if seed is None else seed
    again = f"run the command again with --seed {shlex.quote(seed)}"
    try:
        with Console() as console:
            graded = grade(conditions, Exam(bots=names, seed=seed, **exam), console)
    except Interrupted as stop:
        say(f"Interrupted, with {counted(stop.games, 'game')} stored. To go on, {again}")
        raise
    book = graded.book
    say(f"Played {counted(graded.games, 'game')} in {graded.seconds:.1f} s.")
    if book.run.finished:
        say(f"For a site of these scores: {command_line('report', '--run', book.run.id)}")
        say(f"To grade late work on the same deals, {again}")
    else:
        say(f"Warning: --max-time left some grades unfinished. To go on, {again}")
    if out is not None:
        text = io.StringIO()
        print_csv(book.columns, book.rows(), text)
        out.write_text(text.getvalue(), encoding="utf-8")
        say(f"Wrote the gradebook to {out}.")
    if output_format == "table":
        _print_book(book)
    else:
        print_rows(output_format, book.columns, book.rows())


def _check_out(out: Path, conditions: Conditions) -> None:
    if out.is_dir() or not out.parent.is_dir():
        raise ArenaError(f"Cannot write {out}. Give --out a file in a folder that exists.")
    if out.suffix in (".py", ".zip") or out.resolve() == conditions.db.resolve():
        raise ArenaError(f"--out would overwrite {out}. Give a name such as grades.csv.")


def _print_book(book: Gradebook) -> None:
    headings = [f"vs {name}" for name in book.baselines]
    print_table(
        ("bot", *headings, "passed", "faults", "status"), (_cells(g, book) for g in book.grades)
    )
    print()
    passed = sum(grade.passed is True for grade in book.grades)
    fair = f"a fair share of {1 / book.run.players:.3f}"
    rule = {"beats": f"a 95% range above {fair}", "matches": f"a 95% range that reaches {fair}"}
    print_paragraph(
        f"{passed:,} of {len(book.grades):,} passed. That takes "
        f"{rule.get(str(book.mark), f'a score of {book.mark}')}, against every baseline."
    )
    notes = [f"{grade.bot}: {grade.cause}" for grade in book.grades if grade.cause]
    notes += (f"Same code: {', '.join(group)}." for group in book.same_code)
    notes += (
        f"Same choices in every game: {', '.join(group)}."
        for group in book.same_choices
        if group not in book.same_code
    )
    if notes:
        print()
    for note in notes:
        print_paragraph(note)


def _cells(grade: Grade, book: Gradebook) -> list[str]:
    scores = (grade.scores.get(name) for name in book.baselines)
    return [
        clipped(grade.bot, 40),
        *(f"{s.score:.3f} ({s.low:.3f} to {s.high:.3f})" if s else "" for s in scores),
        {True: "yes", False: "no", None: ""}[grade.passed],
        f"{grade.faults:,}",
        grade.status,
    ]
