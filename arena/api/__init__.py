"""The arena from a script or a notebook. Each function takes its command's options as keywords.

>>> from arena.api import tournament
>>> tournament("counter", "chance", deals=100).ratings[0]["bot"]
'counter'

Times are in seconds, and no option comes from arena.toml. Warnings go to standard error, and what
cannot be done raises `ArenaError`.
"""

from arena.api.answers import Result, Rows, Summary
from arena.api.arguments import PlayOptions, SelectionOptions
from arena.api.play import compare, grade, tournament, tune
from arena.api.read import decisions, diff, games, ratings, versus
from arena.errors import ArenaError
from arena.workbench.lookup import Decision

__all__ = [
    "ArenaError",
    "Decision",
    "PlayOptions",
    "Result",
    "Rows",
    "SelectionOptions",
    "Summary",
    "compare",
    "decisions",
    "diff",
    "games",
    "grade",
    "ratings",
    "tournament",
    "tune",
    "versus",
]
