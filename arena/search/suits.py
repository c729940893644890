"""The quickest thing to learn from a history: who is out of which suit."""

from arena.game.view import View, first_upcard


def voids(view: View) -> tuple[str | None, ...]:
    """For each seat, the suit that it last drew for, or None.

    It is the one suit that the table knows the seat to lack, because any draw can mend an older
    void. With `keep_drawing` the seat may have kept one card of it.
    """
    lacking: list[str | None] = [None] * view.players
    upcard = first_upcard(view)
    suit = None if upcard is None else upcard.suit
    penalised = None
    for event in view.history:
        if event.seat is None:
            continue
        if event.type == "draw":
            lacking[event.seat] = None if event.seat == penalised else suit
        elif event.type == "penalty":
            penalised = event.seat
        elif event.type == "trick":
            suit = penalised = None
        elif event.card is None:
            lacking[event.seat] = None  # a fault: the seat has left
        elif suit is None:
            suit = event.card.suit
    return tuple(lacking)
