"""The rules of play, on the numbers and sets of `arena.game.cardsets`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Final, Literal

from arena.game import events
from arena.game.cards import ORDER, SUIT_OF
from arena.game.cardsets import (
    BIT,
    BY_NUMBER,
    CARD_OF_PLAY,
    FOLLOWING,
    ONE_JOKER,
    PLAIN,
    TWO_JOKERS,
    cards_in,
    numbers_of,
    size_of,
)
from arena.game.events import CALLED, DREW, PLAYED, TOOK_TRICK, FaultKind
from arena.game.rules import MAX_PLAYERS, Rules

End = Literal["out", "exhausted", "trick_limit", "forfeit"]

Reshuffle = Callable[[list[int], int], Iterable[int]]
"""Given the discards and how many reshuffles came before, gives the new stock, top card last."""

NO_CARD: Final = -1

_SUITS: Final = tuple(card.suit for card in BY_NUMBER)
_SEATS: Final = [(tuple(range(n)), (*range(1, n), 0)) for n in range(MAX_PLAYERS + 1)]


class Engine:
    """A whole game, secrets included, which always rests on a choice or on its end.

    While `end` is None, seat `turn` chooses between the set `choices` and, if `can_draw`,
    drawing. Forced draws and forced plays have already been made. No move is checked here.
    """

    __slots__ = (
        "best",
        "can_draw",
        "choices",
        "drawing",
        "end",
        "held",
        "laid",
        "leader",
        "log",
        "missed_calls",
        "next_seat",
        "reshuffle",
        "reshuffles",
        "rules",
        "seated",
        "sizes",
        "spent",
        "suit",
        "tricks",
        "turn",
        "undrawn",
        "upcard",
        "winners",
    )

    def __init__(
        self,
        rules: Rules,
        held: Sequence[int],
        undrawn: Iterable[int],
        upcard: str | None,
        reshuffle: Reshuffle,
    ) -> None:
        """Start a game from a set for each seat, and a stock whose top card is last."""
        self.rules = rules
        self.held = list(held)
        self.sizes = [*map(size_of, held)]
        self.undrawn = bytearray(undrawn)
        self.upcard = upcard
        self.reshuffle = reshuffle
        self.reshuffles = 0
        self.spent: list[int] = []  # the discards, as plays
        self.laid: list[int] = []  # the plays of this trick
        self.best, self.leader = NO_CARD, 0  # its highest card, and the seat that laid it
        self.tricks = 0
        self.suit = None if upcard is None else SUIT_OF[upcard]
        self.seated, self.next_seat = _SEATS[len(held)]
        self.turn = 0
        self.drawing = False  # whether seat `turn` has drawn since its turn began
        self.choices, self.can_draw = 0, False
        self.missed_calls: tuple[int, ...] = ()  # a seat for each
        self.log = [] if upcard is None else [events.TURNED_UP[ORDER[upcard]]]
        self.end: End | None = None
        self.winners: tuple[int, ...] = ()  # the seats that share the point
        self.advance()

    def advance(self, card: int = NO_CARD, announce: bool = True) -> None:
        """Lay `card`, if given; then make forced moves until a seat has a choice.

        This is the arena's hottest loop, so the common steps are written out in place.
        """
        held, sizes, laid, seat = self.held, self.sizes, self.laid, self.turn
        while True:
            if card != NO_CARD:
                held[seat] -= BIT[card]
                sizes[seat] = left = sizes[seat] - 1
                play = PLAYED[seat][card]
                laid.append(play)
                if card > self.best:  # strictly, so the first of two jokers wins
                    self.best, self.leader = card, seat
                if self.suit is None:
                    self.suit = _SUITS[card]
                if left > 1:
                    self.log.append(play)
                elif not self._play_last_cards(seat, card, announce):
                    return
                self.drawing = False
                if len(laid) < len(self.seated):
                    self.turn = self.next_seat[seat]
                elif not self._collect_trick():
                    return
                seat = self.turn

            choices, can_draw = held[seat], False
            if self.suit is not None:
                following = FOLLOWING[self.suit]
                choices &= following
                if not choices:
                    self.drawing = True
                    choices = self._draw_until(following)
                    if not choices:
                        return
                plain = choices & PLAIN
                if not plain:
                    can_draw = bool(self.undrawn or self.spent)
                elif self.drawing:
                    if not self.rules.keep_drawing:
                        choices = plain
                    elif plain.bit_count() == 1:
                        can_draw = bool(self.undrawn or self.spent)
            if choices >= TWO_JOKERS:
                choices -= ONE_JOKER  # two jokers are one action

            several = choices & (choices - 1)
            if several or can_draw or sizes[seat] == 2:
                self.choices, self.can_draw = choices, can_draw
                return
            if not choices:
                raise ValueError("the seat on turn holds no cards")
            card = choices.bit_length() - 1

    def draw_by_choice(self) -> None:
        self.drawing = True
        self._draw_one()
        self.advance()

    def leave(self, kind: FaultKind) -> None:
        """Seat `turn` leaves the table, and its cards go face up onto the discards."""
        seat = self.turn
        hand = numbers_of(cards_in(self.held[seat]))
        self.log.append(events.FAULTED[seat][events.FAULT_KINDS.index(kind)])
        self.log += [events.LEFT_BEHIND[seat][card] for card in hand]
        self.spent += hand
        self.held[seat] = self.sizes[seat] = 0
        self.unseat(seat)
        self.turn, self.drawing = self.next_seat[seat], False
        if len(self.seated) == 1:
            self._finish("forfeit", self.seated)
        elif len(self.laid) < len(self.seated) or self._collect_trick():
            self.advance()

    def unseat(self, seat: int) -> None:
        """Take a seat out of the order of play."""
        self.seated = tuple(other for other in self.seated if other != seat)
        after = self.next_seat[seat]
        self.next_seat = tuple(after if other == seat else other for other in self.next_seat)

    def _play_last_cards(self, seat: int, card: int, announce: bool) -> bool:
        """Settle a play that left one card or none. False if the game is over."""
        if not self.sizes[seat]:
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
        return all(self._draw_one() for _ in range(self.rules.penalty))

    def _draw_one(self) -> int:
        return self._draw_until(PLAIN | ONE_JOKER)

    def _draw_until(self, wanted: int) -> int:
        """Seat `turn` draws until a card of that set comes, which is given as a set.

        It is empty if there was nothing left to draw, which ends the game.
        """
        seat, undrawn, log = self.turn, self.undrawn, self.log
        hand, size, drew = self.held[seat], self.sizes[seat], DREW[seat]
        found = 0
        while not found and (undrawn or self._restock()):
            card = undrawn.pop()
            log.append(drew[card])
            hand += BIT[card]
            size += 1
            found = BIT[card] & wanted
        self.held[seat], self.sizes[seat] = hand, size
        return found

    def _restock(self) -> bool:
        """Shuffle the discards into a new stock. False if there are none, which ends the game."""
        if not self.spent:
            self._finish("exhausted", self.seated)
            return False
        discards = [play & CARD_OF_PLAY for play in self.spent]
        self.spent.clear()
        self.undrawn.extend(self.reshuffle(discards, self.reshuffles))
        self.reshuffles += 1
        self.log.append(events.RESHUFFLED)
        return True

    def _collect_trick(self) -> bool:
        """Give the lead to the trick's winner. False if the game is over."""
        if self.upcard is not None:
            self.spent.append(ORDER[self.upcard])
            self.upcard = None
        self.spent += self.laid
        self.laid.clear()
        self.turn, self.suit, self.best = self.leader, None, NO_CARD
        self.log.append(TOOK_TRICK[self.turn])
        self.tricks += 1
        if self.tricks < self.rules.trick_limit:
            return True
        self._finish("trick_limit", self.seated)
        return False

    def _finish(self, end: End, winners: tuple[int, ...]) -> None:
        self.end, self.winners = end, winners
        self.choices, self.can_draw = 0, False
