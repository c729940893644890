"""Prints the rating table in the terminal."""

from msgspec import structs

from arena.cli.console import say
from arena.cli.output import print_paragraph, print_rows, print_table, print_text
from arena.results.leaderboard import Board
from arena.results.ratings import Row, Standings
from arena.text import counted

_HEADINGS = (
    "rank",
    "possible ranks",
    "bot",
    "version",
    "rating",
    "score",
    "95% range",
    "games",
    "faults",
)


def print_standings(board: Board, table: Standings, output_format: str) -> None:
    if output_format != "table":
        print_rows(output_format, Row.__struct_fields__, [*map(structs.asdict, table.rows)])
        say_basis(board)
        return
    run = board.run
    title = f"{run.kind.title}: " * run.kind.is_contest
    print_text(
        f"{title}{run.rules.name} rules, {run.players} seats, {counted(board.games, 'game')}"
    )
    for group in sorted({row.group for row in table.rows}):
        print()
        print_table(_HEADINGS, (_cells(row) for row in table.rows if row.group == group))
    named = (row.entrant for row in table.rows if row.entrant in board.named)
    notes = [
        *(
            f"{bot} has the parameter values {board.named[bot].rpartition(':')[2]}."
            for bot in named
        ),
        *table.notes,
    ]
    print()
    print_paragraph(
        "Score is the share of games won, with a tie as part of a win. Equally strong bots would "
        f"each score {1 / run.players:.3g}. The true score is very likely inside the 95% range, "
        "and the true "
        "rank among the possible ranks. Rating is a TrueSkill estimate of strength: higher is "
        "better. Faults are games lost through an error, such as a crash or a timeout."
    )
    for note in notes:
        print_paragraph(note)


def say_basis(board: Board) -> None:
    """Print notes on where the games in `board`, which a rating table is based on, come from.

    They go to standard error, so that they do not mix with JSON or CSV output.
    """
    for note in board.basis.notes:
        say(note)


def _cells(row: Row) -> list[str]:
    settled = row.rank_best == row.rank_worst
    possible = f"{row.rank} only" if settled else f"{row.rank_best} to {row.rank_worst}"
    return [
        "-" if row.provisional else str(row.rank),
        "provisional" if row.provisional else possible,
        row.bot + " (house)" * row.house,
        row.version,
        f"{row.rating:.2f}",
        f"{row.score:.3f}",
        f"{row.score_low:.3f} to {row.score_high:.3f}",
        f"{row.games:,}",
        f"{row.faults:,}",
    ]
