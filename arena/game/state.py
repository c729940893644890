"""The engine's game in terms of cards, with every move checked."""

from collections.abc import Iterable, Sequence
from typing import Self

from arena.game import events
from arena.game.cards import ORDER, SUIT_OF, Card
from arena.game.cardsets import (
    BIT,
    BY_NUMBER,
    CARD_OF_PLAY,
    cards_in,
    numbers_of,
    set_of,
    size_of,
    trick_of,
)
from arena.game.engine import NO_CARD, Engine, Reshuffle
from arena.game.events import FaultKind
from arena.game.rules import Rules


class IllegalMove(ValueError):
    """The rules do not allow this action now. The state is unchanged."""


class State(Engine):
    """The setters are for building a position; they neither check it nor move it on."""

    __slots__ = ()

    @classmethod
    def of_cards(
        cls,
        rules: Rules,
        hands: Iterable[Iterable[str]],
        stock: Iterable[str],
        upcard: str | None,
        reshuffle: Reshuffle,
    ) -> Self:
        return cls(rules, [*map(set_of, hands)], numbers_of(stock), upcard, reshuffle)

    def copy(self) -> "State":
        twin = State.__new__(State)
        for name in Engine.__slots__:
            value = getattr(self, name)
            setattr(twin, name, value.copy() if type(value) in (list, bytearray) else value)
        return twin

    @property
    def legal(self) -> tuple[Card, ...]:
        return cards_in(self.choices)

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        return tuple(map(cards_in, self.held))

    @hands.setter
    def hands(self, hands: Iterable[Iterable[str]]) -> None:
        self.held = [*map(set_of, hands)]
        self.sizes = [*map(size_of, self.held)]

    @property
    def stock(self) -> tuple[Card, ...]:
        """Its top card is last."""
        return tuple(BY_NUMBER[number] for number in self.undrawn)

    @stock.setter
    def stock(self, cards: Iterable[str]) -> None:
        self.undrawn = bytearray(numbers_of(cards))

    @property
    def discards(self) -> tuple[Card, ...]:
        return tuple([BY_NUMBER[play & CARD_OF_PLAY] for play in self.spent])

    @discards.setter
    def discards(self, cards: Iterable[str]) -> None:
        self.spent = numbers_of(cards)

    @property
    def trick(self) -> tuple[tuple[int, Card], ...]:
        return trick_of(self.laid)

    @trick.setter
    def trick(self, trick: Sequence[tuple[int, str]]) -> None:
        plays = [(ORDER[card], seat) for seat, card in trick]
        self.laid = [events.PLAYED[seat][card] for card, seat in plays]
        self.best, self.leader = max(plays, key=lambda play: play[0], default=(NO_CARD, 0))

    @property
    def points(self) -> list[float]:
        share = 1 / len(self.winners) if self.winners else 0.0
        return [share if seat in self.winners else 0.0 for seat in range(len(self.held))]

    def play(self, card: str, announce: bool = True) -> None:
        number = ORDER.get(card)
        if number is None or not self.choices & BIT[number]:
            raise IllegalMove(self._why_not(card))
        self.advance(number, announce)

    def draw(self) -> None:
        if not self.can_draw:
            raise IllegalMove("drawing is not allowed here (can_draw is false)")
        self.draw_by_choice()

    def fault(self, kind: FaultKind) -> None:
        if self.end is not None:
            raise IllegalMove("the game is over")
        self.leave(kind)

    def _why_not(self, card: str) -> str:
        if self.end is not None:
            return "the game is over"
        if card not in cards_in(self.held[self.turn]):
            return f"{card} is not in the hand"
        if SUIT_OF[card] is None:
            return "the card just drawn must be played"
        return f"{card} does not follow the suit of the trick, {self.suit}"
