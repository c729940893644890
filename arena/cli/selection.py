"""The options that choose which stored games a command reads."""

from functools import wraps
from typing import Any

from arena.cli import options
from arena.cli.options import Callback
from arena.runs.queries import Selection

_OPTIONS = (
    options.run,
    options.rule_options(default=None, help="Use the latest tournament that had these rules."),
    options.option(
        "--players",
        type=options.PLAYERS,
        metavar="N",
        help="Use the latest tournament that had N players in each game.",
    ),
    options.option(
        "--all-versions", is_flag=True, help="Include every version of each bot that has played."
    ),
    options.option(
        "--without",
        multiple=True,
        metavar="BOT",
        help="Leave out this bot's games. You can give this option several times.",
    ),
    options.bots,
    options.db,
)


def board_options(function: Callback) -> Callback:
    for decorate in reversed(_OPTIONS):
        function = decorate(function)
    return function


def selection_options(function: Callback) -> Callback:
    """Add the options that choose stored games to a command, as one `selection` argument."""

    @wraps(function)
    def gathered(**values: Any) -> None:
        chosen = {name: values.pop(name) for name in Selection.__struct_fields__}
        function(selection=Selection(**chosen), **values)

    return board_options(gathered)
