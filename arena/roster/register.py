"""The class register: which bot is whose, so that a student has the same one every week.

It lies in the bots folder, and so outlives any one results database.
"""

from pathlib import Path
from typing import Final, Literal, TypeVar

import msgspec
from msgspec import Struct

from arena.errors import ArenaError
from arena.records.files import write_whole

CourseSite = Literal["canvas", "moodle", "plain"]
T = TypeVar("T")

FILE: Final = ".students.json"
CLASS_LIST: Final = ".class-list.json"


class Person(Struct, frozen=True, omit_defaults=True):
    """One row of a class list."""

    name: str  # empty under blind marking
    site: CourseSite = "plain"  # whose number `id` is
    id: str = ""
    aliases: tuple[str, ...] = ()  # logins, mail addresses and other numbers
    group: str = ""

    @property
    def title(self) -> str:
        return self.name or (f"Participant {self.id}" if self.site == "moodle" else self.id)


class Student(Struct, kw_only=True, omit_defaults=True):
    """Whoever hands in one bot, a person or a group, as of the last import."""

    name: str
    site: CourseSite
    id: str = ""
    late: bool = False
    source: str = ""  # the name of the last download that had anything of theirs, if any had
    problem: str | None = None  # why no bot came of it
    version: str = ""  # of the last bot that did come, before any edit of the teacher's
    note: str = ""  # what import chose or mended to make that bot
    # The version that stayed in place when a download had no bot of theirs. None: not recorded.
    earlier: str | None = None
    missed: tuple[str, ...] = ()  # hashes of the later downloads, which had nothing of theirs
    attachment: str = ""  # Canvas's number for one of their files, which feedback has to quote
    attachment_name: str = ""
    anonymous: bool = False
    group: bool = False
    provisional: bool = False  # only holds a row in the gradebook until the next import
    members: tuple[Person, ...] = ()  # who this is on the class list

    @property
    def own_id(self) -> str:
        """Moodle numbers groups apart from participants, so a group's number is no student's."""
        return "" if self.group and self.site == "moodle" else self.id

    @property
    def people(self) -> tuple[Person, ...]:
        """By their names on the class list. The download's number is the fresher."""
        if self.members and (self.group or not self.id):
            return self.members
        name = self.members[0].name if self.members else ""
        return (Person(name or self.name, self.site, self.own_id),)


Register = dict[str, Student]
"""By the name of the student's bot."""


def read_register(folder: Path) -> Register:
    return _read(folder / FILE, Register) or {}


def write_register(folder: Path, register: Register) -> None:
    _write(folder / FILE, dict(sorted(register.items())))


def recall_class_list(folder: Path) -> list[Person]:
    """The one that the last `import --roster` was given."""
    return _read(folder / CLASS_LIST, list[Person]) or []


def keep_class_list(folder: Path, people: list[Person]) -> None:
    _write(folder / CLASS_LIST, people)


def _read(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind) if path.exists() else None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ArenaError(
            f"{path} is damaged: {error}. Mend it, or remove it and import the downloads again in "
            "their order."
        ) from None


def _write(path: Path, value: object) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")
