"""The class register, which says whose each bot is, so that a student keeps one bot name all term.

The register is a file in the bots folder, so it outlives any one results database.
"""

from pathlib import Path
from typing import Final, Literal

import msgspec
from msgspec import Struct

from arena.records.files import write_whole
from arena.roster.imported import REGISTER_FILE, read_import_record

CourseSite = Literal["canvas", "moodle", "plain"]
SubmissionStatus = Literal["", "late", "draft"]

CLASS_LIST_FILE: Final = ".class-list.json"


class Person(Struct, frozen=True, omit_defaults=True):
    """One student's identifying details, as a row of a class list gives them."""

    name: str  # empty under blind marking
    site: CourseSite = "plain"  # the site that gave out `id`
    id: str = ""
    aliases: tuple[str, ...] = ()  # logins, email addresses and other numbers
    group: str = ""
    status: SubmissionStatus = ""  # only Moodle's worksheet gives this

    @property
    def title(self) -> str:
        """This person's name, or a stand-in made from their id if grading is anonymous."""
        return self.name or (f"Participant {self.id}" if self.site == "moodle" else self.id)


class Student(Struct, kw_only=True, omit_defaults=True):
    """A person or a group who hands in one bot, and what they handed in."""

    name: str
    site: CourseSite
    id: str = ""
    late: bool = False  # whether the download says so
    source: str = ""  # the name of the download that had their files; empty if none had
    problem: str | None = None  # why no bot could be made from their files
    version: str = ""  # their latest usable bot, before any edit by the teacher
    note: str = ""  # what the import chose or fixed to make that bot
    files: tuple[str, ...] = ()  # the names of the files that they handed in
    main_file: str = ""  # their own name for the file that became bot.py
    earlier: str | None = None  # the older version that they had when they sent no usable bot
    missed: tuple[str, ...] = ()  # the later assignments for which they handed in nothing
    attachment: str = ""  # Canvas's number for one of their files, which feedback has to quote
    attachment_name: str = ""
    anonymous: bool = False
    group: bool = False
    provisional: bool = False  # the name comes from a class list, or could not be read
    members: tuple[Person, ...] = ()  # who this is on the class list
    owner: Person | None = None  # who the teacher says that this is

    @property
    def handed_in(self) -> bool:
        """Whether this student or group uploaded any file, even one that holds no usable bot."""
        return bool(self.source and not self.missed)

    @property
    def is_late(self) -> bool:
        return self.late or any(person.status == "late" for person in self.members)

    @property
    def is_draft(self) -> bool:
        return any(person.status == "draft" for person in self.members)

    @property
    def has_unknown_members(self) -> bool:
        """Whether this is a group, and no class list has said who is in it."""
        return self.group and not any(person.group for person in self.members)

    @property
    def own_id(self) -> str:
        """The student's ID number on the course site, or "" for a Moodle group."""
        return "" if self.group and self.site == "moodle" else self.id

    @property
    def people(self) -> tuple[Person, ...]:
        """The authors of this student's or group's bot, with their names from the class list."""
        if self.members and (self.group or self.owner or not self.id or self.missed):
            return self.members
        name = self.members[0].name if self.members else ""
        return (self.owner or Person(name or self.name, self.site, self.own_id),)

    @property
    def title(self) -> str:
        """The name by which to address this person or group."""
        if not self.group:
            return self.people[0].title
        return next((person.group for person in self.members if person.group), self.name)


Register = dict[str, Student]
"""Students by the names of their bots."""


def read_register(folder: Path) -> Register:
    return read_import_record(folder / REGISTER_FILE, Register) or {}


def write_register(folder: Path, register: Register) -> None:
    _write(folder / REGISTER_FILE, dict(sorted(register.items())))


def recall_class_list(folder: Path) -> list[Person]:
    """Return the latest class list that was saved in the bots `folder`.

    A new assignment uses this list until the teacher gives it another.
    """
    return read_import_record(folder / CLASS_LIST_FILE, list[Person]) or []


def keep_class_list(folder: Path, people: list[Person]) -> None:
    _write(folder / CLASS_LIST_FILE, people)


def _write(path: Path, value: object) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")
