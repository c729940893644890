"""The class register: which bot is whose, so that a student has the same one every week.

It lies in the bots folder, and so outlives any one results database.
"""

from pathlib import Path
from typing import Final, Literal

import msgspec
from msgspec import Struct

from arena.errors import ArenaError
from arena.roster.install import write_whole

Site = Literal["canvas", "moodle", "plain"]

FILE: Final = ".students.json"


class Student(Struct, kw_only=True):
    """A student as of the last import that had anything of theirs."""

    name: str
    site: Site
    id: str = ""
    late: bool = False
    source: str = ""  # the name of that download
    problem: str | None = None  # why no bot came of it


Register = dict[str, Student]
"""By the name of the student's bot."""


def read_register(folder: Path) -> Register:
    path = folder / FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=Register) if path.exists() else {}
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ArenaError(
            f"{path} is damaged: {error}. Mend it, or remove it and import the downloads again in "
            "their order."
        ) from None


def write_register(folder: Path, register: Register) -> None:
    content = msgspec.json.format(msgspec.json.encode(dict(sorted(register.items()))))
    write_whole(folder / FILE, content + b"\n")
