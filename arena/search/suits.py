"""Reads from a view's history which suit each seat lacks."""

from arena.game.view import View, memory_of


def voids(view: View) -> tuple[str | None, ...]:
    """Return the suit that each seat last had to draw for, or None for a seat that has not drawn.

    Only the last suit is certain, because a later draw can bring cards of an earlier suit. With
    `keep_drawing`, the seat may have kept one card of the suit.
    """
    memory, length = memory_of(view)
    return tuple(map(memory.position(length).void_of, range(view.players)))
