"""The `arena debug` command, which asks a bot to choose the moves of a stored game again."""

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

_TERMINAL_WARNING: Final = (
    "--interactive gives the bot this terminal: it can read what you type and write anything to "
    "the screen."
)
_STILL_SANDBOXED: Final = (
    "The sandbox still limits its access to files, the network and other processes."
)


@click.command("debug", cls=Command)
@click.argument("game_id", type=int, metavar="ID")
@options.option(
    "--bot", required=True, metavar="BOT", help="The bot to debug. Its current files are used."
)
@options.option(
    "--seat",
    type=int,
    metavar="N",
    help="The seat whose positions the bot is given.  [default: the bot's own seat]",
)
@options.option(
    "--interactive",
    is_flag=True,
    help="Connect the bot to this terminal, so that breakpoint() works.",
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
    """Run a bot on the positions of a stored game, with no time limit.

    For each position, this shows what the bot prints, the move that it chooses now, and whether
    that differs from the move in the game. `arena games` lists the IDs of stored games.
    """
    conditions = Conditions(bots=bots, db=db, sandbox=sandbox)
    with (
        Console() as console,
        open_rerun(
            conditions, game_id, bot, console, run=run, seat=seat, terminal=interactive
        ) as rerun,
    ):
        if interactive:
            say(
                _TERMINAL_WARNING if sandbox == "off" else f"{_TERMINAL_WARNING} {_STILL_SANDBOXED}"
            )
        then = rerun.game.seats[rerun.seat]
        print_text(
            f"Game {game_id}, seat {rerun.seat}: played by {then}, now replayed with {rerun.bot}"
        )
        sys.stdout.flush()
        _show(quoted(rerun.start(), 2))
        _ask_each_decision(rerun, interactive)


def _ask_each_decision(rerun: Rerun, interactive: bool) -> None:
    asked = changed = 0
    for choice in rerun.choices():
        view = choice.view
        print_text(f"\nTrick {trick_number(view)}: {situation(view)}")
        print_text(f"  hand {cards_text(view.hand)}; legal {options_text(view)}")
        sys.stdout.flush()
        turn = rerun.ask(choice)
        if "BdbQuit" in (turn.action.detail or ""):
            say(
                "You left the debugger."
                if interactive
                else "The bot called breakpoint(). To use the debugger, add --interactive."
            )
            return
        asked, changed = asked + 1, changed + choice.differs(turn)
        _show(quoted(turn.output, 2))
        print_text(_verdict(choice, turn))
        _show(quoted(turn.action.detail or "", 2))
        if rerun.lost:
            print_text("The bot's process has ended, so the remaining moves are skipped.")
            break
    print_text(
        f"\nThe bot now chooses a different move in {changed} of {counted(asked, 'decision')}."
        if asked
        else "\nThe bot had no decision to show here, because forced moves are made for it."
    )


def _verdict(choice: StoredChoice, turn: Turn) -> str:
    now, then = (action_text(a, call_due=turn.call_due) for a in (turn.action, choice.stored))
    return f"* CHANGED: now {now}; in the game it {then}" if choice.differs(turn) else f"  {now}"


def _show(lines: list[str]) -> None:
    for line in lines:
        print_text(line)
