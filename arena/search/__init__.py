"""Games to search and positions to test with. Safe to import inside a sandboxed bot."""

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
