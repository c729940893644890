"""Plays like `starter`, but leads from the suit in which it holds the most cards.

The more cards of a suit you hold, the fewer are left for the other players. So they are more likely
to have none, and then they must draw.
"""


def play(view):
    if view.suit is None:
        suits = [card.suit for card in view.hand]
        return max(view.legal, key=lambda card: (suits.count(card.suit), card))
    winners = [card for card in view.legal if all(card > played for _, played in view.trick)]
    return min(winners or view.legal)
