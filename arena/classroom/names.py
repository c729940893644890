"""Students' names as text, and as the names of bots.

Bytes that are not UTF-8 are held as surrogates until `as_text`. No library guesses their encoding,
as a few names are too little to go on: detectors read José as Cyrillic and Иван as Korean.
"""

import codecs
import re
import unicodedata
from typing import Final

from arena.classroom.handouts import STARTER
from arena.errors import ArenaError
from arena.roster.discover import sample_paths

ZIP_ENCODING: Final = "cp437"  # as the format prescribes

_LONGEST: Final = 50  # characters: at four bytes each, a file name still has room for a number
_UNDECODED: Final = re.compile("[\udc80-\udcff]")
_COMMON_ENCODINGS: Final = (
    "cp850",
    "cp866",
    "cp1250",
    "cp1251",
    "shift_jis",
    "gbk",
    "big5",
    "euc_kr",
)


def bot_name(student: str) -> str:
    """Letters and digits of any script, in lower case, joined by hyphens."""
    text = unicodedata.normalize("NFKC", student).lower()
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "_" else " " for c in text)
    return "-".join("".join(kept).split())[:_LONGEST].strip("-_") or "student"


def reserved_names() -> set[str]:
    """No student's bot may hide a baseline. Windows takes con.py and the like for devices."""
    ports = (f"{kind}{number}" for kind in ("com", "lpt") for number in range(10))
    return {*sample_paths(), STARTER, "con", "prn", "aux", "nul", *ports}


def check_encoding(encoding: str | None) -> None:
    try:
        b"a".decode(codecs.lookup(encoding or "utf-8").name, "ignore")
    except (LookupError, ValueError):
        raise ArenaError(
            f"The encoding {encoding!r} is not known. Try one like cp1250 or shift_jis."
        ) from None


def is_undecoded(text: str) -> bool:
    return bool(_UNDECODED.search(text))


def as_text(name: str, encoding: str = ZIP_ENCODING) -> str:
    return _bytes_of(name).decode(encoding, "replace") if is_undecoded(name) else name


def doubt_about(name: str, encoding: str = ZIP_ENCODING) -> str | None:
    """Why a name cannot be read, if so. A garbled one would stay with the student all term."""
    if not is_undecoded(name):
        return None
    guess = as_text(name, encoding)
    odd = [character for character in guess if not character.isascii()]
    accented = all(unicodedata.name(c, "").startswith(("LATIN", "RIGHT SINGLE")) for c in odd)
    if accented and 3 * len(odd) <= len(guess) and not re.search("[^ -~]{3}", guess):
        return None
    readings = ((code, as_text(name, code)) for code in _COMMON_ENCODINGS)
    offered = ", ".join(f"{code} gives {text}" for code, text in readings if "\ufffd" not in text)
    return f"a student's name is not in UTF-8. Try again with --encoding: {offered}"


def _bytes_of(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
