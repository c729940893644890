"""A casual game between a person and bots. It is neither stored nor rated."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from typing import NamedTuple, Protocol

from msgspec import structs

from arena.game.cards import DRAW
from arena.game.cut import Cut, cut_for_deal
from arena.game.deal import Deal, shuffled
from arena.game.events import Event, history_of
from arena.game.state import State
from arena.game.view import View, view_of
from arena.records.bots import Entrant
from arena.referee.live import LiveGame
from arena.referee.pool.pool import Pool
from arena.results.store.database import open_if_any
from arena.runs.conditions import Conditions
from arena.runs.field import Field
from arena.runs.hosts import local_setup
from arena.runs.listener import Listener
from arena.workbench.guest import invite


class Choice(NamedTuple):
    move: str  # a legal card, or DRAW
    called: bool


class Person(Protocol):
    """Is told only what their seat can see."""

    def begin(
        self, cut: Cut, bots: Sequence[Entrant], hand: Sequence[str], upcard: str | None
    ) -> None:
        """In `cut` the person is player 0, and the bots follow."""

    def see(self, events: Sequence[Event]) -> None:
        """The whole history so far."""

    def choose(self, view: View) -> Choice: ...

    def calls_in_time(self, card: str) -> bool:
        """They have laid `card` without the call, and another player's card is about to follow."""

    def calls_before_leading(self, card: str, last: str) -> bool:
        """They have laid `card` without the call, and it takes the trick."""


@contextmanager
def open_table(
    conditions: Conditions, names: Sequence[str], listener: Listener
) -> Iterator[tuple[Pool, list[Entrant]]]:
    """The bots are repeated, in order, until the table is full."""
    conditions.check()
    with open_if_any(conditions.db) as db:
        field = Field(conditions.bots, db)
        bots = [field.add(name) for name in names]
        setup = local_setup(conditions, field, listener)
    with Pool(structs.replace(setup, workers=1)) as pool:
        yield pool, list(islice(cycle(bots), conditions.players - 1))


def play_game(pool: Pool, bots: Sequence[Entrant], person: Person, key: bytes) -> State:
    """Cut, deal and play to the end."""
    players = len(bots) + 1
    cut = cut_for_deal(players, lambda deck, number: shuffled(deck, b"cut %d " % number + key))
    game = LiveGame(Deal(pool.setup.rules, players, key))
    state, own_seat = game.state, cut.seating.index(0)
    with ExitStack() as stack:
        guests = {
            seat: stack.enter_context(invite(pool, bots[player - 1]))
            for seat, player in enumerate(cut.seating)
            if player
        }
        person.begin(cut, bots, game.deal.hands[own_seat], game.deal.upcard)
        while state.end is None:
            if state.turn == own_seat:
                take_turn(state, person)
            else:
                person.see(history_of(state.log, own_seat))
                guests[state.turn].take_turns([game])
        person.see(history_of(state.log, own_seat))
    return state


def take_turn(state: State, person: Person) -> None:
    """The engine takes the call with the play, so the play is held until the time for it is up.

    A person has until the next card is played, their own lead included.
    """
    seat = state.turn
    person.see(history_of(state.log, seat))
    move, called = person.choose(view_of(state, seat))
    if move == DRAW:
        state.draw()
        return
    if state.sizes[seat] != 2 or called:
        state.play(move)
        return
    ahead = state.copy()
    ahead.play(move)
    plays = [event for event in history_of(ahead.log[len(state.log) :]) if event.type == "play"]
    lead = plays[1].card if len(plays) > 1 and plays[1].seat == seat else None
    called = person.calls_before_leading(move, lead) if lead else person.calls_in_time(move)
    state.play(move, announce=called)
    if lead and state.end is None and state.sizes[seat] > 2:
        state.play(lead)  # the card that ended their time stands, after the penalty
