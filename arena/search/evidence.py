"""Works out from a seat's history where each hidden card can be.

A *place* is one card that another seat was dealt or drew, or one position in the stock. A *piece*
is a card that fills a place: one that another seat has since shown, or one still hidden. Sets of
places are the bits of an int. The rules say where each piece can have been:

- A card comes from the stock that it was last shuffled into.
- A card that a seat shows came to that seat earlier.
- A seat that draws for a suit holds none, and draws on only as `keep_drawing` allows.

Jokers look alike, so they are tied to no stock: counting leaves each stock room for just its own.
"""

from collections import defaultdict
from typing import Final

from arena.game.cardsets import JOKER_NUMBER, NONE, numbers_of
from arena.game.events import (
    CALLED,
    CODE_OF,
    DREW,
    FAULTED,
    HIDDEN,
    LEFT_BEHIND,
    PLAYED,
    RESHUFFLED,
)
from arena.game.native import Numbers
from arena.game.position import Position
from arena.game.view import View, memory_of
from arena.search.game import cards_besides
from arena.search.matching import LongShot

KEEP_CHANCE: Final = 0.05
"""The assumed probability that a seat keeps drawing past a playable card. Few bots ever do."""

_NO_SUIT: Final = 4  # the suit number of a joker


class Evidence:
    """What one view reveals about where each hidden card can be.

    A place is one card that another seat was dealt or drew, or one position in the stock. A piece
    is a card that can fill a place. Cards and suits are stored as the engine's numbers.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.owners: list[int] = []  # the seat of each place; the stock counts as seat `players`
        self.regions = [0] * (view.players + 1)  # the places of each seat
        self.cards: list[int] = []  # the card of each piece; hidden pieces come last
        self.options: list[int] = []  # the places that each piece may fill
        self.long_shots: dict[int, LongShot] = {}
        self.rivals: list[tuple[int, int]] = []  # pairs of long shots that exclude each other

        memory, length = memory_of(view)
        self._codes = [CODE_OF[token] for token in memory.tokens[:length].split()]
        self._may_hold = [[0] * (_NO_SUIT + 1) for _ in range(view.players + 1)]
        self._stocks = [-1]  # the places that each stock filled; the last is open-ended
        self._stock_of = [0] * (JOKER_NUMBER + 1)
        self._kept: dict[int, tuple[int, float]] = {}

        self._deal()
        self._first_draw = len(self.owners)
        self._read_history(memory.first_position())
        self.first_hidden = len(self.cards)
        self._add_hidden_cards()
        self._weigh_kept_cards()

    def log(self, pieces: Numbers) -> list[int]:
        """Return the game's event codes, with each hidden draw replaced by a guessed card.

        `pieces` is the guess: for each unknown card, it has an index into `self.cards`.
        """
        drawn = iter(pieces.tolist()[self._first_draw :])
        return [
            code - HIDDEN + self.cards[next(drawn)] if code & 63 == HIDDEN else code
            for code in self._codes
        ]

    def _deal(self) -> None:
        """Add an unknown card, to be guessed later, for each card that an opponent was dealt.

        The counts come from the view, not the rules, because a view that was built for a test can
        have hands of any size.
        """
        since = Position()
        for code in self._codes:
            since.follow(code)
        for seat in range(self.view.players):
            if seat != self.view.seat:
                self._add_places(seat, self.view.hand_sizes[seat] - since.gain_of(seat))

    def _read_history(self, position: Position) -> None:
        me = self.view.seat
        draws: list[tuple[int, int]] = []  # the places drawn in this turn, each with its stock
        for code in self._codes:
            letter, seat, card = code >> 9 << 9, code >> 6 & 7, code & 63
            if letter == RESHUFFLED:
                self._reshuffle(position.discard_numbers())
            elif seat == me:
                pass
            elif letter == DREW:
                if seat != position.penalised:
                    draws.append((len(self.owners), len(self._stocks)))
                self._add_places(seat, 1)
            elif letter in (PLAYED, CALLED, FAULTED, LEFT_BEHIND):
                if draws and position.led != NONE:
                    gave_up = letter != FAULTED and card == JOKER_NUMBER
                    self._end_drawing(seat, position.led, draws, gave_up)
                if letter != FAULTED:
                    self._add_piece(card, self._may_hold[seat][_suit_of(card)])
                draws.clear()
            position.follow(code)

    def _reshuffle(self, discards: list[int]) -> None:
        for card in discards:
            self._stock_of[card] = len(self._stocks)
        filled = len(self.owners)
        later = -1 << filled
        self._stocks[-1] &= ~later
        self._stocks.append(later)

    def _end_drawing(
        self, seat: int, suit: int, draws: list[tuple[int, int]], played_joker: bool
    ) -> None:
        """Record which of the cards that `seat` has just drawn can belong to `suit`, the led suit.

        `draws` has a pair for each card: its index among the hidden cards, and the number of the
        stock that it came from. `played_joker` says whether the seat then played a joker.
        """
        keep_drawing = self.view.rules.keep_drawing
        possible = 0 if played_joker and not keep_drawing else 1 << draws[-1][0]
        if keep_drawing:
            # One card passed over may be of the suit. One place per stock stands for them all.
            by_stock = defaultdict(list)
            for place, stock in draws[:-1]:
                by_stock[stock].append(place)
            for places in by_stock.values():
                possible |= 1 << places[0]
                self._kept[places[0]] = suit, min(1.0, KEEP_CHANCE * len(places))
            if len(by_stock) == 2:
                before, after = by_stock.values()
                self.rivals.append((before[0], after[0]))
        self._may_hold[seat][suit] = possible

    def _add_hidden_cards(self) -> None:
        view = self.view
        self._add_places(view.players, view.stock_size)
        anywhere = [*map(sum, zip(*self._may_hold, strict=True))]
        table = [played for _, played in view.trick] + ([view.upcard] if view.upcard else [])
        for card in numbers_of(cards_besides(view.rules, (*view.hand, *view.discards, *table))):
            self._add_piece(card, anywhere[_suit_of(card)])

    def _weigh_kept_cards(self) -> None:
        if self._kept:
            of_suit = defaultdict(set)
            for piece, card in enumerate(self.cards):
                of_suit[_suit_of(card)].add(piece)
            for place, (suit, weight) in self._kept.items():
                self.long_shots[place] = LongShot(of_suit[suit], weight)

    def _add_places(self, seat: int, count: int) -> None:
        places = ((1 << count) - 1) << len(self.owners)
        self.owners += [seat] * count
        self.regions[seat] |= places
        self._may_hold[seat] = [held | places for held in self._may_hold[seat]]

    def _add_piece(self, card: int, places: int) -> None:
        if card != JOKER_NUMBER:
            places &= self._stocks[self._stock_of[card]]
        self.cards.append(card)
        self.options.append(places)


def _suit_of(card: int) -> int:
    return _NO_SUIT if card == JOKER_NUMBER else card & 3
