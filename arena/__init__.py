"""Everything that a Page One bot imports, such as `View`, `Card` and `DRAW`.

A bot is a function `play(view)` that returns a card from `view.legal`, or `DRAW`. To run
tournaments from a script, use `arena.api`.
"""

# Every bot process runs this file, so it imports only the game and `param`.
from arena import compiled

compiled.use_if_built()

# ruff: noqa: E402
from arena.game.cards import DRAW, JOKER, Card, Move
from arena.game.events import Event
from arena.game.rules import Rules
from arena.game.view import View
from arena.records.params import param

__all__ = ["DRAW", "JOKER", "Card", "Event", "Move", "Rules", "View", "param"]
__version__ = "0.3.0"
