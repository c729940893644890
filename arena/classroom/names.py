"""Chooses the names of students' bots."""

import unicodedata
from typing import Final

from arena.roster.discover import sample_paths

_LONGEST: Final = 50  # characters: at four bytes each, a file name still has room for a number


def bot_name(student: str) -> str:
    """Return a student's name as a bot's name: its words in lower case, joined by hyphens."""
    text = unicodedata.normalize("NFKC", student).lower()
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "_" else " " for c in text)
    return "-".join("".join(kept).split())[:_LONGEST].strip("-_") or "student"


def reserved_names() -> set[str]:
    """Return the names that no student's bot may have.

    These are the names of the bundled sample bots, and Windows device names such as "con".
    """
    ports = (f"{kind}{number}" for kind in ("com", "lpt") for number in range(10))
    return {*sample_paths(), "con", "prn", "aux", "nul", *ports}
