"""`arena debug`."""

import sys
from pathlib import Path
from typing import Final

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.output import print_text
from arena.records.narration import (
    action_text,
    cards_text,
    options_text,
    quoted,
    situation,
    trick_number,
)
from arena.referee.watched import Turn
from arena.runs.conditions import Conditions
from arena.sandbox.layers import Mode
from arena.text import counted
from arena.workbench.debug import Rerun, StoredChoice, open_rerun

_LIFTED: Final = (
    "--interactive gives the bot this terminal: it can read what you type and write anything to "
    "the screen."
)
_KEPT: Final = "The sandbox still holds for files, the network and processes."


@click.command("debug", cls=Command)
@click.argument("game_id", type=int, metavar="ID")
@options.option("--bot", required=True, metavar="BOT", help="The bot to ask, as its files are now.")
@options.option(
    "--seat", type=int, metavar="N", help="Whose decisions to put.  [default: the bot's own seat]"
)
@options.option(
    "--interactive", is_flag=True, help="Hand the bot the terminal, so that breakpoint() works."
)
@options.run
@options.sandbox
@options.bots
@options.db
def command(
    game_id: int,
    bot: str,
    seat: int | None,
    interactive: bool,
    run: str | None,
    sandbox: Mode,
    bots: Path,
    db: Path,
) -> None:
    """Put a stored game's decisions to a bot again, with no clock."""
    conditions = Conditions(bots=bots, db=db, sandbox=sandbox)
    with (
        Console() as console,
        open_rerun(
            conditions, game_id, bot, console, run=run, seat=seat, terminal=interactive
        ) as rerun,
    ):
        if interactive:
            say(_LIFTED if sandbox == "off" else f"{_LIFTED} {_KEPT}")
        then = rerun.game.seats[rerun.seat]
        print_text(f"Game {game_id}, seat {rerun.seat}: then {then}, now {rerun.bot}")
        sys.stdout.flush()
        _show(quoted(rerun.start(), 2))
        _go_through(rerun, interactive)


def _go_through(rerun: Rerun, interactive: bool) -> None:
    asked = changed = 0
    for choice in rerun.choices():
        view = choice.view
        print_text(f"\nTrick {trick_number(view)}: {situation(view)}")
        print_text(f"  hand {cards_text(view.hand)}; legal {options_text(view)}")
        sys.stdout.flush()
        turn = rerun.ask(choice)
        if "BdbQuit" in (turn.action.detail or ""):
            say("You left the debugger." if interactive else "breakpoint() needs --interactive.")
            return
        asked, changed = asked + 1, changed + choice.differs(turn)
        _show(quoted(turn.output, 2))
        print_text(_verdict(choice, turn))
        _show(quoted(turn.action.detail or "", 2))
        if rerun.lost:
            print_text("Its process has ended, so no later decision can be put to it.")
            break
    print_text(f"\nIt now chooses otherwise in {changed} of {counted(asked, 'decision')}.")


def _verdict(choice: StoredChoice, turn: Turn) -> str:
    now, then = (action_text(a, call_due=turn.call_due) for a in (turn.action, choice.stored))
    return f"* CHANGED: now {now}; in the game it {then}" if choice.differs(turn) else f"  {now}"


def _show(lines: list[str]) -> None:
    for line in lines:
        print_text(line)
