"""Counts cards, remembers who is out of which suit, and saves the joker for "Page One"."""

from arena import JOKER, Card


class Bot:
    def __init__(self):
        self.events_read = 0
        self.suit = None  # the suit of the trick, as far as the history has been read
        self.voids = {}  # for each seat, the suit that it last had to draw for

    def play(self, view):
        self.take_notes(view)
        cards = [card for card in view.legal if not card.is_joker]

        # The joker takes the trick, and whoever leads with one card left has won.
        if JOKER in view.legal and len(view.hand) == 2:
            return JOKER
        if not cards:
            return JOKER  # better spent early than kept at the price of a handful of cards
        if view.suit is None:
            return self.lead(view, cards)
        return self.follow(view, cards)

    def take_notes(self, view):
        """A seat that draws for a suit plays the first one that comes, so it still has none."""
        if view.upcard and not self.suit:
            self.suit = view.upcard.suit
        for event in view.history[self.events_read :]:
            if event.type == "play":
                self.suit = self.suit or event.card.suit
            elif event.type == "draw" and event.seat != view.seat:
                self.voids[event.seat] = self.suit
            elif event.type == "trick":
                self.suit = None
        self.events_read = len(view.history)

    def lead(self, view, cards):
        """Lead a suit that makes the others draw, with a card that is hard to beat."""
        seen = {*view.hand, *view.discards}
        unseen = [card for card in Card if card not in seen]
        voids = [suit for seat, suit in self.voids.items() if view.hand_sizes[seat]]

        def promise(card):
            ranks_out = [other.rank for other in unseen if other.suit == card.suit]
            higher = sum(rank > card.rank for rank in ranks_out)
            return 10 * voids.count(card.suit) - len(ranks_out) - higher / 2

        return max(cards, key=promise)

    def follow(self, view, cards):
        """Take the trick as cheaply as is safe, or else throw the lowest card."""
        winners = [card for card in cards if all(card > played for _, played in view.trick)]
        if not winners:
            return min(cards)
        at_the_table = sum(size > 0 for size in view.hand_sizes)
        last_to_play = len(view.trick) == at_the_table - 1
        return min(winners) if last_to_play else max(winners)
