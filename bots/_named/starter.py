"""A Page One bot. `arena check` tries it, and `arena tournament` rates it."""


def play(view):
    """Return one card of view.legal. "Page One" is called for you.

    view.hand        your cards, lowest first; each has .rank, .suit and .is_joker
    view.legal       those that you may play now
    view.suit        the suit to follow, or None if you may play any card
    view.trick       the (seat, card) pairs played to this trick so far
    view.hand_sizes  how many cards each seat holds
    view.history     everything that has happened in this game
    view.rng         your source of chance, as in view.rng.choice(view.legal)

    What you print shows beside the move in `arena replay`.
    """
    if view.suit is None:
        return max(view.legal)
    winners = [card for card in view.legal if all(card > played for _, played in view.trick)]
    return min(winners or view.legal)
