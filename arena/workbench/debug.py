"""Asks a bot for the decisions of a stored game again, with no time limit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct, structs

from arena.errors import ArenaError
from arena.game.cards import DRAW
from arena.game.events import Event, history_of
from arena.game.view import View, view_of
from arena.protocol.messages import Answer
from arena.records.bots import Entrant
from arena.records.games import StoredGame
from arena.referee.pool.pool import Pool
from arena.referee.watched import Turn, WatchedReferee
from arena.results.kinds import FetchedKind
from arena.results.store.database import open_database
from arena.results.store.games import seat_seeds
from arena.results.store.runs import find_run
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup
from arena.runs.listener import Listener
from arena.workbench.lookup import check_seat, stored_game


class StoredChoice(Struct, frozen=True):
    """One turn of a stored game: what the player could see, and the move that it made."""

    view: View
    stored: Event

    def differs(self, turn: Turn) -> bool:
        return turn.choice != self.stored


class Rerun:
    """Replays a stored game, and asks one bot what it would choose in each of its positions.

    The game always continues with the stored move, whatever the bot chooses.
    """

    def __init__(
        self, game: StoredGame, seeds: list[int], seat: int, bot: Entrant, referee: WatchedReferee
    ) -> None:
        self.game = game
        self.seat = seat
        self.bot = bot
        self._referee = referee
        self._instance = referee.seat(bot)
        self._others = referee.games.queue()
        self._seeds = seeds

    def start(self) -> str:
        """Start the bot, and return what it printed while loading."""
        self._referee.turns(self._instance)
        assert self._instance.ready is not None
        return self._instance.ready.output

    @property
    def lost(self) -> bool:
        return self._instance.failure is not None

    def choices(self) -> Iterator[StoredChoice]:
        """Yield each position in which the bot's seat chose a move. Call `ask` after each one."""
        games, own, seats = self._referee.games, self._instance.queue, range(len(self.game.seats))
        queues = [own if seat == self.seat else self._others for seat in seats]
        id = games.begin_recorded(next(self.game.states()), self._seeds, queues)
        while (state := games.position(id)).end is None:
            stored = _action_at(self.game.log, len(state.log))
            if state.turn == self.seat:
                yield StoredChoice(view_of(state, self.seat), stored)
            else:
                self._others.apply([_as_answer(stored)])

    def ask(self, choice: StoredChoice) -> Turn:
        """Return the bot's move now in the stored position `choice`.

        The replay then continues with the move that was stored, whatever the bot chose.
        """
        return self._referee.turns(self._instance, instead=_as_answer(choice.stored))[0]


def _action_at(log: Sequence[int], index: int) -> Event:
    """Return the player's move, such as a card or a draw, that produced the event `log[index]`."""
    event = history_of(log[index : index + 1])[0]
    return Event("draw") if event.type in ("draw", "reshuffle") else event


def _as_answer(action: Event) -> Answer:
    return Answer(action.card or DRAW, bool(action.announce), action.kind)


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
    """Yield a `Rerun` of a stored game for the bot `name`, with that game's rules and memory limit.

    If `run` is given, the game must belong to it. The bot takes `seat`, or by default the seat that
    it had in the game. `terminal` connects the bot to this terminal, so that breakpoint() works.
    """
    with open_database(conditions.db) as db:
        game = stored_game(db, game_id, run)
        seeds, played_in = seat_seeds(db, game), find_run(db, str(game.run))
        if seat is None and isinstance(played_in.kind, FetchedKind):
            seat = [other.name for other in game.seats].index(played_in.kind.entrant)
        field = Field(conditions.bots, db)
        bot = field.add(name)
        seat = _seat_of(game, bot, seat)
        conditions = structs.replace(
            conditions,
            rules=game.rules,
            players=len(game.seats),
            limits=played_in.limits,
            workers=1,
        )
        setup = local_setup(conditions, field, listener)
    with Pool(structs.replace(setup, terminal=terminal, timed=False)) as pool:
        yield Rerun(game, seeds, seat, bot, WatchedReferee(pool))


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
