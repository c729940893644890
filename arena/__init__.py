"""Page One Arena: the names that a bot may import.

Every bot process runs this file, so it loads only the game and `param`.
"""

from arena import compiled

compiled.use_if_built()

# ruff: noqa: E402
from arena.game.cards import DRAW, JOKER, Card, Move
from arena.game.events import Event
from arena.game.rules import Rules
from arena.game.view import View
from arena.records.params import param

__all__ = ["DRAW", "JOKER", "Card", "Event", "Move", "Rules", "View", "param"]
__version__ = "0.2.0"
