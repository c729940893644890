"""The quickest thing to learn from a history: who is out of which suit."""

from arena.game.view import View, memory_of


def voids(view: View) -> tuple[str | None, ...]:
    """For each seat, the suit that it last drew for, or None.

    It is the one suit that the table knows the seat to lack, because any draw can mend an older
    void. With `keep_drawing` the seat may have kept one card of it.
    """
    memory, length = memory_of(view)
    return tuple(map(memory.position(length).void_of, range(view.players)))
