# cython: infer_types=True
"""Tracks what is visible on the table, and how each event changes it.

The engine calls these steps as it plays, and code that has only the events calls the same steps
through `follow`. Cards are the numbers of `cardsets`, and a suit is its index in `SUITS`.
"""

from typing import Any

from arena.game import native
from arena.game.cards import SUITS
from arena.game.cardsets import JOKER_NUMBER, NONE, ONE, PILE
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
from arena.game.rules import MAX_PLAYERS


class Position:
    """The public part of a game: the trick, the discards, and each seat's card count.

    When compiled, it is one block of C memory, so each list has a fixed size and a separate count.
    """

    __slots__ = (
        "best",
        "counts",
        "discarded",
        "drawing",
        "leader",
        "led",
        "penalised",
        "played",
        "plays",
        "spent",
        "spent_size",
        "tricks",
        "turned",
        "voids",
    )

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        if not native.COMPILED:
            # Each hand's size. If only events are known, it leaves out the cards dealt.
            self.counts = native.row(MAX_PLAYERS, 0)
            self.voids = native.row(MAX_PLAYERS, NONE)  # the suit that each seat last drew for
            self.plays = native.row(MAX_PLAYERS, 0)  # this trick's
            self.spent = native.row(PILE, 0)  # the discards, oldest first
        else:
            for seat in range(MAX_PLAYERS):
                self.counts[seat], self.voids[seat] = 0, NONE
        self.spent_size = self.tricks = 0
        self.discarded = 0  # the discards as a set
        self.leader = 0  # the seat that laid `best`
        self.clear_table()

    def clear_table(self) -> None:
        self.played = 0
        self.best = self.led = self.turned = NONE  # the highest card, the suit, the upcard
        self.penalised = NONE
        self.drawing = False  # whether the seat on turn has drawn since its turn began

    def follow(self, code: int) -> None:
        """Update the trick, discards and card counts for the game event encoded in `code`.

        If the event is a draw, its card may be hidden.
        """
        letter, seat, card = code >> 9 << 9, native.below(MAX_PLAYERS, code >> 6 & 7), code & 63
        if letter == DREW:
            self.take(seat)
        elif letter in (PLAYED, CALLED):
            self.lay(seat, card)
        elif letter == TOOK_TRICK:
            self.collect()
        elif letter == RESHUFFLED:
            self.gather()
        elif letter == PENALISED:
            self.penalised = seat
        elif letter == FAULTED:
            self.voids[seat], self.drawing = NONE, False
        elif letter == LEFT_BEHIND:
            self.counts[seat] -= 1
            self.discard(card)
        elif letter == TURNED_UP:
            self.turn_up(card)

    def turn_up(self, card: int) -> None:
        self.turned = card
        self.led = NONE if card == JOKER_NUMBER else card & 3

    def lay(self, seat: int, card: int) -> None:
        if self.played >= MAX_PLAYERS:
            raise IndexError("the trick is full")
        self.plays[self.played] = seat << 6 | card
        self.played += 1
        self.counts[seat] -= 1
        self.drawing = False
        if card > self.best:  # strictly, so the first of two jokers wins
            self.best, self.leader = card, seat
        if self.led == NONE and card != JOKER_NUMBER:
            self.led = card & 3

    def take(self, seat: int) -> None:
        """Record that `seat` draws a card, and so lacks the suit that was led.

        A penalty card may be of any suit, so after a penalty the seat is not known to lack any
        suit.
        """
        self.counts[seat] += 1
        if seat == self.penalised:
            self.voids[seat] = NONE
        else:
            self.voids[seat], self.drawing = self.led, True

    def collect(self) -> None:
        if self.turned != NONE:
            Position.discard(self, self.turned)
        for at in range(self.played):
            Position.discard(self, self.plays[at] & 63)
        self.tricks += 1
        Position.clear_table(self)

    def discard(self, card: int) -> None:
        if self.spent_size >= PILE:
            raise IndexError("there are more discards than cards")
        self.spent[self.spent_size] = card
        self.spent_size += 1
        self.discarded += ONE << card

    def gather(self) -> None:
        """Remove the discards from the table, because they become the new stock."""
        self.spent_size = 0
        self.discarded = 0

    def gain_of(self, seat: int) -> int:
        """Return how many cards `seat` has drawn so far, minus how many it has laid down."""
        return self.counts[native.below(MAX_PLAYERS, seat)]

    def void_of(self, seat: int) -> str | None:
        """Return the suit that a seat is known to lack because it had to draw, or None."""
        suit = self.voids[native.below(MAX_PLAYERS, seat)]
        return None if suit == NONE else SUITS[suit]

    def discard_numbers(self) -> list[int]:
        return [self.spent[at] for at in range(self.spent_size)]

    def match_position(self, other: "Position") -> None:
        """Copy the public part of a game (trick, discards, card counts) from `other`."""
        if not native.COMPILED:
            self.counts, self.voids, self.plays, self.spent = [], [], [], []
        self.counts[:] = other.counts
        self.voids[:] = other.voids
        self.plays[:] = other.plays
        self.spent[:] = other.spent
        self.spent_size, self.discarded = other.spent_size, other.discarded
        self.played, self.best, self.leader = other.played, other.best, other.leader
        self.led, self.turned, self.tricks = other.led, other.turned, other.tricks
        self.penalised, self.drawing = other.penalised, other.drawing

    def position_values(self) -> tuple[Any, ...]:
        """Return this object's fields as plain values, for pickling.

        Both the compiled and the plain Python version of the class can load them.
        """
        seats = [(self.counts[seat], self.voids[seat]) for seat in range(MAX_PLAYERS)]
        plays = [self.plays[at] for at in range(self.played)]
        turn = self.tricks, self.penalised, self.drawing
        return self.turned, plays, self.discard_numbers(), seats, turn

    def restore_position(self, values: tuple[Any, ...]) -> None:
        upcard, plays, discards, seats, turn = values
        self.clear()
        if upcard != NONE:
            self.turn_up(native.below(JOKER_NUMBER + 1, upcard))
        for play in plays:
            self.lay(native.below(MAX_PLAYERS, play >> 6), play & 63)
        for card in discards:
            self.discard(native.below(JOKER_NUMBER + 1, card))
        for seat in range(MAX_PLAYERS):
            self.counts[seat] = seats[seat][0]
            self.voids[seat] = native.below(5, seats[seat][1] + 1) - 1
        self.tricks, self.penalised, self.drawing = turn
