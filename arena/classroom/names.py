"""Chooses the names of students' bots."""

import unicodedata
from typing import Final

from arena.roster.discover import sample_paths
from arena.roster.handouts import STARTER

_LONGEST: Final = 50  # characters: at four bytes each, a file name still has room for a number


def bot_name(student: str) -> str:
    """Letters and digits of any script, in lower case, joined by hyphens."""
    text = unicodedata.normalize("NFKC", student).lower()
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "_" else " " for c in text)
    return "-".join("".join(kept).split())[:_LONGEST].strip("-_") or "student"


def reserved_names() -> set[str]:
    """No student's bot may hide a baseline. Windows takes con.py and the like for devices."""
    ports = (f"{kind}{number}" for kind in ("com", "lpt") for number in range(10))
    return {*sample_paths(), STARTER, "con", "prn", "aux", "nul", *ports}
