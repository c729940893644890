"""A whole game, every hand showing, for a bot to think with."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Final, cast

from arena.errors import ArenaError
from arena.game.cards import CARDS, DRAW, Card, Move
from arena.game.cardsets import cards_in
from arena.game.deal import shuffled
from arena.game.engine import End, Reshuffle
from arena.game.events import Event, history_of
from arena.game.rules import Rules
from arena.game.state import IllegalMove, State
from arena.game.view import View, view_of

Policy = Callable[["Game"], str | Move]
"""Chooses for the seat on turn, as a bot's `play` does."""

_EARLY_DISCARDS: Final = "_early_discards"


class PositionError(ArenaError):
    """A position or a move that the rules do not allow."""


class Game:
    """A game that rests on a choice of `seat`, or on its end. Forced moves make themselves.

    It has every attribute of a `View` but `move_time`, so a bot's `play` can serve as a policy.
    Get one from `sample`, `samples` or `new_game`.
    """

    __slots__ = ("_early_discards", "_past", "_state", "rng")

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
        self.rng = rng

    def copy(self) -> "Game":
        """A game that moves on alone, with the same cards to come. It shares only `rng`."""
        return Game(self._state.copy(), self.rng, self._past, self._early_discards)

    def play(self, move: str | Move) -> None:
        """Make the move for `seat`: a card or its text, a `Move`, or `DRAW`."""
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

    def play_out(self, policy: Policy | None = None, *, tricks: int | None = None) -> None:
        """Let `policy` play every seat to the end, or until `tricks` more have been collected.

        Without a policy, each seat plays a random legal card.
        """
        state, choose = self._state, policy or _any_card
        last = state.rules.trick_limit if tricks is None else state.tricks + tricks
        while state.end is None and state.tricks < last:
            self.play(choose(self))

    def view(self, seat: int | None = None) -> View:
        """What the seat on turn sees, or another seat, which has no legal cards."""
        if seat is None:
            seat = self.seat
        elif seat not in range(self.players):
            raise PositionError(f"seat must be from 0 to {self.players - 1}, not {seat!r}.")
        whole = self._state.copy()
        whole.log = self._past() + whole.log
        view = view_of(whole, seat)
        vars(view).update(
            {"rng": self.rng, "discards": self.discards, _EARLY_DISCARDS: self._early_discards}
        )
        return view

    @property
    def seat(self) -> int:
        """The seat on turn."""
        return self._state.turn

    @property
    def players(self) -> int:
        return len(self._state.held)

    @property
    def rules(self) -> Rules:
        return self._state.rules

    @property
    def hand(self) -> tuple[Card, ...]:
        state = self._state
        return cards_in(state.held[state.turn])

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        return self._state.hands

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return tuple(self._state.sizes)

    @property
    def legal(self) -> tuple[Card, ...]:
        return cards_in(self._state.choices)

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
        return CARDS.get(self._state.upcard or "")

    @property
    def stock(self) -> tuple[Card, ...]:
        """The next card to be drawn comes first."""
        return self._state.stock[::-1]

    @property
    def stock_size(self) -> int:
        return len(self._state.undrawn)

    @property
    def discards(self) -> tuple[Card, ...]:
        return self._state.discards

    @property
    def history(self) -> tuple[Event, ...]:
        """The events as the seat on turn saw them. Rebuilt on every read, so slow in a policy."""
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
        """Each seat's share of the game's one point; all 0 while it goes on."""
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


def early_discards(view: View) -> tuple[Card, ...]:
    """Cards that were discarded before the history begins. Only a hand-made view has any."""
    return cast(tuple[Card, ...], vars(view).get(_EARLY_DISCARDS, ()))


def cards_besides(rules: Rules, placed: Iterable[Card]) -> list[Card]:
    """The rest of the deck, lowest first."""
    rest = [*CARDS.values()][:52] + [CARDS["JK"]] * rules.jokers
    for card in placed:
        if card not in rest:
            held = rules.jokers if card.is_joker else 1
            raise PositionError(
                f"{card} is in too many places: the deck holds {held}. Use another card."
            )
        rest.remove(card)
    return rest


def reshuffle_by(key: bytes) -> Reshuffle:
    """Reshuffles that depend on `key` alone, so that copies of a game have the same luck."""
    return lambda discards, earlier: shuffled(discards, b"%d " % earlier + key)


def blank_state(rules: Rules, hand_sizes: Sequence[int]) -> State:
    """A state to fill in. Seats without cards have left the table."""
    state = State.of_cards(rules, [["2C", "3C"]] * len(hand_sizes), [], None, reshuffle_by(b""))
    for seat, size in enumerate(hand_sizes):
        if not size:
            state.unseat(seat)
    return state
