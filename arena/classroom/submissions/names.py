"""Students' names as text, and as the names of bots."""

import re
import unicodedata
from typing import Final

_LONGEST: Final = 50  # characters: at four bytes each, a file name still has room for a number
_UNDECODED: Final = re.compile("[\udc80-\udcff]")
_ZIP_DEFAULT: Final = "cp437"
_COMMON_ENCODINGS: Final = ("cp850", "cp866", "cp1251", "shift_jis", "gbk", "big5", "euc_kr")


def bot_name(student: str) -> str:
    """Letters and digits of any script, in lower case, joined by hyphens."""
    text = unicodedata.normalize("NFKC", student).lower()
    kept = (c if unicodedata.category(c)[0] in "LMN" or c == "_" else " " for c in text)
    return "-".join("".join(kept).split())[:_LONGEST].strip("-_") or "student"


def as_text(name: str) -> str:
    """Bytes in no known encoding are read in the one that the zip format prescribes."""
    return _bytes_of(name).decode(_ZIP_DEFAULT) if _UNDECODED.search(name) else name


def doubt_about(name: str) -> str | None:
    """Why a name cannot be read, if so. A garbled one would stay with the student all term."""
    if not _UNDECODED.search(name):
        return None
    guess = as_text(name)
    odd = [character for character in guess if not character.isascii()]
    accented = all(unicodedata.name(character, "").startswith("LATIN") for character in odd)
    if accented and 3 * len(odd) <= len(guess) and not re.search("[^ -~]{3}", guess):
        return None
    raw = _bytes_of(name)
    readings = ((encoding, raw.decode(encoding, "replace")) for encoding in _COMMON_ENCODINGS)
    offered = ", ".join(f"{code} gives {text}" for code, text in readings if "\ufffd" not in text)
    return f"the student's name is not in UTF-8. Import again with --encoding: {offered}"


def _bytes_of(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
