"""A whole game with every hand visible, which a bot can play forward."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from random import Random
from typing import Final, cast

from arena.errors import ArenaError
from arena.game import native
from arena.game.cards import DRAW, JOKER, ORDER, Card, Move
from arena.game.cardsets import JOKER_NUMBER, ONE, PLAIN
from arena.game.engine import End
from arena.game.events import Event, history_of
from arena.game.native import Dice
from arena.game.rules import Rules
from arena.game.state import IllegalMove, State
from arena.game.view import Memory, View, view_with
from arena.search import policies

Policy = Callable[["Game"], str | Move]
"""A function that returns a move for the seat on turn, as a bot's `play` does."""

game_ids: Final = count(-1, -1)
"""Numbers for `view.game`. They are negative, so they never clash with the referee's."""


class PositionError(ArenaError):
    """A simulated card game was given a position or a move that the game's rules do not allow."""


class Game:
    """A simulated card game with all cards known, for a bot to try moves in.

    It waits for a choice by the player in `seat`, or has ended. Forced moves are made for you. It
    has every attribute of a `View` but `move_time`, so you can pass it to a bot's `play`. Get one
    from `sample`, `samples` or `new_game`.
    """

    __slots__ = ("_early_discards", "_id", "_past", "_state", "rng")

    def __init__(
        self,
        state: State,
        rng: Random,
        past: Callable[[], list[int]] = list,
        early_discards: tuple[Card, ...] = (),
    ) -> None:
        self._state = state
        self._past = past  # the log before `state` was made; few searches ever need it
        self._early_discards = early_discards
        self._id = 0  # given when it is first read
        self.rng = rng

    def copy(self) -> "Game":
        """Return an independent game with the same cards to come. Only `rng` is shared."""
        return Game(self._state.copy(), self.rng, self._past, self._early_discards)

    def play(self, move: str | Move) -> None:
        """Make the current player's move: a card or its text, a `Move`, or `DRAW`."""
        state = self._state
        try:
            if type(move) is Card:
                state.play(move)
            elif isinstance(move, Move):
                state.play(card_from(move.card), move.announce)
            elif move == DRAW:
                state.draw()
            else:
                state.play(card_from(move))
        except IllegalMove as error:
            choice = f" Choose from {' '.join(self.moves)}." if self.moves else ""
            raise PositionError(f"Cannot play {move!r}: {error}.{choice}") from None

    def play_out(self, policy: Policy | str | None = None, *, tricks: int | None = None) -> None:
        """Let `policy` play every seat to the end, or until `tricks` more have been collected.

        Without a policy, each seat plays a random legal card. A policy that is given by name, such
        as "counter", is much faster than a function.
        """
        state, choose = self._state, policy or _any_card
        last = state.trick_limit if tricks is None else state.tricks + tricks
        if isinstance(choose, str):
            number = policies.policy_named(choose)
            dice = Dice(self.rng.getrandbits(64))
            policies.play_out(state, number, dice, max(0, min(last, state.trick_limit)))
            return
        while state.end is None and state.tricks < last:
            self.play(choose(self))

    def view(self, seat: int | None = None) -> View:
        """Return the `View` that `seat` has of this game. The default is the current player.

        The view of any other seat has no legal cards.
        """
        if seat is None:
            seat = self.seat
        elif seat not in range(self.players):
            raise PositionError(f"seat must be from 0 to {self.players - 1}, not {seat!r}.")
        whole = self._state
        if past := self._past():
            whole = whole.copy()
            whole.log = past + whole.log
        memory = Memory(0, self.rng)
        memory.early_discards = self._early_discards
        return view_with(memory, whole, seat, 1.0, self.game)

    def __reduce__(self) -> tuple[object, ...]:
        return Game, (self._state, self.rng, partial(list, self._past()), self._early_discards)

    @property
    def game(self) -> int:
        """A number that identifies this game in this process. A copy has a different number."""
        self._id = self._id or next(game_ids)
        return self._id

    @property
    def time_left(self) -> None:
        """Always None, because a simulated game has no clock."""

    @property
    def increment(self) -> float:
        """The seconds added to a player's clock per move: always 0 in a simulated game."""
        return 0.0

    @property
    def seat(self) -> int:
        """The number of the seat whose turn it is."""
        return self._state.turn

    @property
    def players(self) -> int:
        return self._state.players

    @property
    def rules(self) -> Rules:
        return self._state.rules

    @property
    def hand(self) -> tuple[Card, ...]:
        return self._state.hand_of(self._state.turn)

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        return self._state.hands

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return tuple(self._state.sizes)

    @property
    def legal(self) -> tuple[Card, ...]:
        return native.cards_in(self._state.choices)

    @property
    def can_draw(self) -> bool:
        return self._state.can_draw

    @property
    def moves(self) -> tuple[str, ...]:
        """The legal cards, and then `DRAW` if it is allowed."""
        return (*self.legal, DRAW) if self.can_draw else self.legal

    @property
    def suit(self) -> str | None:
        return self._state.suit

    @property
    def trick(self) -> tuple[tuple[int, Card], ...]:
        return self._state.trick

    @property
    def upcard(self) -> Card | None:
        return self._state.upcard

    @property
    def stock(self) -> tuple[Card, ...]:
        """The cards of the stock, with the next card to be drawn first."""
        return self._state.stock[::-1]

    @property
    def stock_size(self) -> int:
        return self._state.stock_size

    @property
    def discards(self) -> tuple[Card, ...]:
        return self._state.discards

    @property
    def history(self) -> tuple[Event, ...]:
        """The events as the seat on turn saw them. Each read rebuilds them, which is slow."""
        return tuple(history_of(self._past() + self._state.log, self.seat))

    @property
    def tricks(self) -> int:
        """How many tricks have been collected since the deal."""
        return self._state.tricks

    @property
    def end(self) -> End | None:
        """How the game ended, or None while it goes on."""
        return self._state.end

    @property
    def points(self) -> tuple[float, ...]:
        """Each seat's share of the game's one point. All are 0 until the game ends."""
        return tuple(self._state.points)

    def __repr__(self) -> str:
        hands = [" ".join(hand) for hand in self.hands]
        moment = f"end={self.end!r}" if self.end else f"seat={self.seat}"
        return f"Game({moment}, hands={hands}, trick={self.trick}, stock_size={self.stock_size})"


def _any_card(game: Game) -> Card:
    return game.rng.choice(game.legal)


def card_from(text: object) -> Card:
    try:
        return Card(cast(str, text))
    except ValueError as error:
        raise PositionError(f"{error}.") from None


def cards_besides(rules: Rules, placed: Iterable[Card]) -> list[Card]:
    """Return the cards of the deck that are not in `placed`, lowest first."""
    rest, jokers = PLAIN, rules.jokers
    for card in placed:
        number: int = ORDER[card]
        if number == JOKER_NUMBER and jokers:
            jokers -= 1
        elif rest & ONE << number:
            rest -= ONE << number
        else:
            held = rules.jokers if number == JOKER_NUMBER else 1
            raise PositionError(
                f"{card} is in too many places: the deck holds {held}. Use another card."
            )
    return [*native.cards_in(rest), *[JOKER] * jokers]
