"""The engine: a whole game, secrets included, which always rests on a choice or on its end."""

from bisect import insort
from collections.abc import Callable, Sequence
from typing import Final, Literal

from arena.game import events
from arena.game.cards import JOKER_TEXT, ORDER, SUIT_OF, SUITS, TEXTS
from arena.game.events import CALLED, DREW, PLAYED, TOOK_TRICK, FaultKind
from arena.game.rules import MAX_PLAYERS, Rules

End = Literal["out", "exhausted", "trick_limit", "forfeit"]

Reshuffle = Callable[[list[str], int], list[str]]
"""Given the discards and how many reshuffles came before, gives the new stock, top card last."""

_order: Final = ORDER.__getitem__
_FOLLOWS: Final = {
    suit: frozenset(card for card in TEXTS if SUIT_OF[card] in (suit, None)).__contains__
    for suit in SUITS
}
_SEATS: Final = [(tuple(range(n)), (*range(1, n), 0)) for n in range(MAX_PLAYERS + 1)]


class IllegalMove(ValueError):
    """The rules do not allow this action now. The state is unchanged."""


class State:
    """It keeps the card objects that it is given: plain text for speed, or `Card`s for search.

    While `end` is None, seat `turn` chooses between the cards of `legal` and, if `can_draw`,
    drawing. Forced draws and forced plays have already been made.
    """

    __slots__ = (
        "can_draw",
        "discards",
        "drawing",
        "end",
        "hands",
        "legal",
        "log",
        "missed_calls",
        "next_seat",
        "reshuffle",
        "reshuffles",
        "rules",
        "seated",
        "stock",
        "suit",
        "trick",
        "tricks",
        "turn",
        "upcard",
        "winners",
    )

    def __init__(
        self,
        rules: Rules,
        hands: Sequence[Sequence[str]],
        stock: Sequence[str],
        upcard: str | None,
        reshuffle: Reshuffle,
    ) -> None:
        """Start a game from sorted hands and a stock whose top card is last."""
        self.rules = rules
        self.hands = [*map(list, hands)]
        self.stock = list(stock)
        self.upcard = upcard
        self.reshuffle = reshuffle
        self.reshuffles = 0
        self.discards: list[str] = []
        self.trick: list[tuple[int, str]] = []
        self.tricks = 0
        self.suit = None if upcard is None else SUIT_OF[upcard]
        self.seated, self.next_seat = _SEATS[len(hands)]
        self.turn = 0
        self.drawing = False  # whether seat `turn` has drawn since its turn began
        self.legal: list[str] = []
        self.can_draw = False
        self.missed_calls: tuple[int, ...] = ()  # a seat for each
        self.log = [] if upcard is None else [events.TURNED_UP[upcard]]
        self.end: End | None = None
        self.winners: tuple[int, ...] = ()  # the seats that share the point
        self.advance()

    def copy(self) -> "State":
        twin = State.__new__(State)
        for name in State.__slots__:
            value = getattr(self, name)
            setattr(twin, name, value.copy() if type(value) is list else value)
        twin.hands = [*map(list, self.hands)]
        return twin

    @property
    def points(self) -> list[float]:
        share = 1 / len(self.winners) if self.winners else 0.0
        return [share if seat in self.winners else 0.0 for seat in range(len(self.hands))]

    def play(self, card: str, announce: bool = True) -> None:
        if card not in self.legal:
            raise IllegalMove(self._why_not(card))
        self.advance(card, announce)

    def draw(self) -> None:
        if not self.can_draw:
            raise IllegalMove("drawing is not allowed here (can_draw is false)")
        self.drawing = True
        self._draw_card(self.turn)
        self.advance()

    def fault(self, kind: FaultKind) -> None:
        """Seat `turn` leaves the table, and its cards go face up onto the discards."""
        if self.end is not None:
            raise IllegalMove("the game is over")
        seat, hand = self.turn, self.hands[self.turn]
        self.log.append(events.FAULTED[seat][kind])
        self.log += [events.LEFT_BEHIND[seat][card] for card in hand]
        self.discards += hand
        hand.clear()
        self.unseat(seat)
        self.turn, self.drawing = self.next_seat[seat], False
        if len(self.seated) == 1:
            self._finish("forfeit", self.seated)
        elif len(self.trick) < len(self.seated) or self._collect_trick():
            self.advance()

    def unseat(self, seat: int) -> None:
        """Take a seat out of the order of play."""
        self.seated = tuple(other for other in self.seated if other != seat)
        after = self.next_seat[seat]
        self.next_seat = tuple(after if other == seat else other for other in self.next_seat)

    def advance(self, card: str | None = None, announce: bool = True) -> None:
        """Lay `card`, unchecked, if given; then make forced moves until a seat has a choice.

        This is the arena's hottest loop, so the common steps are written out in place.
        """
        hands, trick, log, seats = self.hands, self.trick, self.log, len(self.seated)
        seat = self.turn
        hand = hands[seat]
        while True:
            if card is not None:
                hand.remove(card)
                trick.append((seat, card))
                if self.suit is None:
                    self.suit = SUIT_OF[card]
                if len(hand) > 1:
                    log.append(PLAYED[seat][card])
                elif not self._play_last_cards(seat, card, announce):
                    return
                self.drawing = False
                if len(trick) < seats:
                    self.turn = self.next_seat[seat]
                elif not self._collect_trick():
                    return
                seat = self.turn
                hand = hands[seat]

            can_draw = False
            if self.suit is None:
                legal = hand.copy()
            else:
                follows = _FOLLOWS[self.suit]
                legal = [*filter(follows, hand)]
                while not legal:
                    self.drawing = True
                    drawn = self._draw_card(seat)
                    if drawn is None:
                        return
                    if follows(drawn):
                        legal = [drawn]
                if legal[0] == JOKER_TEXT:  # jokers sort last, so it has none of the suit
                    can_draw = bool(self.stock or self.discards)
                elif self.drawing:
                    if not self.rules.keep_drawing:
                        del legal[1:]
                    elif len(legal) == 1 or legal[1] == JOKER_TEXT:
                        can_draw = bool(self.stock or self.discards)
            choices = len(legal)
            if choices > 1 and legal[-2] == JOKER_TEXT:
                legal.pop()  # two jokers are one action
                choices -= 1

            if choices > 1 or can_draw or len(hand) == 2:
                self.legal, self.can_draw = legal, can_draw
                return
            card = legal[0]

    def _play_last_cards(self, seat: int, card: str, announce: bool) -> bool:
        """Settle a play that left one card or none. False if the game is over."""
        if not self.hands[seat]:
            self.log.append(PLAYED[seat][card])
            self._finish("out", (seat,))
            return False
        if announce:
            self.log.append(CALLED[seat][card])
            return True
        self.log.append(PLAYED[seat][card])
        self.missed_calls += (seat,)
        if self.rules.penalty:
            self.log.append(events.PENALISED[seat])
        return all(self._draw_card(seat) for _ in range(self.rules.penalty))

    def _draw_card(self, seat: int) -> str | None:
        """None if there was nothing to draw, which ends the game."""
        if not self.stock:
            if not self.discards:
                self._finish("exhausted", self.seated)
                return None
            self.stock, self.discards = self.reshuffle(self.discards, self.reshuffles), []
            self.reshuffles += 1
            self.log.append(events.RESHUFFLED)
        card = self.stock.pop()
        insort(self.hands[seat], card, key=_order)
        self.log.append(DREW[seat][card])
        return card

    def _collect_trick(self) -> bool:
        """Give the lead to the trick's winner. False if the game is over."""
        discards = self.discards
        if self.upcard is not None:
            discards.append(self.upcard)
            self.upcard = None
        best = -1
        for seat, card in self.trick:
            discards.append(card)
            order = ORDER[card]
            if order > best:  # strictly, so the first of two jokers wins
                best, self.turn = order, seat
        self.trick.clear()
        self.suit = None
        self.log.append(TOOK_TRICK[self.turn])
        self.tricks += 1
        if self.tricks < self.rules.trick_limit:
            return True
        self._finish("trick_limit", self.seated)
        return False

    def _finish(self, end: End, winners: tuple[int, ...]) -> None:
        self.end, self.winners = end, winners
        self.legal, self.can_draw = [], False

    def _why_not(self, card: str) -> str:
        if self.end is not None:
            return "the game is over"
        if card not in self.hands[self.turn]:
            return f"{card} is not in the hand"
        if SUIT_OF[card] is None:
            return "the card just drawn must be played"
        return f"{card} does not follow the suit of the trick, {self.suit}"
