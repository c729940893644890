"""Turns declared options into click options, and defines the options that commands share."""

import math
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Final, TypeVar, get_origin

import click
from msgspec import Struct, structs

from arena.cli.config import given_options
from arena.errors import ArenaError
from arena.game.rules import MAX_PLAYERS, MIN_PLAYERS, Rules
from arena.records.limits import Limits
from arena.records.options import (
    DURATION,
    DeclaredOption,
    Option,
    declared_options,
    value_of,
    with_values,
)
from arena.records.tomlfile import chosen_rules, load_rules
from arena.results.ratings import DEFAULT_MARGIN
from arena.runs.conditions import LABEL, MARGIN, SEED, Conditions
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
            self.fail(
                f"{value!r} is not a duration. Write it like 90 (seconds), 10m or 2h.", param, ctx
            )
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


class _Parsed(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """A click parameter type that converts an option's text by calling a given `parse` function."""

    name = "text"

    def __init__(self, parse: Callable[[str], Any]) -> None:
        self._parse = parse

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ArenaError as error:
            self.fail(printable(str(error)), param, ctx)


def option(*names: str, **settings: Any) -> Callable[[F], F]:
    return click.option(*names, show_default=True, **settings)


def rule_options(*, default: str | None, help: str) -> Callable[[Callback], Callback]:
    """Return a decorator that adds --rules and --trick-limit as one `rules` argument.

    `default` and `help` are the default value and the help text of --rules.
    """
    named = option("--rules", type=RuleSet(), default=default, metavar="NAME-or-FILE", help=help)
    limit = option(
        "--trick-limit",
        type=TrickLimit(),
        metavar="N",
        help="End a game as a tie when it reaches this many tricks. This is the same as the house "
        "rule trick_limit.",
    )

    def decorate(function: Callback) -> Callback:
        @wraps(function)
        def combined(rules: Rules | None, trick_limit: int | None, **values: Any) -> None:
            function(rules=chosen_rules(rules, trick_limit), **values)

        return named(limit(combined))

    return decorate


PATH: Final = click.Path(path_type=Path, readable=False)
PLAYERS: Final = click.IntRange(MIN_PLAYERS, MAX_PLAYERS)


def declared(
    owner: type[Struct], *names: str, defaults: Struct | None = None
) -> Callable[[Callback], Callback]:
    """Return a decorator that adds the command-line options declared in the struct `owner`.

    It adds the options in `names`, or all if `names` is empty. Each reaches the command as a
    keyword argument. `defaults` replaces the struct's own default values.
    """
    known = declared_options(owner)
    chosen = [known[name] for name in names or known]
    if defaults is not None:
        chosen = [structs.replace(one, default=value_of(defaults, one.name)) for one in chosen]
    return lambda function: _decorated(function, *map(_click_option, chosen))


def _click_option(declared: DeclaredOption) -> Callable[[Callback], Callback]:
    about, default = declared.option, declared.default
    if declared.type is Rules:
        return rule_options(default=default and default.name, help=about.help)
    settings: dict[str, Any] = {"help": about.help, "metavar": about.metavar}
    if about.default_text:
        settings["help"] += f"  [default: {about.default_text}]" * (default is None)
    if declared.type is bool:
        settings["is_flag"] = True
    elif get_origin(declared.type) is tuple:
        settings |= {"multiple": True, "type": _click_type(declared)}
    else:
        settings["type"] = _click_type(declared)
        if default is not None:
            settings["default"] = _duration_text(default) if about.metavar == DURATION else default
    return option(declared.flag, declared.name, **settings)


def _click_type(declared: DeclaredOption) -> Any:
    about = declared.option
    if about.parse:
        return _Parsed(about.parse)
    if about.metavar == DURATION:
        return Duration()
    if declared.choices:
        return click.Choice(declared.choices, case_sensitive=False)
    if about.range:
        number: Any = click.IntRange if declared.type is int else Number
        return number(*about.range, min_open=about.above_lowest)
    return {Path: PATH, int: int, float: Number()}.get(declared.type, str)


def _duration_text(seconds: float) -> str:
    unit = next((unit for unit in "hm" if seconds % _SECONDS_IN[unit] == 0), "s")
    return f"{seconds / _SECONDS_IN[unit]:.10g}{unit}"


def _single(
    name: str, kind: type, about: Option, default: object = None
) -> Callable[[Callback], Callback]:
    return _click_option(DeclaredOption(name, kind, default, about))


def _decorated(function: Callback, *options: Callable[[Callback], Callback]) -> Callback:
    for decorate in reversed(options):
        function = decorate(function)
    return function


def limits(function: Callback) -> Callback:
    """Decorate a command's `function` with the options that limit a bot's time and memory.

    The function receives their values together, as one argument named `limits`.
    """

    @wraps(function)
    def gathered(**values: Any) -> None:
        own = {name: values.pop(name) for name in declared_options(Limits)}
        function(limits=Limits(**own), **values)

    return declared(Limits)(gathered)


def some_conditions(*names: str) -> Callable[[Callback], Callback]:
    """Return a decorator that gives a command some of the options for playing games.

    `names` are fields of `Conditions`, such as "players". The command receives their values
    together, as one argument named `conditions`.
    """

    def decorate(function: Callback) -> Callback:
        @wraps(function)
        def gathered(**values: Any) -> None:
            own = {name: values.pop(name) for name in names}
            function(conditions=with_values(Conditions(given=given_options()), own), **values)

        return declared(Conditions, *names)(gathered)

    return decorate


conditions = some_conditions(*declared_options(Conditions))
bots = declared(Conditions, "bots")
db = declared(Conditions, "db")
rules = declared(Conditions, "rules")
players = declared(Conditions, "players")
sandbox = declared(Conditions, "sandbox")
seed = _single("seed", str, SEED)
label = _single("label", str, LABEL)
margin = _single("margin", float, MARGIN, DEFAULT_MARGIN)
run = option("--run", metavar="ID-or-LABEL", help="Use only this run. `arena runs` lists them.")
output_format = option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    help="How to print the result.",
)
