"""Puts a stored game's decisions to a bot again, with no clock."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.game.deal import Deal
from arena.game.events import Event
from arena.game.view import View, view_of
from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.referee.live import LiveGame
from arena.referee.pool.pool import Pool
from arena.results.store.database import open_database
from arena.results.store.games import deal_of
from arena.results.store.runs import find_run
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup
from arena.runs.listener import Listener
from arena.workbench.guest import Turn, action_at, invite
from arena.workbench.lookup import check_seat, stored_game


class Question(Struct, frozen=True):
    """A decision of the stored game, and what was chosen then."""

    view: View
    stored: Event

    def differs(self, turn: Turn) -> bool:
        return structs.replace(turn.action, detail=None) != self.stored


class Rerun:
    """The game always goes on as it is stored, whatever the bot answers now."""

    def __init__(self, game: StoredGame, deal: Deal, seat: int, bot: Entrant, pool: Pool) -> None:
        self.game = game
        self.seat = seat
        self.bot = bot
        self._pool = pool
        self._deal = deal

    def start(self) -> str:
        """Gives what the bot printed as it loaded."""
        self._guest = invite(self._pool, self.bot)
        self._live = LiveGame(self._deal)
        return self._guest.greeting

    @property
    def lost(self) -> bool:
        return self._guest.lost

    def questions(self) -> Iterator[Question]:
        """Call `ask` after each."""
        for state in self.game.states():
            if state.end is None and state.turn == self.seat:
                self._live.state = state.copy()
                stored = action_at(self.game.log, len(state.log))
                yield Question(view_of(state, self.seat), stored)

    def ask(self) -> Turn:
        return self._guest.take_turns([self._live])[0]


@contextmanager
def open_rerun(
    conditions: Conditions,
    game_id: int,
    name: str,
    listener: Listener,
    *,
    run: str | None = None,
    seat: int | None = None,
    terminal: bool = False,
) -> Iterator[Rerun]:
    """The bot is told the rules and given the memory of the game's own run."""
    with open_database(conditions.db) as db:
        game = stored_game(db, game_id, run)
        deal, limits = deal_of(db, game), find_run(db, str(game.run)).limits
        field = Field(conditions.bots, db)
        bot = field.add(name)
        seat = _seat_of(game, bot, seat)
        conditions = structs.replace(
            conditions, rules=game.rules, players=len(game.seats), limits=limits, workers=1
        )
        setup = local_setup(conditions, field, listener)
    with Pool(structs.replace(setup, terminal=terminal, timed=False)) as pool:
        yield Rerun(game, deal, seat, bot, pool)


def _seat_of(game: StoredGame, bot: Entrant, wanted: int | None) -> int:
    if wanted is not None:
        check_seat(game, wanted)
        return wanted
    namesakes = [seat for seat, other in enumerate(game.seats) if other.name == bot.name]
    seats = [seat for seat in namesakes if game.seats[seat] == bot] or namesakes
    if len(seats) == 1:
        return seats[0]
    table = ", ".join(f"{seat} is {other}" for seat, other in enumerate(game.seats))
    problem = "has several seats in" if seats else "did not play in"
    raise ArenaError(f"{bot.name} {problem} game {game.id}. Choose a --seat: {table}.")
