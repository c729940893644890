"""A casual game between a person and bots. It is neither stored nor rated."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from typing import NamedTuple, Protocol

from msgspec import structs

from arena.game.cards import DRAW
from arena.game.cut import Cut, cut_for_deal
from arena.game.deal import Deal, shuffled
from arena.game.events import Event, history_of
from arena.game.state import State
from arena.game.view import View, view_of
from arena.protocol.messages import Answer
from arena.records.bots import Entrant
from arena.referee.pool.pool import Pool
from arena.referee.watched import WatchedReferee
from arena.results.store.database import open_if_any
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup
from arena.runs.listener import Listener


class Choice(NamedTuple):
    move: str  # a legal card, or DRAW
    called: bool


class Person(Protocol):
    """The interface through which a human plays bots. It gets only what that player can see."""

    def begin(
        self, cut: Cut, bots: Sequence[Entrant], hand: Sequence[str], upcard: str | None
    ) -> None:
        """Show the start of the game: the seating, the person's `hand` and the `upcard`, if any.

        `cut` is the draw of cards that decided the seats. In it, the person is player 0, and `bots`
        are players 1, 2 and so on.
        """

    def see(self, events: Sequence[Event]) -> None:
        """Show the human player the game's latest moves. `events` is the whole game so far."""

    def choose(self, view: View) -> Choice: ...

    def calls_in_time(self, card: str) -> bool:
        """Return whether the person calls "Page One" before the next card is played.

        They have just played `card`, which leaves them one card, and have not called yet.
        """

    def calls_before_leading(self, card: str, last: str) -> bool:
        """Return whether the person calls "Page One" before leading `last`, their last card.

        They have just won the trick with `card`, so the next card to be played is their own.
        """


@contextmanager
def open_table(
    conditions: Conditions, names: Sequence[str], listener: Listener
) -> Iterator[tuple[Pool, list[Entrant]]]:
    """Start processes for the named bots, to play against a person.

    Yield the pool of processes, and one bot for each seat except the person's. The bots are
    repeated, in order, until the table is full.
    """
    conditions.check()
    with open_if_any(conditions.db) as db:
        field = Field(conditions.bots, db)
        bots = [field.add(name) for name in names]
        setup = local_setup(conditions, field, listener)
    with Pool(structs.replace(setup, workers=1)) as pool:
        yield pool, list(islice(cycle(bots), conditions.players - 1))


def play_game(pool: Pool, bots: Sequence[Entrant], person: Person, key: bytes) -> State:
    """Play one game between `person` and `bots`, which run in `pool`, and return its final state.

    `key` is the random seed that decides the seats and the cards.
    """
    players = len(bots) + 1
    cut = cut_for_deal(players, lambda deck, number: shuffled(deck, b"cut %d " % number + key))
    deal, own_seat = Deal(pool.setup.rules, players, key), cut.seating.index(0)
    with WatchedReferee(pool) as referee:
        rivals = {seat: referee.seat(bots[n - 1]) for seat, n in enumerate(cut.seating) if n}
        for rival in rivals.values():
            referee.turns(rival)
        own = referee.games.queue()
        queues = [rivals[seat].queue if seat in rivals else own for seat in range(players)]
        game = referee.games.begin_game(key, queues)
        person.begin(cut, bots, deal.hands[own_seat], deal.upcard)
        while (state := referee.games.position(game)).end is None:
            person.see(history_of(state.log, own_seat))
            if state.turn == own_seat:
                for answer in take_turn(state, person):
                    own.apply([answer])
            else:
                referee.turns(rivals[state.turn])
        person.see(history_of(state.log, own_seat))
    return state


def take_turn(state: State, person: Person) -> list[Answer]:
    """Ask the person for a move, and return the answers to give the game engine.

    A person may call "Page One" until the next card is played, even if they lead that card
    themselves. The engine needs the call together with the move, so the move is returned only after
    the person has called or the time to call has passed.
    """
    seat = state.turn
    move, called = person.choose(view_of(state, seat))
    if move == DRAW or state.sizes[seat] != 2 or called:
        return [Answer(move)]
    ahead = state.copy()
    ahead.play(move)
    plays = [event for event in history_of(ahead.log[len(state.log) :]) if event.type == "play"]
    lead = plays[1].card if len(plays) > 1 and plays[1].seat == seat else None
    called = person.calls_before_leading(move, lead) if lead else person.calls_in_time(move)
    after = state.copy()
    after.play(move, announce=called)
    if lead and after.end is None and after.sizes[seat] > 2:
        return [Answer(move, called), Answer(lead)]  # the card that ended their time stands
    return [Answer(move, called)]
