"""The `arena replay` command, which shows a stored game."""

from collections import defaultdict
from itertools import chain
from pathlib import Path

import click

from arena.cli import options
from arena.cli.config import Command
from arena.cli.output import print_text
from arena.records.narration import Narrator, seat_names
from arena.results.store.database import open_database
from arena.workbench.lookup import check_seat, stored_game


@click.command("replay", cls=Command)
@click.argument("game_id", type=int, metavar="ID")
@options.option(
    "--seat", type=int, metavar="N", help="Show only what this seat saw. Seats count from 0."
)
@options.run
@options.db
def command(game_id: int, seat: int | None, run: str | None, db: Path) -> None:
    """Show a stored game trick by trick, with what the bots printed."""
    with open_database(db) as results:
        game = stored_game(results, game_id, run)
    if seat is not None:
        check_seat(game, seat)
    hands = {place: hand for place, hand in enumerate(game.hands) if seat in (None, place)}
    narrator = Narrator(seat_names(game.names), hands, game.rules)
    printed: defaultdict[int, str] = defaultdict(str)
    for output in game.output:
        if output.seat in hands:
            printed[output.event] += output.text
    seen = "" if seat is None else f", as seat {seat} saw it"
    print_text(f"Game {game.id} of run {game.run}, {game.rules.name} rules{seen}")
    print_text(", ".join(map(str, game.seats)) + "\n")
    for line in chain(
        narrator.deal(game.upcard),
        narrator.tell(game.events(seat), printed),
        narrator.ending(game.end, game.winners),
    ):
        print_text(line)
