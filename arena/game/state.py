# cython: infer_types=True
"""Presents the engine's game in terms of cards, and checks every move and every index."""

from collections.abc import Iterable, Sequence
from typing import Any

from arena.game import native
from arena.game.cards import ORDER, SUIT_OF, SUITS, Card
from arena.game.cardsets import (
    BY_NUMBER,
    JOKER_NUMBER,
    NONE,
    ONE,
    numbers_of,
    set_of,
    size_of,
    trick_of,
)
from arena.game.engine import Engine, Reshuffle
from arena.game.events import FAULT_KINDS, FaultKind
from arena.game.native import Numbers
from arena.game.position import Position
from arena.game.rules import Rules


class IllegalMove(ValueError):
    """A player tried a move that the card game's rules forbid now. The game is unchanged."""


class State(Engine):
    """A whole game, including hidden cards, in which every move is checked.

    The setters and `resume` are for building a position. They do not check that it could arise in
    play.
    """

    __slots__ = ()

    def __init__(self, rules: Rules, players: int, reshuffle: Reshuffle | None = None) -> None:
        """Set up a game for `players` seats, with no cards dealt yet.

        `reshuffle` turns the discards into a new stock when the stock runs out.
        """
        self.prepare(rules, players, reshuffle)

    @staticmethod
    def of_cards(
        rules: Rules,
        hands: Iterable[Iterable[str]],
        stock: Iterable[str],
        upcard: str | None,
        reshuffle: Reshuffle,
    ) -> "State":
        """Return a game with these cards, advanced until a player first has a choice.

        The top card of `stock` is last. `upcard` is the card turned up at the deal, if any, and
        `reshuffle` turns the discards into a new stock.
        """
        hands = list(hands)
        state = State(rules, len(hands), reshuffle)
        state.hold(hands)
        state.stack(numbers_of(stock))
        state.start(NONE if upcard is None else ORDER[upcard])
        return state

    def resume(self, position: Position, hands: Sequence[Iterable[str]], turn: int) -> None:
        """Set up a game in the middle of play, with seat `turn` to move. Call `settle` afterwards.

        `position` is the public part of the game. A seat whose hand is empty has left the game.
        """
        self.match_position(position)
        self.hold(hands)
        self.turn = native.below(self.players, turn)
        self.unseat_the_empty()

    def settle(self) -> None:
        """Make forced moves until a seat has a choice."""
        self.advance(NONE, True)

    def offer(self, legal: Iterable[str], can_draw: bool) -> None:
        """Let the current player choose among the cards `legal`, whatever the rules would allow.

        `can_draw` says whether the player may draw instead.
        """
        self.choices, self.can_draw = set_of(legal), can_draw

    def hold(self, hands: Sequence[Iterable[str]]) -> None:
        for seat in range(self.players):
            cards = set_of(hands[seat])
            self.cards[seat], self.counts[seat] = cards, size_of(cards)

    def unseat_the_empty(self) -> None:
        for seat in range(self.players):
            if not self.counts[seat]:
                self.unseat(seat)

    def copy(self) -> "State":
        twin: State = State.__new__(State)
        twin.match(self)
        twin.dice = self.dice
        twin.events = Numbers.__new__(Numbers) if native.COMPILED else Numbers()
        twin.events.assign(self.events)
        return twin

    def play(self, card: str, announce: bool = True) -> None:
        number: int = ORDER.get(card, NONE)
        if not self.allows(number):
            raise IllegalMove(self._why_not(card))
        self.advance(number, announce)

    def allows(self, number: int) -> bool:
        """Return whether the current player may play the card whose index is `number`."""
        return 0 <= number <= JOKER_NUMBER and self.choices & ONE << number != 0

    def draw(self) -> None:
        if not self.can_draw:
            raise IllegalMove("drawing is not allowed here (can_draw is false)")
        self.draw_by_choice()

    def fault(self, kind: FaultKind) -> None:
        if self.end is not None:
            raise IllegalMove("the game is over")
        self.leave(FAULT_KINDS.index(kind))

    def hand_of(self, seat: int) -> tuple[Card, ...]:
        return native.cards_in(self.cards[native.below(self.players, seat)])

    def tokens_for(self, seat: int, start: int = 0) -> str:
        """Return the game's events from index `start` on, as space-separated text.

        For example, "p0QS" means that seat 0 played the queen of spades. Cards that `seat` may not
        see are hidden.
        """
        return native.tokens_for(self.events, start, native.below(self.players, seat))

    @property
    def legal(self) -> tuple[Card, ...]:
        return native.cards_in(self.choices)

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        return tuple([native.cards_in(self.cards[seat]) for seat in range(self.players)])

    @hands.setter
    def hands(self, hands: Sequence[Iterable[str]]) -> None:
        self.hold(hands)

    @property
    def held(self) -> list[int]:
        """Each seat's hand, as a bit set of cards."""
        return [self.cards[seat] for seat in range(self.players)]

    @property
    def sizes(self) -> list[int]:
        return [self.counts[seat] for seat in range(self.players)]

    @property
    def stock(self) -> tuple[Card, ...]:
        """The cards in the stock, with the top card last."""
        return tuple([BY_NUMBER[self.pile[at]] for at in range(self.stock_size)])

    @stock.setter
    def stock(self, cards: Iterable[str]) -> None:
        self.stack(numbers_of(cards))

    @property
    def undrawn(self) -> list[int]:
        return [self.pile[at] for at in range(self.stock_size)]

    @property
    def discards(self) -> tuple[Card, ...]:
        return tuple([BY_NUMBER[self.spent[at]] for at in range(self.spent_size)])

    @property
    def laid(self) -> list[int]:
        """The plays of the current trick, each as the card's number plus 64 times the seat."""
        return [self.plays[at] for at in range(self.played)]

    @property
    def trick(self) -> tuple[tuple[int, Card], ...]:
        return trick_of(self.laid)

    @property
    def suit(self) -> str | None:
        return None if self.led == NONE else SUITS[self.led]

    @property
    def upcard(self) -> Card | None:
        return None if self.turned == NONE else BY_NUMBER[self.turned]

    @property
    def log(self) -> list[int]:
        """A new list of all the game's events so far, each encoded as an int."""
        return self.events.tolist()

    @log.setter
    def log(self, codes: Iterable[int]) -> None:
        self.events = Numbers(codes)

    @property
    def log_size(self) -> int:
        return self.events.size

    @property
    def seated(self) -> tuple[int, ...]:
        return self._seats_in(self.seats)

    @property
    def winners(self) -> tuple[int, ...]:
        """The seat that won the game, or the seats that tied."""
        return () if self.end is None else self._seats_in(self.sharers())

    @property
    def points(self) -> list[float]:
        return [0.0 if self.end is None else self.share(seat) for seat in range(self.players)]

    def _seats_in(self, seats: int) -> tuple[int, ...]:
        return tuple([seat for seat in range(self.players) if seats >> seat & 1])

    def _why_not(self, card: str) -> str:
        if self.end is not None:
            return "the game is over"
        if card not in self.hand_of(self.turn):
            return f"{card} is not in the hand"
        if SUIT_OF[card] is None:
            return "the card just drawn must be played"
        return f"{card} does not follow the suit of the trick, {self.suit}"

    def __reduce__(self) -> tuple[object, ...]:
        cards = self.hands, self.stock, self.legal
        course = self.turn, self.can_draw, self.end, self.reshuffles, self.missed_calls
        values = self.position_values(), cards, course, self.seats, self.events, self.dice
        return State, (self.rules, self.players, self.reshuffle), values

    def __setstate__(self, values: tuple[Any, ...]) -> None:
        position, (hands, stock, legal), course, seats, self.events, self.dice = values
        turn, can_draw, self.end, self.reshuffles, self.missed_calls = course
        self.restore_position(position)
        self.hold(hands)
        self.stack(numbers_of(stock))
        self.offer(legal, can_draw)
        self.turn = native.below(self.players, turn)
        for seat in range(self.players):
            if not seats >> seat & 1:
                self.unseat(seat)
