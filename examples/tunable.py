"""A bot like `counter` with six parameters to tune, which all start at zero.

Copy it into `bots/`, and run `arena tune tunable --against counter --max-time 5m`.
"""

from arena import DRAW, JOKER, Card, param

# What makes a card a good lead.
VOID = param("void", 0.0, low=-10, high=30)  # for each rival that lacks its suit
OUT = param("out", 0.0, low=-3, high=3)  # subtracted for each unseen card of its suit
HIGHER = param("higher", 0.0, low=-3, high=3)  # subtracted for each unseen card that beats it
LENGTH = param("length", 0.0, low=-3, high=3)  # for each card of its suit in the hand
RANK = param("rank", 0.0, low=-1, high=1)
# The higher this is, the smaller the hand with which it draws and keeps the joker. 0 is never.
HOARD = param("hoard", 0, low=0, high=6)

DECK = frozenset(Card)


class Bot:
    def __init__(self):
        self.events_read = 0
        self.suit = None
        self.voids = {}  # for each rival, the suit that it last drew for

    def play(self, view):
        self.take_notes(view)
        cards = [card for card in view.legal if not card.is_joker]
        rivals = [size for seat, size in enumerate(view.hand_sizes) if seat != view.seat]
        threatened = 1 in rivals
        if JOKER in view.legal and len(view.hand) == 2:
            return JOKER
        if not cards:
            hoarding = HOARD and len(view.hand) + HOARD > 7 and not threatened
            return DRAW if hoarding and view.can_draw else JOKER
        if view.suit is None:
            return self.lead(view, cards)
        winners = [card for card in cards if all(card > played for _, played in view.trick)]
        if winners:
            return min(winners) if len(view.trick) == view.players - 1 else max(winners)
        return JOKER if threatened and JOKER in view.legal else min(cards)

    def take_notes(self, view):
        for event in view.history[self.events_read :]:
            if event.type == "play":
                self.suit = self.suit or event.card.suit
            elif event.type == "draw" and event.seat != view.seat:
                self.voids[event.seat] = self.suit
            elif event.type == "trick":
                self.suit = None
        self.events_read = len(view.history)

    def lead(self, view, cards):
        unseen = DECK.difference(view.hand, view.discards)
        voids, held = list(self.voids.values()), [card.suit for card in view.hand]

        def promise(card):
            ranks_out = [other.rank for other in unseen if other.suit == card.suit]
            return (
                VOID * voids.count(card.suit)
                - OUT * len(ranks_out)
                - HIGHER * sum(rank > card.rank for rank in ranks_out)
                + LENGTH * held.count(card.suit)
                + RANK * card.rank
            )

        return max(cards, key=promise)
