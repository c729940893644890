"""`arena check`."""

import textwrap
from pathlib import Path
from typing import Any

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console
from arena.cli.output import print_rows, print_text
from arena.errors import ArenaError
from arena.records.limits import Limits
from arena.runs.conditions import Conditions
from arena.sandbox.layers import Mode
from arena.workbench.check import GAMES, Step, check_bot
from arena.workbench.narration import position, quoted

_INDENT = 18


@click.command("check", cls=Command)
@click.argument("name", metavar="BOT")
@options.option(
    "--games",
    type=click.IntRange(1, 1000),
    metavar="N",
    help=f"Games at each table size.  [default: {GAMES}, or fewer for a slow bot]",
)
@options.move_time
@options.game_time
@options.start_time
@options.build_time
@options.memory
@options.sandbox
@options.output_format
@options.bots
@options.db
def command(
    name: str,
    games: int | None,
    sandbox: Mode,
    output_format: str,
    bots: Path,
    db: Path,
    **limits: Any,
) -> None:
    """Try a bot step by step, and explain what fails. Nothing is stored."""
    conditions = Conditions(bots=bots, db=db, limits=Limits(**limits), sandbox=sandbox)
    steps = []
    with Console() as console:
        for step in check_bot(conditions, name, console, games):
            steps.append(step)
            if output_format == "table":
                _show(step)
    if output_format != "table":
        rows = [*map(_row, steps)]
        print_rows(output_format, list(rows[0]), rows)
    if failed := [step.name for step in steps if step.status == "failed"]:
        raise ArenaError(f"{name} failed at: {', '.join(failed)}. Mend it, and check it again.")
    if output_format == "table":
        print_text(f"{name} passed every step.")


def _show(step: Step) -> None:
    status = "FAILED" if step.status == "failed" else step.status
    print_text(f"{status:8}{step.name:14}{step.summary}".rstrip())
    if step.turn:
        _part("position", position(step.turn.view))
        _part("printed", quoted(step.turn.output, 0))
    cause, _, more = step.cause.partition("\n")
    _part("cause", [*_wrapped(cause), *quoted(more, 0)])
    _part("fix", _wrapped(step.fix))
    _part("warning", [line for part in step.warning.split("\n") for line in _wrapped(part)])
    print(end="", flush=True)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 100 - _INDENT, break_long_words=False, break_on_hyphens=False)


def _part(heading: str, lines: list[str]) -> None:
    for number, line in enumerate(lines):
        print_text(f"{'' if number else heading:>{_INDENT - 2}}  {line}")


def _row(step: Step) -> dict[str, Any]:
    return {
        "step": step.name,
        "status": step.status,
        "summary": step.summary,
        "position": "\n".join(position(step.turn.view)) if step.turn else "",
        "printed": step.turn.output if step.turn else "",
        "cause": step.cause,
        "fix": step.fix,
        "warning": step.warning,
        "denied": step.denied,
    }
