"""A bot's parameters: the numbers and choices that its author leaves open."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Final, TypeVar

from msgspec import Struct

from arena.errors import ArenaError

Value = bool | int | float | str
Values = dict[str, Value]
_V = TypeVar("_V", bool, int, float, str)

_WORD: Final = re.compile(r"[\w.+-]{1,60}")  # fits in a bot's name, a label and a shell
_LARGEST: Final = 2**53  # JSON carries no larger whole number safely


class BadParam(ArenaError):
    """A bot's tunable parameter is declared wrongly, or given a value that it does not allow."""


class Param(Struct, frozen=True):
    """A parameter that a bot declares with `param()`: its name, default, and range or choices."""

    name: str
    default: Value
    low: float | None = None
    high: float | None = None
    choices: tuple[Value, ...] | None = None

    @classmethod
    def checked(
        cls,
        name: str,
        default: Value,
        low: float | None = None,
        high: float | None = None,
        choices: Sequence[Value] | None = None,
    ) -> "Param":
        """Make a parameter from the arguments of `param`. Raise `BadParam` if they do not fit."""
        if not (isinstance(name, str) and _WORD.fullmatch(name)):
            raise BadParam(f"{name!r} cannot name a parameter. Use letters, digits and _.")
        if choices is None and isinstance(default, bool):
            choices = (False, True)
        if choices is not None:
            _check_choices(name, choices, ranged=(low, high) != (None, None))
            declared = cls(name, default, choices=tuple(choices))
        else:
            _check_numbers(name, default, [end for end in (low, high) if end is not None])
            declared = cls(name, default, low, high)
        if not declared.allows(default):
            raise BadParam(f"{name} must be {declared.allowed}, and its default is {default!r}.")
        return declared

    @property
    def whole(self) -> bool:
        """Whether the parameter takes only whole numbers."""
        return isinstance(self.default, int)

    @property
    def tunable(self) -> bool:
        """Whether the parameter has a range or choices for `arena tune` to search."""
        if self.choices is not None:
            return len(self.choices) > 1
        return self.low is not None and self.high is not None and self.low < self.high

    @property
    def allowed(self) -> str:
        """The allowed values in words, such as "a number from 0 to 30"."""
        if self.choices is not None:
            return f"one of {', '.join(map(as_text, self.choices))}"
        ends = (("from", self.low), ("up to" if self.low is None else "to", self.high))
        limits = "".join(f" {word} {as_text(end)}" for word, end in ends if end is not None)
        return f"a {'whole ' * self.whole}number{limits}"

    def allows(self, value: object) -> bool:
        if self.choices is not None:
            return value in self.choices
        if not _is_number(value) or not isinstance(value, int | float):
            return False
        inside = (self.low is None or self.low <= value) and (
            self.high is None or value <= self.high
        )
        return inside and (not self.whole or value == int(value))

    def value_of(self, given: Value) -> Value:
        """Convert `given` to the type of this parameter's default.

        Raise `BadParam` if the parameter does not allow that value.
        """
        text = as_text(given)
        spelled = {as_text(choice): choice for choice in self.choices or ()}
        for spelling in (text, text.lower()):
            if spelling in spelled:
                return spelled[spelling]
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if not self.allows(number):
            raise BadParam(f"{self.name} must be {self.allowed}, not {text!r}.")
        if self.choices is not None:
            return self.choices[self.choices.index(number)]
        return int(number) if self.whole else number + 0.0  # adding 0.0 turns -0.0 into 0.0


def param(
    name: str,
    default: _V,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: Sequence[_V] | None = None,
    values: Mapping[str, _V | Mapping[str, _V]] | None = None,
) -> _V:
    """Declare a parameter that `mybot:NAME=VALUE` and `arena tune` can set, and return its value.

    Give `low` and `high`, or `choices`, to make it tunable. If `default` is an int, the parameter
    takes only whole numbers. The arena sets a parameter by rewriting its default in your file.

    You never need to write `values`. The arena adds it where a loop declares several parameters and
    their defaults cannot be rewritten one by one. `values={"w1": {"was": 0.0, "now": 0.5}}` sets w1
    to 0.5 for as long as its default is still 0.0, so an edit of the default always takes effect.
    """
    declared = Param.checked(name, default, low, high, choices)
    return value_in_use(declared, values)  # type: ignore[return-value]


def value_in_use(declared: Param, values: object) -> Value:
    """Return the value that `values` sets for the parameter `declared`, or else its default.

    `values` is the argument of that name that the bot passed to `param()`.
    """
    written = values.get(declared.name) if isinstance(values, Mapping) else None
    if isinstance(written, Mapping):
        written = written.get("now") if written.get("was") == declared.default else None
    return declared.default if written is None else declared.value_of(written)


def as_text(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def spelled_out(values: Mapping[str, Value]) -> str:
    """Return a bot's parameter values as they are written after its name: `out=0.5,void=3`."""
    return ",".join(f"{name}={as_text(value)}" for name, value in values.items())


def split_name(name: str) -> tuple[str, Values]:
    """Split a name such as `mybot:void=3` into the bot's name and its parameter values, as text."""
    bot, _, listed = name.rpartition(":")
    if not (bot and "=" in listed):
        return name, {}
    values: Values = {}
    for part in filter(str.strip, listed.split(",")):
        key, equals, text = map(str.strip, part.partition("="))
        if not equals or key in values:
            problem = f"gives {key} twice" if equals else f"has {key!r} without a value"
            raise BadParam(f"{name} {problem}. Write values as in {bot}:void=3,out=0.5.")
        values[key] = text
    return bot, values


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= _LARGEST


def _check_numbers(name: str, default: object, ends: list[float]) -> None:
    if isinstance(default, str):
        raise BadParam(f'{name} is text, so it needs its choices: choices=["a", "b"].')
    for number in (default, *ends):
        if not _is_number(number):
            raise BadParam(f"{name} needs ordinary numbers, not {number!r}.")
    if isinstance(default, int) and any(end != int(end) for end in ends):
        raise BadParam(
            f"{name} takes whole numbers, because its default is an int, but its range has a "
            f"fraction. Write the default as {default}.0."
        )


def _check_choices(name: str, choices: object, *, ranged: bool) -> None:
    if ranged or not isinstance(choices, list | tuple | range) or not 0 < len(choices) <= 100:
        raise BadParam(f"{name} takes either low and high, or a list of up to 100 choices.")
    for choice in choices:
        word = isinstance(choice, str) and _WORD.fullmatch(choice)
        if not (word or isinstance(choice, bool) or _is_number(choice)):
            raise BadParam(f"A choice of {name} is a number or a single word, not {choice!r}.")
