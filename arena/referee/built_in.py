# cython: infer_types=True
"""Computes the moves of unchanged sample bots inside the referee, which is much faster.

Each move is exactly the move that the sample's own file would choose. This is used where a sample
is only a fixed opponent, as in grading. In a tournament, every bot runs in its own process.
"""

from typing import Final

from arena.game import native
from arena.game.cardsets import CLUBS, JOKER_NUMBER, NONE
from arena.game.engine import Engine
from arena.game.events import CALLED, DREW, PLAYED, TOOK_TRICK
from arena.game.rules import MAX_PLAYERS
from arena.search import policies

LOWEST: Final = 0
HIGHEST: Final = 1
STARTER: Final = 2
APPRENTICE: Final = 3
COUNTER: Final = 4
SAMPLES: Final = ("lowest", "highest", "starter", "apprentice", "counter")
"""The names of the built-in sample bots, indexed by the constants above."""


class BuiltIn:
    """Makes a sample bot's moves inside the referee, without a bot process, in one seat."""

    __slots__ = ("events_read", "sample", "suit", "voids")

    def __init__(self, sample: int) -> None:
        self.sample = sample
        self.events_read, self.suit = 0, NONE
        if not native.COMPILED:
            self.voids = native.row(MAX_PLAYERS, NONE)
        for seat in range(MAX_PLAYERS):
            self.voids[seat] = NONE

    def choose(self, game: Engine) -> int:
        """Return the number of the card that the sample bot would play now in `game`."""
        cards = game.choices
        if self.sample == COUNTER:
            return policies.as_counter(game, self._read_voids(game))
        if self.sample == LOWEST:
            return native.lowest(cards)
        if self.sample == HIGHEST or (self.sample == STARTER and game.led == NONE):
            return native.highest(cards)
        if game.led == NONE:
            return _lead_longest_suit(game)
        best = NONE
        for at in range(game.played):
            best = max(best, game.plays[at] & 63)
        winners = cards >> (best + 1) << (best + 1)
        return native.lowest(winners if winners else cards)

    def _read_voids(self, game: Engine) -> int:
        """Work out which suits the opponents lack, in the same way as the sample bot `counter`.

        The result has four bits for each suit, which count the opponents that lack that suit.
        """
        if game.turned != NONE and self.suit == NONE:
            self.suit = _suit_of(game.turned)
        for at in range(self.events_read, game.events.size):
            code = game.events.items[at]
            letter, seat = code >> 9 << 9, code >> 6 & 7
            if letter in (PLAYED, CALLED) and self.suit == NONE:
                self.suit = _suit_of(code & 63)
            elif letter == DREW and seat != game.turn:
                self.voids[seat] = self.suit
            elif letter == TOOK_TRICK:
                self.suit = NONE
        self.events_read, lacking = game.events.size, 0
        for seat in range(game.players):
            if game.counts[seat] and self.voids[seat] != NONE:
                lacking += 1 << 4 * self.voids[seat]
        return lacking


def _suit_of(card: int) -> int:
    return NONE if card == JOKER_NUMBER else card & 3


def _lead_longest_suit(game: Engine) -> int:
    hand = game.cards[game.turn]
    lead, longest = JOKER_NUMBER, int(hand >> JOKER_NUMBER)  # those two bits count the jokers
    for suit in range(4):
        held = hand & CLUBS << suit
        length, top = native.count(held), native.highest(held)
        if length > longest or (length == longest and length and top > lead):
            lead, longest = top, length
    return lead
