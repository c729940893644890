"""Declares the options that users set, so that each has one type, range, default and help text.

An option is a field of a struct, annotated with an `Option`:

    class Limits(Struct):
        memory: Annotated[int, Option("Memory for one bot.", "MB", range=(64, 4096))] = 1024

The command line, arena.toml, `arena.api`, a contest's settings and the site all read it from there.
"""

from collections.abc import Callable, Collection
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Final, Literal, TypeVar, Union, get_args, get_origin

from msgspec import NODEFAULT, Struct, structs

from arena.errors import ArenaError, OptionError
from arena.text import clipped

MAX_TEXT_LENGTH: Final = 200

_S = TypeVar("_S", bound=Struct)


class Option(Struct, frozen=True):
    """What an option declares besides the name, type and default of its field."""

    help: str
    metavar: str | None = None  # stands for the value in --help, such as N or MB
    range: tuple[float, float] | None = None  # the lowest and the highest value allowed
    above_lowest: bool = False  # the lowest value of the range is itself refused
    default_text: str | None = None  # describes the default in --help, where its value would not
    title: str | None = None  # the option's name on a web page
    flag: str | None = None  # only if it is not the field's name with hyphens
    parse: Callable[[str], Any] | None = None  # reads typed text, or raises ArenaError
    check: Callable[[str, Any], None] | None = None  # takes the flag and a value, and may raise


class DeclaredOption(Struct, frozen=True):
    """An `Option` together with the name, type and default of its field."""

    name: str
    type: Any  # without `| None`
    default: Any
    option: Option

    @property
    def flag(self) -> str:
        return self.option.flag or flag_of(self.name)

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.type) if get_origin(self.type) is Literal else ()

    def check(self, value: Any) -> None:
        """Raise `OptionError` unless the option allows this value. None means "not set"."""
        if value is None:
            return
        if self.option.range:
            check_range(self.flag, value, *self.option.range, above_lowest=self.option.above_lowest)
        if self.choices and value not in self.choices:
            raise OptionError(
                f"{self.flag} must be one of {', '.join(self.choices)}, "
                f"not {clipped(repr(value), 60)}."
            )
        if self.option.check:
            self.option.check(self.flag, value)


@cache
def declared_options(owner: type[Struct]) -> dict[str, DeclaredOption]:
    """Return the options that a struct declares, by field name and in the order of its fields."""
    declared = {}
    for field in structs.fields(owner):
        if get_origin(field.type) is Annotated:
            kind, option = get_args(field.type)[:2]
            if isinstance(option, Option):
                default = None if field.default is NODEFAULT else field.default
                declared[field.name] = DeclaredOption(field.name, _required(kind), default, option)
    return declared


def check_options(values: Struct) -> None:
    """Raise `OptionError` if an option of this struct has a value that is not allowed."""
    for name, declared in declared_options(type(values)).items():
        declared.check(getattr(values, name))


def merged(stored: _S, asked: Any, given: Collection[str]) -> _S:
    """Return `stored`, with the values of `asked` for the options that the user gave.

    This is the one rule for stored settings: an option that is given replaces the stored value,
    even if it is given at its default, and an option that is left out keeps the stored value.
    """
    names = (name for name in stored.__struct_fields__ if name in given)
    return structs.replace(stored, **{name: getattr(asked, name) for name in names})


def flag_of(name: str) -> str:
    """Return the command-line flag for a field's name, such as --move-time for move_time."""
    return f"--{name.replace('_', '-')}"


def check_range(
    what: str, value: float, lowest: float, highest: float, *, above_lowest: bool = False
) -> None:
    """Raise `OptionError` unless the value lies in the range. `what` begins the message."""
    if not lowest <= value <= highest or (above_lowest and value == lowest):
        allowed = "more than {} and at most {}" if above_lowest else "from {} to {}"
        ends = (f"{end:,.10g}" for end in (lowest, highest))
        raise OptionError(f"{what} must be {allowed.format(*ends)}, not {clipped(str(value), 30)}.")


def check_text(flag: str, text: str | None) -> None:
    """Raise `ArenaError` if the text is empty, too long or has a character that cannot be seen."""
    if text is None:
        return
    invisible = next((c for c in text[:MAX_TEXT_LENGTH] if not c.isprintable()), None)
    if invisible or not 0 < len(text) <= MAX_TEXT_LENGTH:
        advice = f" Retype it without U+{ord(invisible):04X}." if invisible else ""
        raise ArenaError(f"{flag} must be 1 to {MAX_TEXT_LENGTH} printable characters.{advice}")


def _required(kind: Any) -> Any:
    """Return X for the type `X | None`, and any other type unchanged."""
    if get_origin(kind) not in (Union, UnionType):
        return kind
    others = [one for one in get_args(kind) if one is not NoneType]
    return others[0] if len(others) == 1 else kind
