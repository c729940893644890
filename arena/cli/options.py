"""Options that several commands share."""

import math
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Final, TypeVar, get_args

import click

from arena.errors import ArenaError
from arena.game.rules import MAX_PLAYERS, MIN_PLAYERS, Rules
from arena.records.limits import Limits
from arena.records.tomlfile import chosen_rules, load_rules
from arena.runs.conditions import (
    DEFAULT_BOTS,
    DEFAULT_DB,
    MAX_WORKERS,
    MEMORY_RANGE,
    TIME_RANGE,
    Conditions,
)
from arena.sandbox.layers import Mode
from arena.text import printable

F = TypeVar("F", bound=Callable[..., Any])
Callback = Callable[..., None]

_SECONDS_IN: Final = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_AMOUNT: Final = r"(\d+\.?\d*|\.\d+) *([smhd]?) *"


class Duration(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "duration"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        text = str(value).strip().lower()
        well_formed = len(text) < 30 and re.fullmatch(f"(?>{_AMOUNT})+", text)
        parts = re.findall(_AMOUNT, text) if well_formed else []
        seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
        if not seconds:
            self.fail(f"{value!r} is not a duration. Write 90, 10m or 2h.", param, ctx)
        return seconds


class Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


class RuleSet(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "rules"

    def convert(self, value: Any, param: Any, ctx: Any) -> Rules:
        try:
            return value if isinstance(value, Rules) else load_rules(value)
        except ArenaError as error:
            if Path(value).is_file():
                raise  # the flag is right, and the file is wrong
            self.fail(printable(str(error)), param, ctx)


class TrickLimit(click.types.IntParamType):
    def convert(self, value: Any, param: Any, ctx: Any) -> int:
        limit: int = super().convert(value, param, ctx)
        try:
            chosen_rules(None, limit)
        except ArenaError as error:
            self.fail(str(error), param, ctx)
        return limit


def option(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, show_default=True, **settings)


def rule_options(*, default: str | None, help: str) -> Callable[[Callback], Callback]:
    """--rules and its short form --trick-limit, handed to the command as one `rules` argument."""
    named = option("--rules", type=RuleSet(), default=default, metavar="NAME-or-FILE", help=help)
    limit = option(
        "--trick-limit",
        type=TrickLimit(),
        metavar="N",
        help="Short for the house rule trick_limit: a game this long is a tie.",
    )

    def decorate(function: Callback) -> Callback:
        @wraps(function)
        def combined(rules: Rules | None, trick_limit: int | None, **values: Any) -> None:
            function(rules=chosen_rules(rules, trick_limit), **values)

        return named(limit(combined))

    return decorate


PATH: Final = click.Path(path_type=Path, readable=False)
PLAYERS: Final = click.IntRange(MIN_PLAYERS, MAX_PLAYERS)

bots = option("--bots", type=PATH, default=DEFAULT_BOTS, metavar="DIR", help="The bots folder.")
db = option("--db", type=PATH, default=DEFAULT_DB, metavar="FILE", help="The results database.")
run = option("--run", metavar="ID-or-LABEL", help="Only this run.")
output_format = option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    help="How to print the result.",
)
seed = option("--seed", metavar="TEXT", help="Decides the deals.  [default: 128 random bits]")
label = option("--label", metavar="TEXT", help="A name for the run, such as week2.")
margin = option(
    "--margin",
    type=Number(0, 0.5, min_open=True),
    default=0.01,
    help="Scores this close count as equal.",
)
rules = rule_options(default="classic", help="classic, family or a house-rules file.")
players = option("--players", type=PLAYERS, default=2, metavar="N", help="Seats at a table.")
sandbox = option(
    "--sandbox",
    type=click.Choice(get_args(Mode), case_sensitive=False),
    default="auto",
    help="auto uses every layer that the host has; strict needs them all.",
)
move_time = option(
    "--move-time",
    type=Number(*TIME_RANGE),
    default=Limits().move_time,
    metavar="S",
    help="Seconds for one decision.",
)
game_time = option(
    "--game-time",
    type=Number(*TIME_RANGE),
    metavar="S",
    help="A time bank: seconds for all of a seat's decisions in one game.  [default: none]",
)
increment = option(
    "--increment",
    type=Number(0, 3600),
    default=Limits().increment,
    metavar="S",
    help="Seconds added to the time bank for each move, as on a chess clock.",
)
start_time = option(
    "--start-time",
    type=Number(*TIME_RANGE),
    default=Limits().start_time,
    metavar="S",
    help="Seconds for a bot to load.",
)
build_time = option(
    "--build-time",
    type=Number(*TIME_RANGE),
    default=Limits().build_time,
    metavar="S",
    help="CPU seconds for a bot's build.",
)
memory = option(
    "--memory",
    type=click.IntRange(*MEMORY_RANGE),
    default=Limits().memory,
    metavar="MB",
    help="Memory for one bot process.",
)
workers = option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Matches at once.  [default: usable cores]",
)
cluster = option("--cluster", metavar="ADDRESS", help="Play on this Dask scheduler's workers.")
max_time = option("--max-time", type=Duration(), help="Stop early, as in 90, 10m or 2h.")


def limits(function: Callback) -> Callback:
    """The options of a bot's limits, handed to the command as one `limits` argument."""

    @wraps(function)
    def gathered(**values: Any) -> None:
        own = {name: values.pop(name) for name in Limits.__struct_fields__}
        function(limits=Limits(**own), **values)

    return _decorated(gathered, move_time, game_time, increment, start_time, build_time, memory)


def conditions(function: Callback) -> Callback:
    """All the options of play, handed to the command as one `conditions` argument."""

    @wraps(function)
    def gathered(**values: Any) -> None:
        own = {name: values.pop(name) for name in Conditions.__struct_fields__ if name in values}
        function(conditions=Conditions(**own), **values)

    shown = (players, rules, workers, limits, max_time, sandbox, cluster)
    return _decorated(gathered, *shown, bots, db)


def _decorated(function: Callback, *options: Callable[[Callback], Callback]) -> Callback:
    for decorate in reversed(options):
        function = decorate(function)
    return function
