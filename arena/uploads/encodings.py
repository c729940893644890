"""Decodes names that are not in UTF-8.

Bytes that are not UTF-8 are held as surrogates until `as_text`. No library guesses their encoding,
as a few names are too little to go on: detectors read José as Cyrillic and Иван as Korean.
"""

import codecs
import re
import unicodedata
from typing import Final

from arena.errors import ArenaError

ZIP_ENCODING: Final = "cp437"  # as the format prescribes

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
