"""`arena similar`."""

import shutil
from itertools import zip_longest
from pathlib import Path

import click
from msgspec import structs

from arena.classroom.assignment import AssignmentOption
from arena.classroom.code_reading import CodeLine
from arena.classroom.similar import AlikePair, side_by_side, similar_pairs
from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import say
from arena.cli.hints import command_line
from arena.cli.output import print_rows, print_table

_TABLE_ROWS = 20


@click.command("similar", cls=Command)
@click.argument("names", nargs=-1, metavar="[BOT [OTHER]]")
@options.option(
    "--starter",
    multiple=True,
    metavar="BOT",
    help="When ranking pairs, also leave out this code, which you handed out. Repeatable.",
)
@options.option(
    "--top",
    type=click.IntRange(1),
    metavar="N",
    help=f"Show only this many pairs.  [default: {_TABLE_ROWS} in a table, else all]",
)
@options.declared(AssignmentOption)
@options.output_format
@options.bots
@options.db
def command(
    names: tuple[str, ...],
    starter: tuple[str, ...],
    top: int | None,
    assignment: str | None,
    output_format: str,
    bots: Path,
    db: Path,
) -> None:
    """Rank pairs of bots by the likeness of their code.

    Names of variables, comments and layout make no difference, and the starter is left out. Name
    one bot for its pairs, or two to see them side by side. Likeness is a reason to look, not proof.
    """
    if len(names) > 2:
        raise click.UsageError("Name at most two bots.")
    if len(names) == 2:
        name, lines = side_by_side(bots, db, assignment, *names)
        _say_assignment(name)
        _print_lines(names, lines, output_format)
        return
    found = similar_pairs(bots, db, assignment, starter, *names)
    _say_assignment(found.assignment)
    unread = found.unread
    pairs = found.pairs[: top or (_TABLE_ROWS if output_format == "table" else None)]
    if output_format == "table":
        print_table(
            AlikePair.__struct_fields__, ([p.bot, p.other, f"{p.likeness:.2f}"] for p in pairs)
        )
    else:
        print_rows(output_format, AlikePair.__struct_fields__, [*map(structs.asdict, pairs)])
    if unread:
        say(f"Warning: these could not be read, and are not compared: {', '.join(unread)}.")
    if pairs:
        look = command_line(
            "similar",
            pairs[0].bot,
            pairs[0].other,
            *["--assignment", assignment] * bool(assignment),
        )
        say(f"Likeness is a reason to look, not proof of copying. To see a pair: {look}")
    else:
        say("No two bots share any code of their own.")


def _say_assignment(name: str | None) -> None:
    if name is not None:
        say(f"Assignment: {name}.")


def _print_lines(
    names: tuple[str, ...], lines: list[tuple[CodeLine | None, CodeLine | None]], output_format: str
) -> None:
    columns = ("line", "code", "same", "other_line", "other_code")
    nothing = CodeLine("", "", ())
    rows = [
        (a.place, a.text, bool(a.shape) and a.shape == b.shape, b.place, b.text)
        for a, b in ((a or nothing, b or nothing) for a, b in lines)
    ]
    if output_format != "table":
        print_rows(output_format, columns, [dict(zip(columns, row, strict=True)) for row in rows])
        return
    width = max(shutil.get_terminal_size((160, 0)).columns // 2 - 10, 30)

    def pieces(text: str) -> list[str]:
        return [text[start : start + width] for start in range(0, len(text), width)]

    print_table(
        ("", names[0], "", "", names[1]),
        (
            cells
            for place, code, same, other_place, other_code in rows
            for cells in zip_longest(
                [place], pieces(code), ["=" * same], [other_place], pieces(other_code), fillvalue=""
            )
        ),
    )
    say("= marks lines that differ only in names, numbers, strings and comments.")
