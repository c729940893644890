"""Games for a bot to search, and positions for unit tests. A sandboxed bot can import this."""

from arena.search.game import Game, Policy, PositionError
from arena.search.sampling import playouts, sample, samples
from arena.search.staging import make_view, new_game
from arena.search.suits import voids

__all__ = [
    "Game",
    "Policy",
    "PositionError",
    "make_view",
    "new_game",
    "playouts",
    "sample",
    "samples",
    "voids",
]
