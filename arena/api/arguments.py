"""Checks the keyword arguments of the API functions, and converts them to internal types."""

import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, TypeVar

import msgspec

from arena.errors import ArenaError, OptionError
from arena.game.rules import Rules
from arena.records.limits import Limits
from arena.records.options import check_options, declared_options
from arena.records.tomlfile import chosen_rules, load_rules
from arena.runs.conditions import Conditions
from arena.runs.interrupt import termination_as_interrupt
from arena.runs.listener import Listener
from arena.runs.queries import Selection
from arena.sandbox.layers import Mode
from arena.text import printable, suggestion

PathLike = str | os.PathLike[str]
_S = TypeVar("_S", bound=msgspec.Struct)


class _CommonOptions(TypedDict, total=False):
    rules: PathLike | Rules
    trick_limit: int | None
    players: int
    bots: PathLike  # the folder that holds the bots


class PlayOptions(_CommonOptions, total=False):
    """The keyword arguments of every function that plays games.

    Each has the same meaning and default as the command-line option of the same name.
    """

    move_time: float
    game_time: float | None
    increment: float
    start_time: float
    build_time: float
    memory: int
    max_time: float | None
    workers: int | None
    cluster: str | None
    sandbox: Mode
    db: PathLike | None  # the results database; with None, no results are saved


class SelectionOptions(_CommonOptions, total=False):
    """The keyword arguments that choose which stored games are used for ratings."""

    all_versions: bool
    without: str | Iterable[str]
    db: PathLike


class Warnings(Listener):
    """A listener that prints a run's warnings to standard error."""

    def warning(self, text: str) -> None:
        print(f"Warning: {printable(text, keep=os.linesep)}", file=sys.stderr)


@contextmanager
def playing(options: PlayOptions, plan: msgspec.Struct) -> Iterator[Conditions]:
    """Yield the settings for playing games, from the keyword `options` of an API function.

    `plan` holds the other keywords of that function, such as `tournament`. A default value there
    means "not given". Inside the `with` block, SIGTERM and SIGHUP end the caller's process only
    after its games are stored.
    """
    values = _common(options, {*declared_options(Conditions), "trick_limit"})
    own = declared_options(type(plan)).items()
    chosen = {name for name, option in own if getattr(plan, name) != option.default}
    # For the time bank, None is a choice: it means that there is none.
    chosen |= {name for name, value in options.items() if value is not None or name == "game_time"}
    limits = {name: values.pop(name) for name in declared_options(Limits) if name in values}
    received: list[int] = []
    try:
        with termination_as_interrupt() as received, ExitStack() as stack:
            if "db" in values and values["db"] is None:
                values["db"] = Path(stack.enter_context(TemporaryDirectory()), "arena.db")
            yield checked(Conditions, limits=checked(Limits, **limits), given=chosen, **values)
    except OptionError as error:
        raise _with_keywords(error) from None
    finally:
        if received:
            signal.raise_signal(received[0])


def selection(run: int | str | None, options: SelectionOptions) -> Selection:
    """Return a `Selection`, which says which stored games to read.

    `run` is a run's id or label, or None for no particular run. `options` are the other keywords of
    a function such as `ratings`.
    """
    values = _common(options, SelectionOptions.__optional_keys__)
    values["without"] = bot_names(values.get("without", ()))
    return checked(Selection, run=as_text(run), **values)


def bot_names(names: PathLike | Iterable[PathLike]) -> list[str]:
    """Convert one bot name or path, or several of them, to a list of strings."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    paths = [os.fspath(name) for name in listed if isinstance(name, str | os.PathLike)]
    if len(paths) < len(listed):
        raise ArenaError(
            'Give each bot as a name or a path, as in tournament("mybot", "counter"). You cannot '
            "pass a function, because each bot is loaded from its file in a separate process."
        )
    return paths


def as_text(value: int | str | None) -> str | None:
    return None if value is None else str(value)


def checked(kind: type[_S], **values: Any) -> _S:
    """Build the options struct `kind`, with `values` as its fields.

    Raise `ArenaError` for a value that the command line would refuse too.
    """
    try:
        built = msgspec.convert({key: _plain(value) for key, value in values.items()}, kind)
        check_options(built)
    except msgspec.ValidationError as error:
        raise ArenaError(f"{error}. See help(arena.api).".replace("$.", "")) from None
    except OptionError as error:
        raise _with_keywords(error) from None
    return built


def _with_keywords(error: OptionError) -> OptionError:
    """Return the same error with each flag written as a keyword: move_time for --move-time."""
    return OptionError(re.sub(r"--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), str(error)))


def _common(options: Mapping[str, Any], known: Set[str]) -> dict[str, Any]:
    """Return the keyword `options` of an API call, converted for internal use.

    The card game's rules are loaded, and `bots` and `db` become paths. Raise `TypeError` for a
    keyword that is not in `known`.
    """
    for key in options.keys() - known:
        raise TypeError(f"Unexpected keyword argument {key!r}.{suggestion(key, known)}")
    values = dict(options)
    rules = values.pop("rules", None)
    if not isinstance(rules, Rules | None):
        rules = load_rules(os.fspath(rules))
    if rules := chosen_rules(rules, _plain(values.pop("trick_limit", None))):
        values["rules"] = rules
    return values | {key: Path(values[key]) for key in ("bots", "db") if values.get(key)}


def _plain(value: Any) -> Any:
    """Convert a NumPy number to a plain Python number. Return any other value unchanged."""
    return value.item() if hasattr(value, "item") else value
