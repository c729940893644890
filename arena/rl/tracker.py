# cython: infer_types=True
"""Estimates the other players' hands from the public events of a game.

For each card that a player holds, the tracker keeps the set of cards that it could be. A player who
draws for a suit has none of that suit, and a card drawn after a reshuffle is one of the old
discards. `estimate` turns those sets into probabilities.

No sum here contains a product, so a compiler cannot fuse the two into one instruction that rounds
differently. The estimates are therefore the same on every machine, compiled or not.
"""

from typing import Final

from arena.game import native
from arena.game.cardsets import CLUBS, JOKER_NUMBER, NONE, ONE, ONE_JOKER, PILE, PLAIN
from arena.game.events import CALLED, DREW, LEFT_BEHIND, PLAYED, RESHUFFLED, TURNED_UP
from arena.game.position import Position
from arena.game.rules import MAX_PLAYERS
from arena.game.state import State

STOCK: Final = MAX_PLAYERS
"""The stock's number among the places where a card can be. The other places are the seats."""
_ROUNDS: Final = 3  # of rescaling the probabilities


class Tracker:
    """Follows the public events of one game, and estimates where the hidden cards are.

    A place is a seat's hand or the stock. For each place, `holds` has `PILE` probabilities, one for
    each card, and `lacks` has 4, one for each suit."""

    def __init__(self, players: int, hand_size: int, jokers: int) -> None:
        if not native.COMPILED:
            self.sizes = native.row(MAX_PLAYERS, 0)
            self.candidates = native.row(MAX_PLAYERS * PILE, 0)  # a set for each held card
            self.holds = _zeros((STOCK + 1) * PILE)  # the probability of each card in each place
            self.lacks = _zeros((STOCK + 1) * 4)  # the probability of no card of each suit
            self._scales = _zeros(PILE)
            # Cards of one place that have the same candidates form a group.
            self._group_sets = native.row(PILE * 2, 0)
            self._group_sizes = native.row(PILE * 2, 0)
            self._group_places = native.row(PILE * 2, 0)
        self.position = Position()
        self.events_read = self._groups = 0
        self.reshuffled = False
        self._hidden_jokers = jokers
        self._in_stock = PLAIN | ONE_JOKER  # the cards that could be in the stock
        for seat in range(MAX_PLAYERS):
            self.sizes[seat] = hand_size if seat < players else 0
            for at in range(self.sizes[seat]):
                self.candidates[seat * PILE + at] = self._in_stock

    def copy(self) -> "Tracker":
        twin = Tracker(0, 0, self._hidden_jokers)
        twin.sizes[:] = self.sizes
        twin.candidates[:] = self.candidates
        twin.position.match_position(self.position)
        twin.events_read, twin.reshuffled = self.events_read, self.reshuffled
        twin._in_stock = self._in_stock
        return twin

    def catch_up(self, state: State) -> None:
        """Update the record of hidden cards with the game's events since the last call."""
        while self.events_read < state.events.size:
            self.follow(state.events.items[self.events_read])
            self.events_read += 1

    def follow(self, code: int) -> None:
        """Update the tracker with the event that `code` encodes.

        The value of a drawn card is never looked at, because it is not public."""
        kind, seat, card = code >> 9 << 9, native.below(MAX_PLAYERS, code >> 6 & 7), code & 63
        if kind == DREW:
            self._draw(seat)
        elif kind in (PLAYED, CALLED, LEFT_BEHIND):
            self._give_up(seat, card)
            self._reveal(card)
        elif kind == TURNED_UP:
            self._reveal(card)
        elif kind == RESHUFFLED:
            jokers = self.position.discarded >> JOKER_NUMBER
            self._hidden_jokers += jokers
            self._in_stock = self.position.discarded & PLAIN
            if jokers:
                self._in_stock |= ONE_JOKER
            self.reshuffled = True
        self.position.follow(code)

    def _draw(self, seat: int) -> None:
        first, size = seat * PILE, native.below(PILE, self.sizes[seat])
        if seat != self.position.penalised and self.position.led != NONE:
            for at in range(first, first + size):
                self.candidates[at] &= ~(CLUBS << self.position.led)
        self.candidates[first + size] = self._in_stock
        self.sizes[seat] += 1

    def _give_up(self, seat: int, card: int) -> None:
        """Remove from the hand of `seat` the hidden card that was most likely the revealed `card`.

        Among the hidden cards that could be `card`, that is the one with the fewest possible
        values."""
        if not self.sizes[seat]:
            return  # only in a view that was made by hand
        first = seat * PILE
        last = first + self.sizes[seat] - 1
        likeliest, fewest = last, PILE
        if not self.position.drawing:
            for at in range(first, last + 1):
                if self.candidates[at] >> card & 1 and native.count(self.candidates[at]) < fewest:
                    likeliest, fewest = at, native.count(self.candidates[at])
        for at in range(likeliest, last):
            self.candidates[at] = self.candidates[at + 1]
        self.sizes[seat] -= 1

    def _reveal(self, card: int) -> None:
        if card == JOKER_NUMBER:
            self._hidden_jokers -= 1
            if self._hidden_jokers > 0:
                return
        self._in_stock &= ~(ONE << card)
        for seat in range(MAX_PLAYERS):
            for at in range(seat * PILE, seat * PILE + self.sizes[seat]):
                self.candidates[at] &= ~(ONE << card)

    def estimate(self, state: State, viewer: int, unseen: int, jokers: int) -> None:
        """Fill `holds` and `lacks` with the probabilities as the seat `viewer` sees them.

        `unseen` is the bit set of plain cards that the viewer cannot see, and `jokers` is the
        number of unseen jokers. The probabilities are rescaled in turn so that each hand and the
        stock have their numbers of cards, and so that each card is in one place. This is called
        iterative proportional fitting."""
        if jokers > 0:
            unseen |= ONE_JOKER
        self._form_groups(state, viewer, unseen)
        for card in range(JOKER_NUMBER + 1):
            self._scales[card] = 1.0
        for _ in range(_ROUNDS):
            self._spread(state.players)
            cards = unseen
            while cards:
                card = native.lowest(cards)
                cards &= cards - 1
                total = self.holds[STOCK * PILE + card]
                for seat in range(state.players):
                    total += self.holds[seat * PILE + card]
                copies = jokers if card == JOKER_NUMBER else 1
                self._scales[card] = copies / total if total else 0.0
        for card in range(JOKER_NUMBER + 1):
            self.holds[STOCK * PILE + card] *= self._scales[card]
            for seat in range(state.players):
                self.holds[seat * PILE + card] *= self._scales[card]
        self._estimate_lacks(state.players)

    def _form_groups(self, state: State, viewer: int, unseen: int) -> None:
        self._groups = 0
        for seat in range(state.players):
            if seat != viewer:
                tracked = min(self.sizes[seat], state.counts[seat])
                for at in range(seat * PILE, seat * PILE + tracked):
                    self._add_to_group(seat, self.candidates[at] & unseen or unseen, 1)
                self._add_to_group(seat, unseen, state.counts[seat] - tracked)
        self._add_to_group(STOCK, self._in_stock & unseen or unseen, state.stock_size)

    def _add_to_group(self, place: int, cards: int, size: int) -> None:
        if size <= 0 or not cards or self._groups == PILE * 2:
            return
        at = self._groups - 1
        if at < 0 or self._group_places[at] != place or self._group_sets[at] != cards:
            at = self._groups
            self._group_places[at], self._group_sets[at], self._group_sizes[at] = place, cards, 0
            self._groups += 1
        self._group_sizes[at] += size

    def _spread(self, players: int) -> None:
        """Recompute `holds`, by spreading each group of hidden cards over its possible values.

        A group is the cards in one hand, or in the stock, that have the same possible values. The
        results have yet to be multiplied by each card's factor in `_scales`."""
        for at in range(players * PILE):
            self.holds[at] = 0.0
        for at in range(STOCK * PILE, (STOCK + 1) * PILE):
            self.holds[at] = 0.0
        for group in range(self._groups):
            cards, first = self._group_sets[group], self._group_places[group] * PILE
            share = self._group_sizes[group] / self._weight_of(cards)
            while cards:
                self.holds[first + native.lowest(cards)] += share
                cards &= cards - 1

    def _estimate_lacks(self, players: int) -> None:
        for at in range(players * 4):
            self.lacks[at] = 1.0
        for group in range(self._groups):
            cards, seat = self._group_sets[group], self._group_places[group]
            if seat != STOCK:
                total = self._weight_of(cards)
                for suit in range(4):
                    other_suit = 1.0 - self._weight_of(cards & CLUBS << suit) / total
                    for _ in range(self._group_sizes[group]):
                        self.lacks[seat * 4 + suit] *= other_suit

    def _weight_of(self, cards: int) -> float:
        total = 0.0
        while cards:
            total += self._scales[native.lowest(cards)]
            cards &= cards - 1
        return total


def _zeros(size: int) -> list[float]:
    return [0.0] * size
