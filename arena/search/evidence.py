"""Reads a seat's history as a puzzle: which hidden card went to which place?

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

from arena.game import events
from arena.game.cards import ORDER, SUITS, Card
from arena.game.view import View, first_upcard
from arena.search.game import cards_besides, early_discards
from arena.search.matching import LongShot

KEEP_CHANCE: Final = 0.05
"""How often a seat is supposed to draw on past a card that it could play. Few bots ever do."""


class Evidence:
    def __init__(self, view: View) -> None:
        self.view = view
        self.owners: list[int] = []  # per place, its seat; the stock counts as seat `players`
        self.cards: list[Card] = []  # per piece; those still hidden come last
        self.options: list[int] = []  # per piece, the places that it may fill
        self.long_shots: dict[int, LongShot] = {}
        self.rivals: list[tuple[int, int]] = []  # long shots of which at most one came off
        self.tricks = 0
        self.drawing = False  # whether the viewer has drawn in this turn

        self._upcard = first_upcard(view)
        self._may_hold = [dict.fromkeys((*SUITS, None), 0) for _ in range(view.players + 1)]
        self._stock_starts = [0]  # the first place of each stock
        self._stock_of: dict[Card, int] = {}
        self._kept: dict[int, tuple[str, float]] = {}

        self._deal()
        self._first_draw = len(self.owners)
        self._read_history()
        self.first_hidden = len(self.cards)
        self._add_hidden_cards()
        self._weigh_kept_cards()

    def log(self, pieces: list[int]) -> list[int]:
        """The engine's log of the game, given the piece in each place."""
        drawn = (self.cards[piece] for piece in pieces[self._first_draw :])
        log = [] if self._upcard is None else [events.TURNED_UP[ORDER[self._upcard]]]
        for event in self.view.history:
            seat = event.seat or 0
            if event.type == "draw":
                log.append(events.DREW[seat][ORDER[event.card or next(drawn)]])
            elif event.card:
                codes = events.CALLED if event.announce else events.PLAYED
                log.append(codes[seat][ORDER[event.card]])
            elif event.kind:
                log.append(events.FAULTED[seat][events.FAULT_KINDS.index(event.kind)])
                log += [events.LEFT_BEHIND[seat][ORDER[card]] for card in event.cards or ()]
            elif event.type == "reshuffle":
                log.append(events.RESHUFFLED)
            else:
                log.append((events.TOOK_TRICK if event.type == "trick" else events.PENALISED)[seat])
        return log

    def _deal(self) -> None:
        """Count back to the first hands, which in a hand-made position can be of any size."""
        sizes = list(self.view.hand_sizes)
        for event in self.view.history:
            if event.seat is not None:
                sizes[event.seat] += (event.type == "play") - (event.type == "draw")
                sizes[event.seat] += len(event.cards or ())
        for seat, size in enumerate(sizes):
            if seat != self.view.seat:
                self._add_places(seat, size)

    def _read_history(self) -> None:
        me = self.view.seat
        table = [] if self._upcard is None else [self._upcard]
        suit = table[0].suit if table else None
        discards = list(early_discards(self.view))
        penalised = None
        draws: list[tuple[int, int]] = []  # the places drawn in this turn, each with its stock
        for event in self.view.history:
            kind, seat = event.type, event.seat
            if seat is None:
                self._stock_of.update(dict.fromkeys(discards, len(self._stock_starts)))
                self._stock_starts.append(len(self.owners))
                discards.clear()
            elif kind == "penalty":
                penalised = seat
            elif kind == "draw" and seat == me:
                self.drawing = seat != penalised
            elif kind == "draw":
                if seat != penalised:
                    draws.append((len(self.owners), len(self._stock_starts)))
                self._add_places(seat, 1)
            elif kind == "trick":
                discards += table
                table, suit, penalised, self.drawing = [], None, None, False
                self.tricks += 1
            else:
                if draws and suit:
                    self._end_drawing(seat, suit, draws, event.card)
                shown = (event.card,) if event.card else event.cards or ()
                if seat != me:
                    for card in shown:
                        self._add_piece(card, self._may_hold[seat][card.suit])
                if event.card:
                    table.append(event.card)
                    suit = suit or event.card.suit
                else:
                    discards += shown
                draws, penalised, self.drawing = [], None, False

    def _end_drawing(
        self, seat: int, suit: str, draws: list[tuple[int, int]], played: Card | None
    ) -> None:
        """Of all the seat's cards, only those named here can be of the suit that it drew for."""
        *passed, (last, _) = draws
        keep_drawing = self.view.rules.keep_drawing
        gave_up = played is not None and played.is_joker and not keep_drawing
        possible = 0 if gave_up else 1 << last
        if keep_drawing:
            # One card passed over may be of the suit. One place per stock stands for them all.
            by_stock = defaultdict(list)
            for place, stock in passed:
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
        anywhere = {suit: sum(seat[suit] for seat in self._may_hold) for suit in (*SUITS, None)}
        table = [card for _, card in view.trick] + ([view.upcard] if view.upcard else [])
        for card in cards_besides(view.rules, (*view.hand, *view.discards, *table)):
            self._add_piece(card, anywhere[card.suit])

    def _weigh_kept_cards(self) -> None:
        if self._kept:
            of_suit = defaultdict(set)
            for piece, card in enumerate(self.cards):
                of_suit[card.suit].add(piece)
            for place, (suit, weight) in self._kept.items():
                self.long_shots[place] = LongShot(of_suit[suit], weight)

    def _add_places(self, seat: int, count: int) -> None:
        places = ((1 << count) - 1) << len(self.owners)
        self.owners += [seat] * count
        may_hold = self._may_hold[seat]
        for suit in may_hold:
            may_hold[suit] |= places

    def _add_piece(self, card: Card, places: int) -> None:
        if not card.is_joker:
            stock, starts = self._stock_of.get(card, 0), self._stock_starts
            end = starts[stock + 1] if stock + 1 < len(starts) else len(self.owners)
            places &= (1 << end) - (1 << starts[stock])
        self.cards.append(card)
        self.options.append(places)
