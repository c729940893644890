"""Declares the options that users set, so that each has one type, range, default and help text.

An option is a field of a struct, annotated with an `Option`:

    class Limits(Struct):
        memory: Annotated[int, Option("Memory for one bot.", "MB", range=(64, 4096))] = 1024

The command line, arena.toml, `arena.api`, a contest's settings and the site all read it from there.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Final, Literal, TypeVar, Union, get_args, get_origin

from msgspec import NODEFAULT, Struct, structs

from arena.errors import ArenaError, OptionError
from arena.game.rules import CLASSIC, Rules, house_rules
from arena.text import clipped

MAX_TEXT_LENGTH: Final = 200
DURATION: Final = "DURATION"
"""The metavar of a positive number of seconds that can also be typed as 10m or 2h."""

_S = TypeVar("_S", bound=Struct)


class Option(Struct, frozen=True):
    """The help text and allowed values of a command-line option, attached to a struct's field.

    The field itself gives the option's name, type and default.
    """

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
    """A command-line option in full: its name, type, default, help text and allowed values."""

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
        if self.option.metavar == DURATION and not value > 0:
            raise OptionError(f"{self.flag} must be more than 0 seconds, not {value}.")
        if self.choices and value not in self.choices:
            raise OptionError(
                f"{self.flag} must be one of {', '.join(self.choices)}, "
                f"not {clipped(repr(value), 60)}."
            )
        if self.option.check:
            self.option.check(self.flag, value)


@cache
def declared_options(owner: type[Struct]) -> dict[str, DeclaredOption]:
    """Return the command-line options that the fields of `owner` declare, by name and in order.

    The options of a field that is itself a group of options, such as `limits`, are included.
    """
    declared = {}
    for field in structs.fields(owner):
        if get_origin(field.type) is Annotated:
            kind, option = get_args(field.type)[:2]
            if isinstance(option, Option):
                default = None if field.default is NODEFAULT else field.default
                declared[field.name] = DeclaredOption(field.name, _required(kind), default, option)
        elif isinstance(field.default, Struct):
            for name, inner in declared_options(type(field.default)).items():
                declared[name] = structs.replace(inner, default=value_of(field.default, name))
    return declared


def value_of(values: Struct, name: str) -> Any:
    """Return the option `name` from the settings `values`, or from a struct nested in them."""
    holders = (values, *_groups(values).values())
    return next(getattr(one, name) for one in holders if name in one.__struct_fields__)


def check_options(values: Struct) -> None:
    """Raise `ArenaError` if a field of the settings `values` has a forbidden value."""
    for name, declared in declared_options(type(values)).items():
        declared.check(value_of(values, name))


def with_values(base: _S, values: Mapping[str, Any]) -> _S:
    """Return a copy of the settings `base`, with the options in `values` changed.

    The keys of `values` are the names of command-line options. One such as `move_time` is set in
    the nested struct that holds it, and `trick_limit` changes the card game's rules. Names that
    `base` does not have are ignored.
    """
    changes: dict[str, Any] = {
        name: with_values(group, values) for name, group in _groups(base).items()
    }
    changes |= {name: values[name] for name in base.__struct_fields__ if name in values}
    if values.get("trick_limit") is not None and hasattr(base, "rules"):
        changes["rules"] = with_trick_limit(changes.get("rules", base.rules), values["trick_limit"])
    return structs.replace(base, **changes)


def merged(stored: _S, asked: Struct, given: Collection[str]) -> _S:
    """Return a copy of `stored` in which the options named in `given` have their `asked` values.

    All stored settings follow this rule: an option that the user gives replaces the stored value,
    even if it is given at its default, and an option that is left out keeps the stored value.
    """
    values = {
        name: value_of(asked, name) for name in declared_options(type(asked)) if name in given
    }
    if "trick_limit" in given:
        values["trick_limit"] = value_of(asked, "rules").trick_limit
    return with_values(stored, values)


def with_trick_limit(rules: Rules | None, trick_limit: int) -> Rules:
    """Return the card game's `rules` (classic if None), with games tied at `trick_limit` tricks."""
    return house_rules((rules or CLASSIC).options() | {"trick_limit": trick_limit})


def refuse_changes(given: Collection[str], kept: Iterable[str], advice: str = "") -> None:
    """Raise `OptionError` if the user gave an option that cannot change when a run is resumed.

    `given` names the options that the user gave, and `kept` names those that cannot change.
    `advice` is added to the end of the message.
    """
    if flags := [flag_of(name) for name in kept if name in given]:
        raise OptionError(
            f"A run continues with the settings that it was started with, so leave out "
            f"{', '.join(flags)}. {advice}".strip()
        )


def flag_of(name: str) -> str:
    """Return the command-line flag for a field's name, such as --move-time for move_time."""
    return f"--{name.replace('_', '-')}"


def check_range(
    what: str, value: float, lowest: float, highest: float, *, above_lowest: bool = False
) -> None:
    """Raise `OptionError` unless `value` is from `lowest` to `highest`.

    With `above_lowest`, `lowest` itself is not allowed. `what` names the value in the message.
    """
    if not lowest <= value <= highest or (above_lowest and value == lowest):
        allowed = "more than {} and at most {}" if above_lowest else "from {} to {}"
        ends = (f"{end:,.10g}" for end in (lowest, highest))
        raise OptionError(f"{what} must be {allowed.format(*ends)}, not {clipped(str(value), 30)}.")


def check_text(flag: str, text: str | None) -> None:
    """Raise `ArenaError` if the text is empty, too long or has a character that cannot be seen.

    `flag` names the option in the message. A `text` of None is allowed.
    """
    if text is None:
        return
    invisible = next((c for c in text[:MAX_TEXT_LENGTH] if not c.isprintable()), None)
    if invisible or not 0 < len(text) <= MAX_TEXT_LENGTH:
        advice = f" Retype it without U+{ord(invisible):04X}." if invisible else ""
        raise ArenaError(f"{flag} must be 1 to {MAX_TEXT_LENGTH} printable characters.{advice}")


def _groups(values: Struct) -> dict[str, Struct]:
    """Return, by name, the fields of the settings `values` that are nested structs of options."""
    fields = structs.asdict(values).items()
    return {k: v for k, v in fields if isinstance(v, Struct) and declared_options(type(v))}


def _required(kind: Any) -> Any:
    """Return X for the type `X | None`, and any other type unchanged."""
    if get_origin(kind) not in (Union, UnionType):
        return kind
    others = [one for one in get_args(kind) if one is not NoneType]
    return others[0] if len(others) == 1 else kind
