"""Run tournaments and read their results from a Python script or a notebook.

Most functions do the same as the `arena` command of the same name, and take that command's options
as keyword arguments. The exceptions are `games`, which corresponds to `arena export`, and
`decisions`, which has no command.

>>> from arena.api import tournament
>>> tournament("counter", "chance", deals=100).ratings[0]["bot"]
'counter'

All times are in seconds. The functions do not read arena.toml. They print warnings to standard
error, and raise `ArenaError` when they cannot do what was asked.
"""

from arena.api.answers import Result, Rows, Summary
from arena.api.arguments import PlayOptions, SelectionOptions
from arena.api.play import compare, grade, tournament, train, tune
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
    "train",
    "tune",
    "versus",
]
