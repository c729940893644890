"""Detects when a bot changes data that its games share, such as a global variable.

One process plays many games side by side, which is only safe if those games cannot influence each
other. So after loading, this module lists everything that the bot's code can reach and change, and
later checks that none of it has changed. A false alarm only makes the bot play one game at a time.
"""

import builtins
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from opcode import opmap
from types import CodeType, FunctionType, ModuleType
from typing import Any, Final

from arena.game.cards import Card
from arena.game.view import View

_MOST_REFERENCES: Final = 100_000  # beyond this, checking costs more than sharing a process saves
_BYTES_PER_REFERENCE: Final = 20  # checking so many bytes of an array costs as much as a reference
_SECONDS_BETWEEN_CHECKS: Final = 5e-6  # of thinking, for each reference: checks then cost about 1%
_FIXED_COST: Final = 100  # references

_UNCHANGING: Final = (str, bytes, int, float, complex, range, type(None))
# These types keep their state where the garbage collector cannot see it.
_READERS: Final[dict[str, Callable[[Any], object]]] = {
    "count": repr,
    "ContextVar": lambda variable: variable.get(None),
    "StringIO": io.StringIO.getvalue,
    "BytesIO": io.BytesIO.getvalue,
    "Connection": lambda connection: getattr(connection, "total_changes", 0),
}
_IN_FILE: Final = "a file in its temporary folder"


