"""Prints the results of bots against each other in the terminal."""

import shutil
from typing import Final

from arena.cli.hints import command_line
from arena.cli.output import print_paragraph, print_table, print_text
from arena.results.leaderboard import Board
from arena.results.ratings import Matchup, SeatScore
from arena.results.versus import BotRecord, Matrix
from arena.text import clipped, counted, gist

_CELL: Final = len("0.500 ±0.020 +  ")
_LONGEST_NAME: Final = 24
_BLOCK: Final = 10  # columns of the map between gaps
_CYCLES_SHOWN: Final = 10
_SIGNS: Final = {"ahead": "+", "behind": "-", "open": "."}
_WORDS: Final = {"ahead": "wins", "behind": "loses", "open": "too close to call"}


def print_matrix(found: Matrix) -> None:
    _print_heading(f"{_setting(found.board)}, {counted(found.board.games, 'game')}", found.board)
    if not found.labels:
        return
    names = [clipped(label, _LONGEST_NAME) for label in found.labels.values()]
    grid = [[found.results.matchups.get((a, b)) for b in found.labels] for a in found.labels]
    room = max(shutil.get_terminal_size((100, 0)).columns, 100) - max(map(len, names)) - 4
    if len(names) * _CELL <= room:
        _print_figures(names, grid)
    else:
        _print_map(names, grid, columns=room // (_BLOCK + 2) * _BLOCK)
    cycles = found.results.cycles
    print()
    if not cycles:
        print_text("No cycle was found (a cycle is when A beats B, B beats C and C beats A).")
    for cycle in cycles[:_CYCLES_SHOWN]:
        print_paragraph("Cycle: " + " beats ".join(found.labels[b] for b in (*cycle, cycle[0])))
    if len(cycles) > _CYCLES_SHOWN:
        print_text(f"To see all {len(cycles):,} cycles, add --format json.")


def _print_figures(names: list[str], grid: list[list[Matchup | None]]) -> None:
    def cell(matchup: Matchup | None) -> str:
        if matchup is None:
            return ""
        reach = max(matchup.score - matchup.low, matchup.high - matchup.score)
        return f"{matchup.score:.3f} ±{reach:.3f} {_SIGNS[matchup.verdict].strip('.')}".rstrip()

    headings = [clipped(f"{n} {name}", _CELL - 1) for n, name in enumerate(names, 1)]
    rows = ([str(i + 1), names[i], *map(cell, row)] for i, row in enumerate(grid))
    print_table(("", "", *headings), rows)
    print()
    print_paragraph(
        "Each cell shows the row bot's share of the points against the column bot, so 0.5 is "
        "even. The number after ± is the margin of error (95% confidence). + means that the row "
        "bot is clearly ahead, and - that it is clearly behind."
    )


def _print_map(names: list[str], grid: list[list[Matchup | None]], columns: int) -> None:
    """Print `grid`, the results of the bots in `names` against each other, a character per pair.

    The grid is split into several tables if there are more than `columns` bots.
    """
    signs = [
        "".join("\\" if i == j else _SIGNS[m.verdict] if m else "?" for j, m in enumerate(row))
        for i, row in enumerate(grid)
    ]
    for first in range(0, len(names), columns):
        starts = range(first, min(first + columns, len(names)), _BLOCK)
        headings = [f"{start + 1}-{min(start + _BLOCK, len(names))}" for start in starts]
        rows = (
            # The space keeps a block of dots and dashes from being aligned as a number.
            [str(i + 1), names[i], *(f"{row[start : start + _BLOCK]} " for start in starts)]
            for i, row in enumerate(signs)
        )
        print_table(("", "", *headings), rows, gap=1)
        print()
    print_paragraph(
        "The columns are the same bots as the rows, by number. + means that the row bot wins, - "
        "that it loses, . that it is too close to call, and ? that they never met. About one in "
        "twenty equal pairs gets a + or - by luck. To see the scores, run `arena versus BOT` or "
        "add --format csv."
    )


def print_record(found: BotRecord) -> None:
    results = found.results
    print_text(f"{results.bot}: {_setting(found.board)}")
    _print_heading(
        f"{counted(results.games, 'game')}: {results.wins:,} won, {results.ties:,} shared, "
        f"{results.games - results.wins - results.ties:,} lost",
        found.board,
    )
    print_table(
        ("opponent", "share", "95% range", "games", ""),
        ([found.labels[m.opponent], *_figures(m), _WORDS[m.verdict]] for m in results.opponents),
    )
    print()
    print_table(
        ("seat", "score", "95% range", "games"),
        ([str(s.seat), *_figures(s)] for s in results.seats),
    )
    print_text(
        f"\n{_time(found)}\n"
        f"Missed calls of Page One: {results.missed_calls:,}\n"
        f"Faults: {results.faults:,}"
    )
    for fault in found.faults:
        print_text(f"  {fault.count:,} {fault.kind}, as in game {fault.game}: {gist(fault.detail)}")
    if found.faults:
        print_text(f"To see them: {command_line('games', '--faults', '--bot', results.bot)}")


def _time(found: BotRecord) -> str:
    """Return a text about how long a bot took to choose its moves, from its results `found`.

    If the bot ever timed out, the slowest move is not shown, because its real length is unknown.
    """
    time, limits = found.time, found.board.run.limits
    allowed = f"{limits.move_time * 1000:,.0f} ms allowed"
    if limits.game_time is not None:
        allowed += f" and {limits.game_time:g} s per game"
    timeouts = sum(fault.count for fault in found.faults if fault.kind == "timeout")
    mean = f"Time per move: {time.mean * 1000:.3f} ms on average"
    if timeouts:
        return f"{mean} ({allowed}), but the bot ran out of time in {counted(timeouts, 'game')}"
    return f"{mean}, {time.slowest * 1000:,.1f} ms at most ({allowed})"


def _setting(board: Board) -> str:
    run = board.run
    which = "" if run.kind.is_rated else f"{run.kind.title.lower()} of run {run.id}, "
    return f"{which}{run.rules.name} rules, {run.players} seats"


def _print_heading(heading: str, board: Board) -> None:
    print_text(heading)
    for note in board.basis.notes:
        print_paragraph(note)
    print()


def _figures(result: Matchup | SeatScore) -> list[str]:
    return [f"{result.score:.3f}", f"{result.low:.3f} to {result.high:.3f}", f"{result.games:,}"]
