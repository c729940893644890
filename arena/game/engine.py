# cython: infer_types=True
"""The rules of play, on the numbers and sets of `arena.game.cardsets`."""

from collections.abc import Callable, Iterable
from typing import Literal

from arena.game import native
from arena.game.cardsets import CLUBS, JOKER_NUMBER, JOKERS, NONE, ONE, ONE_JOKER, PILE, PLAIN
from arena.game.events import (
    CALLED,
    DREW,
    FAULTED,
    LEFT_BEHIND,
    PENALISED,
    PLAYED,
    RESHUFFLED,
    TOOK_TRICK,
    TURNED_UP,
)
from arena.game.native import Dice, Numbers
from arena.game.position import Position
from arena.game.rules import MAX_PLAYERS, Rules

End = Literal["out", "exhausted", "trick_limit", "forfeit"]

Reshuffle = Callable[[list[int], int], Iterable[int]]
"""Given the discards and how many reshuffles came before, gives the new stock, top card last."""


class Engine(Position):
    """A whole game, including hidden cards. It is always waiting for a choice, or over.

    While `end` is None, seat `turn` chooses a card from the set `choices`, or draws if `can_draw`.
    Forced draws and forced plays have already been made. No move is checked here, so in a compiled
    build only compiled modules can call these methods. All other code uses `State`.
    """

    __slots__ = (
        "after",
        "can_draw",
        "cards",
        "choices",
        "dice",
        "end",
        "events",
        "keep_drawing",
        "missed_calls",
        "pile",
        "players",
        "reshuffle",
        "reshuffles",
        "rules",
        "seats",
        "seats_taken",
        "stock_size",
        "trick_limit",
        "turn",
    )

    def prepare(self, rules: Rules, players: int, reshuffle: Reshuffle | None) -> None:
        """Set up a game for `players` seats, with no cards dealt yet.

        `reshuffle` turns the discards into a new stock. If it is None, set the random generator
        `self.dice` before the stock runs out.
        """
        if not native.COMPILED:
            self.cards = native.row(MAX_PLAYERS, 0)  # each hand, as a set
            self.after = native.row(MAX_PLAYERS, 0)  # the next seat in the order of play
            self.pile = native.row(PILE, 0)  # the stock, top card last
        self.rules = rules
        self.keep_drawing, self.trick_limit = rules.keep_drawing, rules.trick_limit
        self.players = native.below(MAX_PLAYERS, players - 1) + 1
        self.reshuffle = reshuffle
        self.dice: Dice | None = None
        self.events = Numbers()  # the log
        self.empty()

    def empty(self) -> None:
        self.clear()
        self.events.clear()
        for seat in range(self.players):
            self.cards[seat], self.after[seat] = 0, seat + 1
        self.after[self.players - 1] = 0
        self.seats, self.seats_taken = (1 << self.players) - 1, self.players  # a bit for each
        self.turn = self.stock_size = self.reshuffles = 0
        self.choices, self.can_draw = 0, False
        self.missed_calls: tuple[int, ...] = ()  # a seat for each
        self.end: End | None = None

    def match(self, other: "Engine") -> None:
        """Make this game a copy of `other`, except for the event log and the random generator."""
        if not native.COMPILED:
            self.cards, self.after, self.pile = [], [], []
        self.match_position(other)
        self.cards[:] = other.cards
        self.after[:] = other.after
        self.pile[:] = other.pile
        self.rules, self.reshuffle, self.reshuffles = other.rules, other.reshuffle, other.reshuffles
        self.keep_drawing, self.trick_limit = other.keep_drawing, other.trick_limit
        self.players, self.seats, self.seats_taken = other.players, other.seats, other.seats_taken
        self.turn, self.choices, self.can_draw = other.turn, other.choices, other.can_draw
        self.stock_size, self.missed_calls = other.stock_size, other.missed_calls
        self.end = other.end

    def deal(self) -> int:
        """Deal the hands from the stock, which must hold the whole deck.

        Return the number of the card that is turned face up, or `NONE` if the rules have no upcard.
        """
        hand_size: int = self.rules.hand_size
        for _ in range(hand_size):
            for seat in range(self.players):
                self.cards[seat] += ONE << self._top_card()
                self.counts[seat] += 1
        return self._top_card() if self.rules.upcard else NONE

    def start(self, upcard: int) -> None:
        if upcard != NONE:
            self.turn_up(upcard)
            self.events.append(TURNED_UP | upcard)
        self.advance(NONE, True)

    def shuffle(self, dice: Dice) -> None:
        """Shuffle the stock (the pile to draw from) with the random generator `dice`."""
        for at in range(1, self.stock_size):
            other = dice.below(at + 1)
            self.pile[at], self.pile[other] = self.pile[other], self.pile[at]

    def advance(self, card: int, announce: bool) -> None:
        """Play card number `card`, unless it is `NONE`; then make forced moves up to a choice.

        `announce` says whether the player calls "Page One" with `card`.
        """
        seat = self.turn
        while True:
            if card != NONE:
                self.cards[seat] -= ONE << card
                self.lay(seat, card)
                if self.counts[seat] > 1:
                    self.events.append(PLAYED | seat << 6 | card)
                elif not self._play_last_cards(seat, card, announce):
                    return
                if self.played < self.seats_taken:
                    self.turn = self.after[seat]
                elif not self._collect_trick():
                    return
                seat = self.turn

            choices, can_draw = self.cards[seat], False
            if self.led != NONE:
                following = CLUBS << self.led | JOKERS
                choices &= following
                if not choices:
                    choices = self._draw_until(following)
                    if not choices:
                        return
                plain = choices & PLAIN
                if not plain:
                    can_draw = self.stock_size + self.spent_size > 0
                elif self.drawing:
                    if not self.keep_drawing:
                        choices = plain
                    elif not plain & (plain - 1):
                        can_draw = self.stock_size + self.spent_size > 0
            if choices >> JOKER_NUMBER == 2:
                choices -= ONE_JOKER  # two jokers are one action

            if not choices:
                raise ValueError("the seat on turn holds no cards")
            if choices & (choices - 1) or can_draw or self.counts[seat] == 2:
                self.choices, self.can_draw = choices, can_draw
                return
            card = native.highest(choices)

    def draw_by_choice(self) -> None:
        if self._draw_until(PLAIN | JOKERS):
            self.advance(NONE, True)

    def leave(self, kind: int) -> None:
        """Remove the current player after a fault, and put its cards face up on the discards.

        `kind` is the fault's index in `FAULT_KINDS`.
        """
        seat = self.turn
        self._record(FAULTED | seat << 6 | kind)
        while self.cards[seat]:
            card = min(native.lowest(self.cards[seat]), JOKER_NUMBER)
            self.cards[seat] -= ONE << card
            self._record(LEFT_BEHIND | seat << 6 | card)
        self.unseat(seat)
        self.turn = self.after[seat]
        if self.seats_taken == 1:
            self._finish("forfeit")
        elif self.played < self.seats_taken or self._collect_trick():
            self.advance(NONE, True)

    def unseat(self, seat: int) -> None:
        """Take a seat out of the order of play."""
        self.seats &= ~(1 << seat)
        self.seats_taken -= 1
        following = self.after[seat]
        for other in range(self.players):
            if self.after[other] == seat:
                self.after[other] = following

    def sharers(self) -> int:
        """Return a bit set of the seats that share the game's point.

        They are the seats that won or tied, or that would tie if the game ended now.
        """
        return 1 << self.turn if self.end == "out" else self.seats

    def share(self, seat: int) -> float:
        sharers = self.sharers()
        return 1.0 / native.count(sharers) if sharers >> seat & 1 else 0.0

    def _record(self, code: int) -> None:
        self.events.append(code)
        self.follow(code)

    def _play_last_cards(self, seat: int, card: int, announce: bool) -> bool:
        """Record that `seat` played `card` and now holds one card or none.

        `announce` says whether the seat called "Page One". Return False if the game is over.
        """
        if not self.counts[seat]:
            self.events.append(PLAYED | seat << 6 | card)
            self._finish("out")
            return False
        self.events.append((CALLED if announce else PLAYED) | seat << 6 | card)
        if not announce:
            self.missed_calls += (seat,)
            if self.rules.penalty:
                self._record(PENALISED | seat << 6)
            for _ in range(self.rules.penalty):
                self._draw_until(PLAIN | JOKERS)
        return self.end is None

    def _draw_until(self, wanted: int) -> int:
        """Draw cards for the current player until a card in the bit set `wanted` comes.

        Return that card as a bit set, or 0 if there was nothing left to draw, which ends the game.
        """
        seat = self.turn
        while self.stock_size or self._restock():
            self.stock_size -= 1
            card = self.pile[self.stock_size]
            self.events.append(DREW | seat << 6 | card)
            self.cards[seat] += ONE << card
            self.take(seat)
            if wanted >> card & 1:
                return ONE << card
        return 0

    def _top_card(self) -> int:
        self.stock_size = native.below(PILE, self.stock_size - 1)
        return self.pile[self.stock_size]

    def _restock(self) -> bool:
        """Shuffle the discards into a new stock.

        If there are none, end the game and return False.
        """
        if not self.spent_size:
            self._finish("exhausted")
            return False
        if self.dice is not None:
            self.pile[:] = self.spent
            self.stock_size = self.spent_size
            self.shuffle(self.dice)
        else:
            assert self.reshuffle is not None
            self.stack(self.reshuffle(self.discard_numbers(), self.reshuffles))
            native.below(PILE, self.stock_size - 1)
        self.reshuffles += 1
        self._record(RESHUFFLED)
        return True

    def stack(self, stock: Iterable[int]) -> None:
        """Replace the pile to draw from with the card numbers in `stock`, top card last."""
        self.stock_size = 0
        for card in stock:
            self.put_on_stock(card)

    def put_on_stock(self, card: int) -> None:
        if self.stock_size >= PILE or not 0 <= card <= JOKER_NUMBER:
            raise IndexError("the stock holds more than a deck, or something that is not a card")
        self.pile[self.stock_size] = card
        self.stock_size += 1

    def _collect_trick(self) -> bool:
        """Give the lead to the trick's winner. Return False if the game is over."""
        self.collect()
        self.turn = self.leader
        self.events.append(TOOK_TRICK | self.turn << 6)
        if self.tricks < self.trick_limit:
            return True
        self._finish("trick_limit")
        return False

    def _finish(self, end: End) -> None:
        self.end = end
        self.choices, self.can_draw = 0, False
