"""Tells which bots in a folder came from `arena import`, and so are other people's code."""

from pathlib import Path
from typing import Final, TypeVar

import msgspec

from arena.errors import ArenaError

REGISTER_FILE: Final = ".students.json"
"""A JSON object in the bots folder. Its keys are the names of the imported bots."""

_Record = TypeVar("_Record")


def imported_names(folder: Path) -> set[str]:
    """Return the names of the students' bots that `arena import` put into `folder`."""
    return set(read_import_record(folder / REGISTER_FILE, dict[str, msgspec.Raw]) or ())


def read_import_record(path: Path, kind: type[_Record]) -> _Record | None:
    """Read a file that `arena import` wrote as an object of type `kind`. Return None if missing."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind) if path.exists() else None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ArenaError(
            f"{path} is damaged: {error}. Restore a copy of it, or remove it and import the "
            "downloads again in their order."
        ) from None
