"""`arena play`."""

import sys
from pathlib import Path
from typing import NoReturn

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.console import Console, say
from arena.cli.keyboard import HELP, Keyboard, Left, TerminalPerson
from arena.cli.output import print_text
from arena.game.rules import Rules
from arena.records import seeds
from arena.records.bots import Entrant
from arena.records.limits import Limits
from arena.records.options import check_text
from arena.referee.pool.pool import Pool
from arena.runs.conditions import Conditions
from arena.sandbox.layers import Mode
from arena.text import counted
from arena.workbench.casual import open_table, play_game


@click.command("play", cls=Command)
@click.argument("names", nargs=-1, metavar="[BOT]...")
@options.option(
    "--players",
    type=options.PLAYERS,
    metavar="N",
    help="The number of seats, including yours. Bots are repeated to fill them.  "
    "[default: you and each bot]",
)
@options.rules
@options.option(
    "--games",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Games to play, in a terminal.",
)
@options.option(
    "--call-time",
    type=options.Number(0, 60),
    default=3.0,
    metavar="S",
    help='Seconds that you have to call "Page One" before the next bot plays, in a terminal.',
)
@options.option(
    "--pause",
    type=options.Number(0, 10),
    default=0.4,
    metavar="S",
    help="Seconds between two moves, in a terminal.",
)
@options.option("--web", is_flag=True, help="Play in a browser instead of this terminal.")
@options.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="The port for --web. 0 picks a free port.",
)
@options.seed
@options.limits
@options.sandbox
@options.bots
@options.db
def command(
    names: tuple[str, ...],
    players: int | None,
    rules: Rules,
    games: int,
    call_time: float,
    pause: float,
    web: bool,
    port: int,
    seed: str | None,
    limits: Limits,
    sandbox: Mode,
    bots: Path,
    db: Path,
) -> None:
    """Play a game yourself, against the named bots or the sample `counter`. Nothing is stored."""
    names = names or ("counter",)
    if players is not None and players <= len(names):
        raise click.UsageError(f"You and these bots need --players {len(names) + 1} or more.")
    check_text("--seed", seed)
    seed = seed or seeds.new_seed()
    conditions = Conditions(
        bots=bots,
        db=db,
        rules=rules,
        players=players or len(names) + 1,
        limits=limits,
        sandbox=sandbox,
    )
    points = 0.0
    with Console() as console, open_table(conditions, names, console) as (pool, rivals):
        if web:
            _serve(pool, rivals, seed, port)
        player = TerminalPerson(Keyboard(pool.idle), rules, pause * sys.stdout.isatty(), call_time)
        print(f"Page One, {rules.name} rules.\n{HELP}")
        for number in range(1, games + 1):
            print()
            try:
                state = play_game(pool, rivals, player, f"play {number} {seed}".encode())
            except Left:
                print("You left the table.")
                return
            player.finish(state)
            points += state.points[player.seat]
            if games > 1:
                print(f"Your points: {points:.3g} from {counted(number, 'game')}.")


def _serve(pool: Pool, rivals: list[Entrant], seed: str, port: int) -> NoReturn:
    from arena.web.play import play_app
    from arena.web.server import WebServer

    server = WebServer("127.0.0.1", port)
    say("Open this address in a browser. Ctrl-C ends the game.")
    print_text(server.url)
    sys.stdout.flush()
    server.run(play_app(pool, rivals, seed))
    raise KeyboardInterrupt  # the server has caught it, and the exit status should still say so