class NotesWatch:
    """Detects changes to a bot's global variables, and to other data that its games share.

    `folder` holds the bot's files. Create the watch after the bot has loaded.
    """

    def __init__(self, folder: str) -> None:
        self._folder = folder + os.sep
        self._temporary = os.environ.get("TMPDIR", "")
        self._files = [self._temporary, *_files_in(self._temporary)] if self._temporary else []
        self._file_stamps = self._stamps()
        self._survey()

    @property
    def is_too_large(self) -> bool:
        """Whether the bot holds so much data that it cannot be checked for changes."""
        return self._size > _MOST_REFERENCES

    @property
    def interval(self) -> float:
        """The seconds that the bot may think between two checks of its data for changes.

        This grows with the amount of data, so that checking takes little of the time.
        """
        return _SECONDS_BETWEEN_CHECKS * (_FIXED_COST + self._size)

    def change(self, *, with_files: bool) -> str:
        """Describe a change that the bot made to data that all its games share, or return "".

        With `with_files`, changes to files in the bot's temporary folder (TMPDIR) count too.
        """
        if with_files and self._stamps() != self._file_stamps:
            return _IN_FILE
        with suppress(Exception):  # comparing two different arrays, for example, raises
            if self._state() == self._baseline:
                return ""
        if found := next(self._changes(), ""):
            return found
        self._survey()  # Python itself changed something, such as the list of imported modules
        return "more data than can be watched" if self.is_too_large else ""

    def _state(self) -> tuple[object, ...]:
        """Return a snapshot of the data that the bot's games share, to detect changes later.

        Only fast built-in functions are used.
        """
        return (
            gc.get_referents(*self._objects),
            list(chain.from_iterable(self._dictionaries)),
            list(map(len, self._counted)),
            [read() for _, read in self._readings],
        )

    def _changes(self) -> Iterator[str]:
        """Yield a description of each change to the data that the bot's games share.

        Changes that Python makes by itself are left out. This method is slow.
        """
        for place, read, before in self._parts:
            try:
                if (now := read()) != before:
                    yield _name_in(before, now) or place
            except Exception:
                yield place
        for name in self._own_modules().keys() - self._modules.keys():
            yield f"the module {name}, which it imports during a game"

    def _stamps(self) -> object:
        try:
            return [(stat.st_mtime_ns, stat.st_size) for stat in map(os.stat, self._files)]
        except OSError:
            return None

    def _own_modules(self) -> dict[str, ModuleType]:
        return {
            name: module
            for name, module in list(sys.modules.items())
            if isinstance(module, ModuleType)
            and str(vars(module).get("__file__")).startswith(self._folder)
        }

    def _survey(self) -> None:
        """Find all data that the bot's code can reach and change, and record its state."""
        self._objects: list[object] = []
        self._dictionaries: list[dict[Any, Any]] = []
        self._counted: list[Mapping[str, Any]] = [sys.modules]
        self._readings: list[tuple[str, Callable[[], object]]] = []
        self._parts: list[tuple[str, Callable[[], object], object]] = []
        self._seen: dict[int, object] = {}
        self._size = 0
        self._used_names: set[str] = set()  # that the bot's code mentions
        self._assigned_names: set[str] = set()  # the attributes that it may assign
        self._libraries: list[tuple[str, Mapping[str, Any]]] = []
        self._modules = self._own_modules()
        for shared in (*self._modules.values(), builtins, View, Card):
            self._walk(shared, "a global variable")
        self._libraries += (("a card", vars(card)) for card in Card)
        for name in self._used_names & sys.modules.keys():
            self._walk(sys.modules[name], name)
        for title, namespace in self._libraries:  # the list grows meanwhile
            self._watch_library(title, namespace)
        if not self.is_too_large:
            self._parts += ((place, read, read()) for place, read in self._readings)
            self._baseline = self._state()

    def _watch_library(self, title: str, namespace: Mapping[str, Any]) -> None:
        """Watch the attributes of a library's module or class in which the bot could store data.

        `namespace` holds the attributes, and `title` names the module or class in messages.
        """
        place, size = f"an attribute of {title}", len(namespace)
        self._counted.append(namespace)
        self._parts.append((place, partial(_added_since, size, namespace), []))
        for name in self._used_names & namespace.keys():
            if not _is_pythons_own(name):
                self._walk(namespace[name], place)
                if name in self._assigned_names:
                    self._readings.append((place, partial(namespace.get, name)))

    def _walk(self, start: object, place: str) -> None:
        waiting = [(start, place)]
        while waiting and not self.is_too_large:
            value, place = waiting.pop()
            if type(value) in _UNCHANGING or id(value) in self._seen or type(value) is Card:
                continue
            self._seen[id(value)] = value
            waiting += self._visit(value, place)

    def _visit(self, value: Any, place: str) -> list[tuple[object, str]]:
        """Start watching `value` if it can change, and return the objects that it refers to.

        `place` says where `value` is stored, for messages. Each returned object has such a text
        too.
        """
        kind = type(value)
        if issubclass(kind, ModuleType | type):
            name = value.__name__ if issubclass(kind, ModuleType) else value.__module__
            if name not in self._modules:
                self._libraries.append((value.__name__, vars(value)))
                return []
            is_class = issubclass(kind, type)
            namespace = gc.get_referents(vars(value))[0] if is_class else vars(value)
            self._seen[id(namespace)] = namespace
            self._watch(namespace, place, named=True)
            prefix = f"{value.__name__}." * is_class
            # Methods such as __init__ have to be searched too, and so only data is left out.
            return [(base, place) for base in (value.__bases__ if is_class else ())] + [
                (part, f"`{prefix}{key}`")
                for key, part in namespace.items()
                if not _is_pythons_own(key) or isinstance(part, FunctionType)
            ]
        parts: list[object]
        if kind is FunctionType:
            if value.__module__ not in self._modules:
                return []
            parts = [value.__code__, vars(value), value.__closure__]
            parts += (value.__defaults__, value.__kwdefaults__)
        elif kind is CodeType:
            self._read_names(value)
            parts = list(value.co_consts)
        elif reader := _READERS.get(kind.__name__):
            self._readings.append((place, partial(reader, value)))
            parts = [reader(value)]
        elif issubclass(kind, io.IOBase) or self._is_logger(kind):
            parts = []
        else:
            parts = self._contents(value, place)
        return [(part, place) for part in parts]

    def _is_logger(self, kind: type) -> bool:
        """Return whether `kind` is a class of `logging`, or a library's subclass of one."""
        is_own = kind.__module__ in self._modules
        return not is_own and any(base.__module__ == "logging" for base in kind.__mro__)

    def _contents(self, value: Any, place: str) -> list[object]:
        with suppress(Exception):
            vars(value)  # now, because Python creates an object's dictionary on first use
        with suppress(Exception), memoryview(value) as data:
            if not data.readonly:
                self._size += data.nbytes // _BYTES_PER_REFERENCE
                self._readings.append((place, lambda: memoryview(value).tobytes()))
        parts = gc.get_referents(value)
        if type(value) not in (tuple, frozenset):
            self._watch(value, place)
        return parts

    def _watch(self, value: Any, place: str, *, named: bool = False) -> None:
        read = partial(_variables if named else _referents, value)
        before = read()
        self._size += 1 + len(before)
        self._objects.append(value)
        if isinstance(value, dict):
            self._dictionaries.append(value)  # the collector passes over keys that are text
        self._parts.append((place, read, before))

    def _read_names(self, code: CodeType) -> None:
        texts = [constant for constant in code.co_consts if isinstance(constant, str)]
        self._used_names.update(code.co_names, texts)
        self._assigned_names.update(texts)  # for setattr
        if opmap["STORE_ATTR"] in code.co_code[::2]:
            self._assigned_names.update(code.co_names)


def _referents(value: object) -> list[object]:
    return [*gc.get_referents(value), *(value if isinstance(value, dict) else ())]


def _variables(namespace: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if not _is_pythons_own(name)}


def _added_since(size: int, namespace: Mapping[str, Any]) -> list[str]:
    added = list(namespace.items())[size:]
    return [k for k, v in added if not (_is_pythons_own(k) or isinstance(v, ModuleType))]


def _name_in(before: object, now: object) -> str:
    """Return the name of a variable that differs between the dicts `before` and `now`.

    Return "" if either of them is not a dict.
    """
    if not (isinstance(before, dict) and isinstance(now, dict)):
        return ""
    missing = object()
    changed = (k for k in now | before if now.get(k, missing) is not before.get(k, missing))
    return f"`{next(changed, '')}`"


def _is_pythons_own(name: object) -> bool:
    return isinstance(name, str) and (name[:2] == name[-2:] == "__" or name == "_abc_impl")


def _files_in(folder: str) -> list[str]:
    return [
        os.path.join(top, name) for top, more, files in os.walk(folder) for name in more + files
    ]
